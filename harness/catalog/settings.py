"""What a scenario may choose of its private server and of the plugin."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from harness.catalog.fields import Strict, Text
from harness.config import SERVER_PREFIX, Embeddings

# Only what tunes the server. The rest would move it, open it, point it at files or providers, or silence its log.
_SERVER_SETTING = re.compile(
    r"RUNTIME_(?!ARTIFACT_PROCESSING_ROLE)[A-Z0-9_]+"
    r"|HTTP_MAX_(REQUEST_BODY_BYTES|CONCURRENT_REQUESTS)"
    r"|(MCP|DASHBOARD|HANDOFF_REPORT)_ENABLED"
    r"|INFERENCE_(GENERATION|RERANK|DECISION)_(TIMEOUT_SECONDS|MAX_REQUESTS)"
    r"|INFERENCE_GENERATION_(STREAMING|STREAM_IDLE_TIMEOUT_SECONDS|MODEL_CONTEXT_WINDOW_TOKENS)"
    r"|INFERENCE_EMBEDDING_(TIMEOUT_SECONDS|BATCH_SIZE)"
)
_RELEASE = re.compile(r"(1\.([3-9]|\d\d+)|[2-9]\.\d+)\.\d+((a|b|rc|\.post)\d+)?")


def _tunes_the_server(settings: dict[str, str]) -> dict[str, str]:
    for name in settings:
        if name.startswith(SERVER_PREFIX):
            raise ValueError(f"write {name} without its prefix, as {name.removeprefix(SERVER_PREFIX)}")
        if not _SERVER_SETTING.fullmatch(name):
            raise ValueError(
                f"{name} is not among a workload's settings, which are RUNTIME_* and the server's limits, in capitals. "
                "Its address, token, database, files, log and models are the harness's"
            )
    return settings


def _is_release(text: str) -> str:
    if not _RELEASE.fullmatch(text):
        raise ValueError("must be a release of PowerContext from 1.3.0 on, with all three numbers")
    return text


def _fits_a_variable(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL, which no variable can")
    return text


type _Settings = dict[str, Annotated[Text, Field(max_length=10_000), AfterValidator(_fits_a_variable)]]


class ServerSetup(Strict):
    settings: Annotated[_Settings, AfterValidator(_tunes_the_server)] = Field(
        default={}, description=f"{SERVER_PREFIX}* variables, without that prefix."
    )
    embeddings: Embeddings | None = Field(default=None, description="The server's embedding model.")
    starts_on: Annotated[str, AfterValidator(_is_release)] | None = Field(
        default=None, description="A release to begin with. `restart: upgrade` moves to the build under test."
    )


class PluginSetup(Strict):
    settings: _Settings = Field(default={}, description="The plugin's variables, without their prefix.")
