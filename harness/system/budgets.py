"""Time limits that suit a real provider, or any embedding model on a busy machine. The rest stay as they are."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from harness.config import EMBEDDING_MODEL, INFERENCE_PREFIX, SERVER_PREFIX, Config, server_model_names

if TYPE_CHECKING:
    from harness.system.runtime import Runtime

_GENERATION_TIMEOUT = f"{INFERENCE_PREFIX}GENERATION_TIMEOUT_SECONDS"
_QUERY_EMBEDDING_TIMEOUT = "RECALL_EMBEDDING_TIMEOUT_SECONDS"
_GENERATION_SECONDS = "120"
_QUERY_EMBEDDING_SECONDS = "30"  # as long as PowerContext gives any other embedding
_CALLS_IN_A_REQUEST = 2.5  # a flush extracts, and then reconciles what it found


def for_server(settings: Mapping[str, str], runtime: "Runtime") -> dict[str, str]:
    """The limits that a server with these settings needs, less those that the user has set."""
    limits = {}
    if server_model_names(settings).keys() - {EMBEDDING_MODEL}:
        limits[_GENERATION_TIMEOUT] = _GENERATION_SECONDS
        if settings.get(f"{INFERENCE_PREFIX}GENERATION_STREAMING") == "auto":
            # The relay hands a stream over whole, so the server hears nothing until it ends.
            idle = f"{INFERENCE_PREFIX}GENERATION_STREAM_IDLE_TIMEOUT_SECONDS"
            limits[idle] = settings.get(_GENERATION_TIMEOUT, _GENERATION_SECONDS)
    if EMBEDDING_MODEL in settings and _has_runtime_setting(runtime, _QUERY_EMBEDDING_TIMEOUT):
        limits[f"{SERVER_PREFIX}RUNTIME_{_QUERY_EMBEDDING_TIMEOUT}"] = _QUERY_EMBEDDING_SECONDS
    return {name: seconds for name, seconds in limits.items() if name not in settings}


def known_to(runtime: "Runtime", settings: Mapping[str, str]) -> dict[str, str]:
    """A later build's settings, less the limit that this earlier one would refuse."""
    lacks = () if _has_runtime_setting(runtime, _QUERY_EMBEDDING_TIMEOUT) else (_QUERY_EMBEDDING_TIMEOUT,)
    return {name: value for name, value in settings.items() if not name.endswith(lacks)}


def request_seconds(config: Config) -> float | None:
    """How long one request may take when the private server asks real models. None when it asks none."""
    settings = config.server_settings
    if config.external_url or not server_model_names(settings):
        return None
    seconds = float(_GENERATION_SECONDS)
    with suppress(KeyError, ValueError):  # the server itself refuses what is not a number
        seconds = max(seconds, float(settings[_GENERATION_TIMEOUT]))
    return seconds * _CALLS_IN_A_REQUEST


def _has_runtime_setting(runtime: "Runtime", name: str) -> bool:
    """A build refuses a setting that it lacks, and a checkout's version does not tell."""
    sources = runtime.folder.glob("lib/*/site-packages/powercontext/builtin/runtime/config.py")
    return any(name.lower().encode() in source.read_bytes() for source in sources)
