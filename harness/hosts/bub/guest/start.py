"""Starts Bub. `preload` does once what every Bub process would otherwise repeat with the same result.

It reads no setting and opens no session, so each launch still starts as a new Bub does.
"""

import runpy
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata

# Modules that Bub imports only once a session is under way.
_MODULES = (
    "bub.builtin.settings",
    "bub.builtin.hook_impl",
    "bub.builtin.cli",
    "bub.builtin.tools",
    "bub.builtin.environment",
    "bub.builtin.codemode",
    "bub.builtin.spill",
    "bub_acp_server.plugin",
    "bub_mcp.cli",
    "concurrent.futures.thread",
    "httpcore",
    "httpcore2",
    "openai.resources.chat.completions.completions",
    "typer._adapters",
    "anyio._backends._asyncio",
)


def main() -> None:
    runpy.run_module("bub", run_name="__main__")


def preload() -> None:
    # The runtime is read-only, so Bub's scan of every installed package has one answer.
    entry_points = vars(metadata)["entry_points"] = cache(metadata.entry_points)
    for module in _MODULES:
        import_module(module)
    for plugin in entry_points(group="bub"):
        with suppress(Exception):  # each step then reports it, with the traceback
            plugin.load()
    _remember_tool_schemas()
    import_module("httpx").AsyncHTTPTransport()  # OpenSSL sets itself up on first use


def _remember_tool_schemas() -> None:
    """Each session derives the same JSON Schemas from the same types, which takes a third of its time."""
    tools, client_tools = vars(import_module("bub.tools")), import_module("bub_acp_server.client_tools")
    tools["_schema_from_annotation"] = cache(tools["_schema_from_annotation"])
    client_tools.AskUserInput.model_json_schema = cache(client_tools.AskUserInput.model_json_schema)
    client_tools.build_client_tools(client_tools.ACPClientToolRuntime())
