"""Splits the user's Bub settings in two: the providers, which stay with the relay, and what the sandbox may hold."""

import json
import re
from collections.abc import Mapping
from typing import Any

from harness.config import Config
from harness.errors import InputError
from harness.evidence.redaction import holds_secret
from harness.models.addresses import USUAL_ADDRESSES, is_loopback, is_web_address
from harness.models.provider import Provider

_SET_BY_THE_HARNESS = ("HOME", "MAX_STEPS", "MAX_TOKENS", "COMMAND_PREFIX")
_ADDRESS_OR_KEY = re.compile(r"BUB_(.+_)?API_(KEY|BASE)|BUB_PROVIDERS")
_ARGUMENTS = ("BUB_CLIENT_ARGS", "BUB_COMPLETION_ARGS")
_RELAYED_ARGUMENTS = ("default_headers", "default_query", "extra_headers", "extra_query", "azure_endpoint")


class BubProviders:
    """The `BUB_*` variables, read as Bub reads them. A setting that cannot be used raises `InputError`."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.model_variables = config.prefixed("BUB_", without=_SET_BY_THE_HARNESS)
        self.model = self.model_variables.get("BUB_MODEL", "")

    def model_problem(self, *, needs_key: bool) -> str | None:
        if ":" not in self.model:
            return "Set BUB_MODEL to provider:name"
        if needs_key and not any(name.endswith(("API_KEY", "API_BASE", "PROVIDERS")) for name in self.model_variables):
            return "Set BUB_API_KEY or BUB_API_BASE beside BUB_MODEL"
        return None

    def providers(self) -> list[Provider]:
        """The providers of the model and its fallbacks. The sandbox knows each by its place in this list."""
        return [self._provider(name) for name in self._provider_names()]

    def for_sandbox(self, relay: str, token: str) -> dict[str, str]:
        """Settings that lead every model call to `relay`, and hold no credential but the run's token."""
        kept = {
            name: value
            for name, value in self.model_variables.items()
            if not (_ADDRESS_OR_KEY.fullmatch(name) or name in _ARGUMENTS or holds_secret(name, value))
        }
        for name in self.model_variables.keys() & _ARGUMENTS:
            arguments = {key: value for key, value in self._json(name, dict).items() if key not in _RELAYED_ARGUMENTS}
            kept[name] = json.dumps({key: value for key, value in arguments.items() if not holds_secret(key, value)})
        names = self._provider_names()
        if custom := {name: {"type": self._kind(name)} for name in names if name in self._custom}:
            kept["BUB_PROVIDERS"] = json.dumps(custom)
        addresses = {name: f"{relay}/{position}" for position, name in enumerate(names)}
        return kept | {"BUB_API_KEY": token, "BUB_API_BASE": json.dumps(addresses)}

    def _provider_names(self) -> list[str]:
        models = [self.model, *self._json("BUB_FALLBACK_MODELS", list)]
        names = (re.split("[:/]", str(model))[0] for model in models)
        return list(dict.fromkeys(name if name in self._custom else name.strip().lower() for name in names))

    def _provider(self, name: str) -> Provider:
        client, completion = (self._json(variable, dict) for variable in _ARGUMENTS)
        kind = self._kind(name)
        address = self._value("api_base", name) or client.get("azure_endpoint") or USUAL_ADDRESSES.get(kind)
        if not address:
            raise InputError(f"No address is known for the agent's provider '{name}'. Set BUB_API_BASE.")
        if not is_web_address(address):
            raise InputError(f"The agent's provider '{name}' needs an http:// or https:// address in BUB_API_BASE.")
        if kind == "azureopenai":
            address = address.rstrip("/").removesuffix("/openai/v1")  # Bub adds that to the relay's address
        token = client.get("auth_token") or client.get("azure_ad_token")
        bearer = {"authorization": f"Bearer {token}"} if token else {}
        extra_body = _table(completion, "extra_body")
        headers = bearer | _table(client, "default_headers") | _table(completion, "extra_headers")
        return Provider(
            address,
            proxy=None if is_loopback(address) else self.config.setting("POWERCONTEXT_E2E_AGENT_PROXY_URL"),
            key=(self._value("api_key", name) or "").strip(),
            headers={header: str(value) for header, value in headers.items()},
            query=_table(client, "default_query") | _table(completion, "extra_query"),
            fields=extra_body if holds_secret("extra_body", extra_body) else {},
        )

    @property
    def _custom(self) -> dict[str, dict[str, str]]:
        custom: dict[str, dict[str, str]] = self._json("BUB_PROVIDERS", dict)
        if not all(isinstance(each, dict) and "type" in each for each in custom.values()):
            raise InputError('Each provider in BUB_PROVIDERS needs a type, as in {"mine": {"type": "openai"}}.')
        return custom

    def _kind(self, name: str) -> str:
        return self._custom.get(name, {}).get("type", name)

    def _value(self, field: str, name: str) -> str | None:
        """A provider's key or address: from BUB_PROVIDERS, then BUB_API_KEY, then BUB_<PROVIDER>_API_KEY."""
        variable = f"BUB_{field.upper()}"
        shared = self.model_variables.get(variable, "null")
        if shared.lstrip().startswith("{"):
            shared = self._json(variable, dict).get(name, "null")
        own = self.model_variables.get(f"BUB_{name}_{field}".upper())
        return self._custom.get(name, {}).get(field) or (own if shared == "null" else shared)

    def _json(self, variable: str, kind: type) -> Any:
        try:
            value = json.loads(self.model_variables.get(variable, "null"))
        except ValueError as error:
            raise InputError(f"{variable} is not JSON: {error}.") from None
        if not isinstance(value, kind | None):
            raise InputError(f"{variable} must be a JSON {'list' if kind is list else 'object'}.")
        return value or kind()


def _table(arguments: Mapping[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(table := arguments.get(name) or {}, dict):
        raise InputError(f"`{name}` in {' or '.join(_ARGUMENTS)} must be a JSON object.")
    return table
