"""Which of the user's native settings reach the private server, Bub and the plugin."""

from urllib.parse import urlsplit

from harness.errors import InputError
from harness.settings import prefixed, setting

DATABASES = ("sqlite", "seekdb", "oceanbase")
SERVER_PREFIX = "POWERCONTEXT_SERVER_"
PLUGIN_PREFIX = "POWERCONTEXT_BUB_"
GENERATION_MODEL = f"{SERVER_PREFIX}INFERENCE_GENERATION_MODEL"
EMBEDDING_MODEL = f"{SERVER_PREFIX}INFERENCE_EMBEDDING_MODEL"
SCRIPTED = "scripted"

# The harness alone sets these, so that a stray variable never points a test at real data.
_OURS_ON_THE_SERVER = ("HTTP", "DATABASE", "AUTH", "ACCESS", "PUBLIC_URL", "WORKSPACE", "ALLOW_UNAUTHENTICATED")
_OURS_IN_THE_PLUGIN = ("BASE_URL", "API_TOKEN", "SCOPE_ID", "CAPTURE_")
_OURS_IN_BUB = ("HOME", "MAX_STEPS", "MAX_TOKENS", "COMMAND_PREFIX")


def server_settings() -> dict[str, str]:
    return _without(SERVER_PREFIX, _OURS_ON_THE_SERVER)


def plugin_settings() -> dict[str, str]:
    return _without(PLUGIN_PREFIX, _OURS_IN_THE_PLUGIN)


def bub_settings() -> dict[str, str]:
    return _without("BUB_", _OURS_IN_BUB)


def provider_endpoints() -> dict[str, str]:
    """Variables such as OPENAI_BASE_URL, which decide what a configured model's name means to the server."""
    if not (setting(GENERATION_MODEL) or setting(EMBEDDING_MODEL)):
        return {}
    return {name: value for name, value in prefixed("").items() if name.endswith(("_BASE_URL", "_OPENAI_ENDPOINT"))}


def scripted_generation(base_url: str) -> dict[str, str]:
    return {
        GENERATION_MODEL: f"openai-chat:{SCRIPTED}",
        f"{SERVER_PREFIX}INFERENCE_GENERATION_BASE_URL": base_url,
    }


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
