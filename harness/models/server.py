"""Finds the provider of each of a private server's models, and the setting that can lead its calls to the relay."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from harness.config import GENERATION_MODEL, INFERENCE_PREFIX, Config, provider_of
from harness.errors import InputError
from harness.models.addresses import SERVER_PROVIDERS, is_loopback, is_web_address
from harness.models.provider import Provider

type ServerRole = Literal["generation", "embedding", "reranker", "decision"]

_SETTING_BY_ROLE: dict[ServerRole, str] = {
    "generation": "GENERATION",
    "embedding": "EMBEDDING",
    "reranker": "RERANK",
    "decision": "DECISION",
}
_TAKE_A_BASE_URL = ("openai", "anthropic")  # PowerContext refuses a role's BASE_URL for any other provider
_ADDRESS_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "azure": "AZURE_OPENAI_ENDPOINT",
    "heroku": "HEROKU_INFERENCE_URL",
    "ollama": "OLLAMA_BASE_URL",
    "openai": "OPENAI_BASE_URL",
    "sambanova": "SAMBANOVA_BASE_URL",
}
_MINIMAX_HOSTS = (".minimaxi.com", ".minimax.io")


@dataclass(frozen=True)
class Route:
    role: ServerRole
    provider: Provider
    """Its address has no path: the server sends the whole of it."""
    path: str
    address_variable: str
    variables: Mapping[str, str]
    """What the provider's SDK reads, such as its key."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The model's setting, where the server must know the model by another name for its calls to be relayed."""

    def through(self, relay: str) -> dict[str, str]:
        """The server's setting for a relay at this loopback URL."""
        if not is_loopback(self.provider.address):
            # PowerContext sends some content only to a model on loopback, so a remote one must not look local.
            relay = relay.replace("127.0.0.1", "0.0.0.0", 1)
        return {self.address_variable: relay + self.path}


def server_routes(config: Config) -> list[Route]:
    """One for each role that has a model of its own. Raises `InputError` for a model that cannot be relayed."""
    settings = config.server_settings
    if (whole := INFERENCE_PREFIX.rstrip("_")) in settings:
        raise InputError(
            f"{whole} hides its models from the harness. Give each a variable, such as {GENERATION_MODEL}."
        )
    prefixes = {role: INFERENCE_PREFIX + name for role, name in _SETTING_BY_ROLE.items()}
    return [_route(role, prefix, config) for role, prefix in prefixes.items() if f"{prefix}_MODEL" in settings]


def _route(role: ServerRole, prefix: str, config: Config) -> Route:
    settings = config.server_settings
    model, base_url = settings[f"{prefix}_MODEL"].strip(), settings.get(f"{prefix}_BASE_URL")
    name, bare_model, variables = provider_of(model), model.partition(":")[2], config.provider_variables(model)
    own_variable = _ADDRESS_VARIABLES.get(name, "")
    address = base_url or variables.get(own_variable) or SERVER_PROVIDERS.get(name)
    if not address or not is_web_address(address):
        raise InputError(
            f"No http:// or https:// address is known for {prefix}_MODEL, '{model}'. "
            f"Set {own_variable if own_variable and not base_url else f'{prefix}_BASE_URL'}"
            f"{'' if own_variable else ', and name the model openai-chat:NAME or anthropic:NAME'}."
        )
    parts = urlsplit(address)
    variable, key, renamed = f"{prefix}_BASE_URL", None, None
    if base_url or name in _TAKE_A_BASE_URL:
        if role == "embedding" and f".{parts.hostname}".endswith(_MINIMAX_HOSTS):
            renamed = f"minimax:{bare_model or model}"  # PowerContext would have known it by its address
    elif own_variable:
        variable = own_variable
    else:
        # This provider's address cannot be changed, so the server calls it as any OpenAI-compatible one.
        renamed = f"{'openai' if role == 'embedding' else 'openai-chat'}:{bare_model}"
        key = next((value for each, value in variables.items() if each.endswith(("_KEY", "_TOKEN"))), "")
    provider = Provider(parts._replace(path="").geturl(), _proxy_for(address, config.proxies), key)
    return Route(role, provider, parts.path, variable, variables, {f"{prefix}_MODEL": renamed} if renamed else {})


def _proxy_for(address: str, proxies: dict[str, str]) -> str | None:
    """The proxy that the server itself would have used."""
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]  # slow to import

    parts = urlsplit(address)
    if is_loopback(address) or proxy_bypass_environment(parts.netloc.rpartition("@")[2], proxies):
        return None
    return proxies.get(parts.scheme) or proxies.get("all") or None
