"""Removes configured credentials, in every spelling, from whatever the harness writes or prints."""

import base64
import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote, quote_plus, unquote

if TYPE_CHECKING:
    from pydantic import BaseModel

MARKER = "[REDACTED]"

_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:(?:API|ACCESS|AUTH|PRIVATE|SECRET)?(?:KEYS?|TOKEN)|SECRETS?|\w*PASSWORD|PASSWD|PASSPHRASE|PASS"
    r"|(?<=_)PWD|(?<=_)PAT|(?<=-)AUTH|AUTHORIZATION|CREDENTIALS?|COOKIE)(?:$|[_-])",
    re.IGNORECASE,
)
# A name that says something about a secret, such as X_TOKEN_LIMIT or SSH_KEY_FILE, holds a setting.
_SETTING_NAME = re.compile(
    r"(?:^|_)(?:MAX|MIN|NUM|USE|ENABLE|DISABLE)_|[_-](?:LIMIT|COUNT|BUDGET|SIZE|LENGTH|MAX|TTL|TIMEOUT|SECONDS|MS|FILE"
    r"|PATH|DIR|URL|URI|ENDPOINT|NAME|ID|TYPE|KIND|MODE|ENABLED|REQUIRED|PREFIX)$|^GIT_CONFIG_KEY_",
    re.IGNORECASE,
)
# What people give to local model servers that want no key. They protect nothing and are ordinary words.
_PLACEHOLDERS = frozenset(
    "0 1 true false none null empty dummy unused ollama lm-studio not-needed api-key-not-set sk-no-key-required".split()
)
_URL_CREDENTIALS = re.compile(r"(?:^|://)(?P<user>[^\s:/]*)(?::(?!//)(?P<password>\S*))?@[\w\[]")
_URL_PARAMETER = re.compile(r"[?&](?P<name>[\w-]+)=(?P<value>[^&#\s]+)")
_HEADER = re.compile(r"(?P<name>[\w-]+)[=:] *(?P<value>[^,\n]+)")
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.+/=-]{20,}")
_SCHEME = re.compile(r"^(bearer|basic|token) +", re.IGNORECASE)
_SHORT = 8  # a shorter secret is also a piece of ordinary words, so it is removed only where it stands alone
# Keys whose values come from a fixed vocabulary. A password that happens to be "active" must not break them.
_VOCABULARY = frozenset(
    "schema status state type family event actor operation outcome failure server evidence_mode judge comparison "
    "collect-all fail-fast database adapter harness.kind role blame arm search_mode".split()
)
_NAMES = ("id", "step")  # chosen by a workload's author, and also the names of folders
_VOCABULARY_WORD = re.compile(r"[a-z_-]{1,16}|powercontext\.[a-z0-9-]+/v\d+")


