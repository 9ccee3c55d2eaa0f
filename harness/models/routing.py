"""The variables that decide where a model's name leads, and the digest of settings without their credentials."""

import re
from collections.abc import Iterable, Mapping

from harness.digests import digest_of
from harness.evidence.redaction import Redactor, is_secret_name
from harness.settings import prefixed

_PROVIDER = re.compile(r"([\w/-]+):(?!//)")
# A provider's variables begin with its name. These providers read others too.
_OTHER_PREFIXES = {
    "AZURE": ("OPENAI_API_VERSION",),
    "BEDROCK": ("AWS_",),
    "COHERE": ("CO_",),
    "COPILOT": ("GITHUB_COPILOT_",),
    "GATEWAY": ("PYDANTIC_AI_GATEWAY_", "PAIG_"),
    "GEMINI": ("GOOGLE_",),
    "GOOGLE": ("GEMINI_",),
    "VERTEXAI": ("GOOGLE_",),
}
_ROUTES_A_CALL = re.compile(
    r"_(URL|BASE|ENDPOINT|HOST|API_VERSION|REGION|LOCATION|PROFILE|HEADERS|(ORG|PROJECT|ACCOUNT)(_ID)?)($|_)"
)
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


def provider_variables(models: Iterable[str]) -> dict[str, str]:
    """Such as OPENAI_BASE_URL, for each `provider:name` in `models`. Another provider's variables are left out."""
    words = {word.upper() for text in models for name in _PROVIDER.findall(text) for word in re.split("[-/]", name)}
    if not words:
        return {}
    prefixes = tuple(prefix for word in words for prefix in (f"{word}_", *_OTHER_PREFIXES.get(word, ())))
    return {
        name: value
        for name, value in prefixed("").items()
        if name in _PROXIES or (name.startswith(prefixes) and _ROUTES_A_CALL.search(name))
    }


def without_credentials(name: str, value: str) -> str:
    return Redactor.from_environment({name: value}).text(value)


def settings_digest(settings: Mapping[str, str]) -> str:
    """Leaves credentials out: a new key changes no evidence, and a digest of a weak one would give it away."""
    kept = {name: value for name, value in settings.items() if not is_secret_name(name)}
    return digest_of({name: without_credentials(name, value) for name, value in kept.items()})
