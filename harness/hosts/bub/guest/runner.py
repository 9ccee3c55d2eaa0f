"""Harbor's ACP runner, which sends one prompt. Here it goes on with each further turn that the harness hands it.

The turns share one agent process and one ACP session. Each line of `turns.jsonl` says how long the logs were when a
further turn began.
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http.client import HTTPConnection
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_LOGS = Path("/logs/agent")


def preload() -> None:
    import_module("acp_runner")


def main() -> int:
    runner = import_module("acp_runner")
    if url := os.environ.pop("HARNESS_NEXT_TURN_URL", None):  # the agent does not inherit it
        _add_turns(vars(runner), url)
    return int(runner.main())


def _add_turns(runner: dict[str, Any], url: str) -> None:
    spawn = runner["spawn_agent_process"]

    @asynccontextmanager
    async def spawn_for_turns(*arguments: Any, **options: Any) -> AsyncIterator[tuple[Any, Any]]:
        async with spawn(*arguments, **options) as (connection, process):
            send = connection.prompt

            async def converse(session_id: str, prompt: list[Any]) -> Any:
                response = await send(session_id=session_id, prompt=prompt)
                while text := await asyncio.to_thread(_next_input, url):
                    _mark_turn()
                    response = await send(session_id=session_id, prompt=[runner["text_block"](text)])
                return response

            connection.prompt = converse
            yield connection, process

    runner["spawn_agent_process"] = spawn_for_turns


def _next_input(url: str) -> str:
    """Empty when the session is over."""
    address = urlsplit(url)
    harness = HTTPConnection(address.netloc)
    harness.request("POST", address.path, b"")
    response = harness.getresponse()
    if response.status != 200:
        raise RuntimeError(f"The harness answered {response.status} when asked for the next turn.")
    return response.read().decode()


def _mark_turn() -> None:
    lengths = {log.name: len(log.read_bytes().splitlines()) for log in _LOGS.glob("*.jsonl")}
    with (_LOGS / "turns.jsonl").open("a") as turns:
        turns.write(json.dumps({"lines": lengths}) + "\n")
