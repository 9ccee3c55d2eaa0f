"""Which of the user's native settings reach the private server, Bub and the plugin."""

import os
import re
from collections.abc import Mapping
from typing import Literal
from urllib.parse import urlsplit

from harness.config import prefixed
from harness.errors import InputError

type Embeddings = Literal["scripted", "local"]

DATABASES = ("sqlite", "seekdb", "oceanbase")
SERVER_PREFIX = "POWERCONTEXT_SERVER_"
PLUGIN_PREFIX = "POWERCONTEXT_BUB_"
INFERENCE_PREFIX = f"{SERVER_PREFIX}INFERENCE_"
GENERATION_MODEL = f"{INFERENCE_PREFIX}GENERATION_MODEL"
GENERATION_BASE_URL = f"{INFERENCE_PREFIX}GENERATION_BASE_URL"
EMBEDDING_PREFIX = f"{INFERENCE_PREFIX}EMBEDDING_"
EMBEDDING_MODEL = f"{EMBEDDING_PREFIX}MODEL"
SCRIPTED = "scripted"

# The harness alone sets these, so that a stray variable never points a test at real data.
_OURS_ON_THE_SERVER = ("HTTP", "DATABASE", "AUTH", "ACCESS", "PUBLIC_URL", "WORKSPACE", "ALLOW_UNAUTHENTICATED")
_OURS_IN_THE_PLUGIN = ("BASE_URL", "API_TOKEN", "SCOPE_ID", "CAPTURE_")
_OURS_IN_BUB = ("HOME", "MAX_STEPS", "MAX_TOKENS", "COMMAND_PREFIX")
# No proxy is among these: the relay reaches the providers on the server's behalf.
_OF_THE_MACHINE = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|(DY)?LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|XDG_\w+_HOME|TIKTOKEN_CACHE_DIR"
)


def server_settings() -> dict[str, str]:
    return _without(SERVER_PREFIX, _OURS_ON_THE_SERVER)


def plugin_settings() -> dict[str, str]:
    return _without(PLUGIN_PREFIX, _OURS_IN_THE_PLUGIN)


def bub_settings() -> dict[str, str]:
    return _without("BUB_", _OURS_IN_BUB)


def server_model_names(settings: Mapping[str, str]) -> dict[str, str]:
    """The models that the user has given the server, by their variables."""
    return {name: model for name, model in settings.items() if re.fullmatch(f"{INFERENCE_PREFIX}[A-Z]+_MODEL", name)}


def machine_environment() -> dict[str, str]:
    """What a private server inherits. Its log is kept, so it gets no variable that might hold another's secret."""
    return {name: value for name, value in os.environ.items() if _OF_THE_MACHINE.fullmatch(name)}


def scripted_generation(base_url: str) -> dict[str, str]:
    return {GENERATION_MODEL: f"openai-chat:{SCRIPTED}", GENERATION_BASE_URL: base_url}


def check_server_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or any(each in "?#" or each.isspace() for each in url):
        raise InputError(
            f"POWERCONTEXT_CLIENT_SERVER_URL is '{url}', which is not an address such as http://127.0.0.1:8000. "
            "Correct it, or unset it to use a private server."
        )


def _without(prefix: str, ours: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in prefixed(prefix).items() if not name.removeprefix(prefix).startswith(ours)}
