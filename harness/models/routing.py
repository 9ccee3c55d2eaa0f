"""The variables that decide where a model's name leads, and the digest of settings without their credentials."""

from collections.abc import Iterable, Mapping

from harness.config import Config
from harness.evidence.redaction import Redactor, is_secret_name
from harness.plumbing.digests import digest_of

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


def routing_variables(models: Iterable[str], config: Config) -> dict[str, str]:
    """What the providers of these models read, such as OPENAI_BASE_URL, and the proxies on the way to them."""
    proxies = {name: value for name, value in config.prefixed("").items() if name in _PROXIES}
    return {name: value for model in models for name, value in (config.provider_variables(model) | proxies).items()}


def without_credentials(name: str, value: str) -> str:
    return Redactor.from_environment({name: value}).text(value)


def settings_digest(settings: Mapping[str, str]) -> str:
    """Leaves credentials out: a new key changes no evidence, and a digest of a weak one would give it away."""
    kept = {name: value for name, value in settings.items() if not is_secret_name(name.removesuffix("_ID"))}
    return digest_of({name: without_credentials(name, value) for name, value in kept.items()})
