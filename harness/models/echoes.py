"""Removes the credentials that a provider quotes in a reply, whole or in pieces."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from harness.evidence.redaction import MARKER, Redactor
from harness.models import wire
from harness.plumbing.local_http import Response

# The shortest piece of a secret that is removed. An answer may share a word with a key by chance.
_PIECE_IN_AN_ANSWER = 16
_PIECE_IN_AN_ERROR = 8
_QUOTED_END = re.compile(r"[\w-]{4,}")  # as in "Incorrect key: sk-ab12****yz89"

type _Place = tuple[Any, str | int]
"""A dict or list, and the key at which it holds a string."""


def without_echoes(reply: Response, credentials: Redactor) -> Response:
    """The reply as it came, unless it quotes one of the credentials."""
    headers = {name: credentials.text(value) for name, value in reply.headers.items()}
    documents = wire.documents(reply)
    # A stream spreads one text over many documents, each piece at the same path.
    texts: dict[tuple[object, ...], list[_Place]] = defaultdict(list)
    for position in range(len(documents)):
        for path, place in _strings(documents, position, ()):
            texts[path].append(place)
    is_changed = False
    for path, places in texts.items():
        pieces = [holder[key] for holder, key in places]
        cleaned = _cleaned(pieces, credentials, is_error=reply.status >= 300 or not path or "error" in path)
        is_changed |= cleaned != pieces
        for (holder, key), piece in zip(places, cleaned, strict=True):
            holder[key] = piece
    body = wire.with_documents(reply, documents) if is_changed else wire.text(reply)
    return Response(reply.status, credentials.text(body).encode(), headers)


def error_without_echoes(message: str, credentials: Redactor) -> str:
    """For a provider's error that did not come through the relay."""
    return _cleaned([message], credentials, is_error=True)[0]


def _strings(holder: Any, key: str | int, path: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], _Place]]:
    value = holder[key]
    if isinstance(value, str):
        yield path, (holder, key)
    elif isinstance(value, dict):
        part = str(value.get("index", value.get("output_index", 0)))  # tool calls may be streamed side by side
        for name in value:
            yield from _strings(value, name, (*path, part, name))
    elif isinstance(value, list):
        for position, item in enumerate(value):
            if not isinstance(item, float):
                yield from _strings(value, position, path)


def _cleaned(pieces: list[str], credentials: Redactor, *, is_error: bool) -> list[str]:
    """The pieces of one text, with a marker in place of whatever they hold of a secret."""
    text = "".join(pieces)
    hidden = {position for span in _secret_spans(text, credentials, is_error) for position in range(*span)}
    if not hidden:
        return pieces
    marked = (
        character if position not in hidden else "" if position - 1 in hidden else MARKER
        for position, character in enumerate(text)
    )
    return ["".join(islice(marked, len(piece))) for piece in pieces]


def _secret_spans(text: str, credentials: Redactor, is_error: bool) -> Iterator[tuple[int, int]]:
    yield from credentials.spans(text)
    size = _PIECE_IN_AN_ERROR if is_error else _PIECE_IN_AN_ANSWER
    for secret in credentials.secrets:
        for piece in {secret[start : start + size] for start in range(len(secret) - size + 1)}:
            yield from (found.span() for found in re.finditer(re.escape(piece), text))
        if is_error:
            words = _QUOTED_END.finditer(text)
            yield from (word.span() for word in words if secret.startswith(word[0]) or secret.endswith(word[0]))