class Redactor:
    def __init__(self) -> None:
        self.secrets: Mapping[str, str | None] = {}
        """Each secret, with the name of the user's setting that holds it."""
        self._spellings: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._adding = threading.Lock()

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """Knows the secrets in these variables, such as a `Config`'s `given_variables`."""
        redactor = cls()
        for name, value in environment.items():
            redactor.learn(name, value)
        return redactor

    def learn(self, name: str, value: Any) -> None:
        """Takes note of whatever credentials the setting holds."""
        for secret in _secrets_in(name, value):
            self.add(secret, name)

    def add(self, secret: str, name: str | None = None) -> None:
        if _protects_something(secret) and secret not in self.secrets:
            with self._adding:
                self.secrets = {**self.secrets, secret: name}
                self._spellings = self._spellings | set(_spellings(secret))
                longest_first = sorted(self._spellings, key=len, reverse=True)
                self._pattern = re.compile("|".join([re.escape(MARKER), *map(_as_pattern, longest_first)]))

    def including(self, secret: str) -> Self:
        wider = copy(self)
        wider.add(secret)
        return wider

    def text(self, text: str) -> str:
        return self._pattern.sub(MARKER, text) if self._pattern else text

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the text holds a secret."""
        return [found.span() for found in self._pattern.finditer(text) if found[0] != MARKER] if self._pattern else []

    def json(self, value: Any) -> Any:
        """Redacts the strings of decoded JSON, so that the result is valid JSON of the same shape."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {key: item if _is_vocabulary(key, item) else self.json(item) for key, item in value.items()}
        return [self.json(item) for item in value] if isinstance(value, list) else value

    def model[Model: "BaseModel"](self, model: Model) -> Model:
        """The same object if it holds no secret."""
        written = model.model_dump(mode="json")
        return model if (redacted := self.json(written)) == written else model.model_validate(redacted)

    def file(self, name: str, content: bytes) -> bytes:
        """Redacts a file that some other program wrote. JSON stays JSON, and other bytes stay as they are."""
        text = content.decode(errors="surrogateescape")
        if (redacted := self.text(text)) == text:
            return content
        if name.endswith((".json", ".jsonl")):
            with suppress(ValueError, RecursionError):
                documents = text.strip().split("\n") if name.endswith("l") else [text]
                redacted = "".join(json.dumps(self._foreign(json.loads(each))) + "\n" for each in documents)
        return redacted.encode(errors="surrogateescape")

    def _foreign(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._foreign(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._foreign(item) for item in value]
        return value if self.text(str(value)) == str(value) else self.text(str(value))


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _SETTING_NAME.search(name)


def holds_secret(name: str, value: Any) -> bool:
    return any(map(_protects_something, _secrets_in(name, value)))


def _protects_something(secret: str) -> bool:
    return bool(secret.strip()) and secret.lower() not in _PLACEHOLDERS


def _is_vocabulary(key: str, value: Any) -> bool:
    return key in _NAMES or (key in _VOCABULARY and isinstance(value, str) and bool(_VOCABULARY_WORD.fullmatch(value)))


def _secrets_in(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            value = json.loads(value)  # some of an agent's settings nest credentials in JSON
    is_secret = is_secret_name(name)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets_in(name if is_secret else key, item)
            if name.upper().endswith(("HEADERS", "QUERY")) and _LOOKS_RANDOM.fullmatch(str(item)):
                yield item  # a provider may call the header or parameter with its key anything
    elif isinstance(value, list):
        for item in value:
            yield from _secrets_in(name, item)
    elif isinstance(value, str):
        if is_secret:
            yield _SCHEME.sub("", value.strip())
        for url in _URL_CREDENTIALS.finditer(value):
            # A long user name is a token, as in https://TOKEN@host. An @ may be in the password, or start a git ref.
            user, password = url["user"].partition("@")[0] if "://" in value else "", url["password"] or ""
            for secret in (user if len(user) >= 20 else "", password, password.partition("@")[0]):
                yield from (secret, unquote(secret))
        holds_headers = name.upper().endswith("HEADERS") or name.startswith("GIT_CONFIG_VALUE")
        for pair in (_HEADER if holds_headers else _URL_PARAMETER).finditer(value):
            yield from _secrets_in("headers", {pair["name"]: unquote(pair["value"])})


def _spellings(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="surrogateescape")
    escaped = {json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    encoded = {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    yield from (secret, repr(secret)[1:-1], secret.replace("'", "'\"'\"'"), *escaped, *encoded)
    yield from (json.dumps(each)[1:-1] for each in escaped)  # JSON inside JSON, as in a prepared context
    yield from (each.replace("/", "\\/") for each in escaped)
    yield from (re.sub("%..", lambda code: code[0].lower(), each) for each in encoded)
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        # Inside longer data the secret may start at any of three offsets; only its middle is the same in all.
        for offset, mixed in enumerate((0, 2, 3)):
            middle = encode(bytes(offset) + raw).decode()[mixed : (offset + len(raw)) * 4 // 3]
            if len(middle) >= _SHORT - 1:
                yield middle


def _as_pattern(spelling: str) -> str:
    escaped = re.escape(spelling)
    if len(spelling) >= _SHORT - 1:
        return escaped
    # The guard follows the text, so that the search can still skip ahead by first character.
    return rf"{escaped}(?![A-Za-z0-9])(?:(?<![A-Za-z0-9]{escaped})|(?<=\\[nrt]{escaped})|(?<=%..{escaped}))"
