"""JSON as a scenario writes it: typed scalars, long texts in short, and references to what the run has learnt."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from harness.catalog.documents.cut_text import JSON_LITERAL, CutText, Unquoted

OWN_SCOPE = "scope"
NAME = r"[A-Za-z]\w*(?:-\w+)*"
MAX_TEXT_BYTES = 2_000_000
FILLER = "Nothing of note happened. "

_PATH = rf"{NAME}(?:\.-?\w+)*"
_REFERENCE = re.compile(rf"\$(?:\$|(?P<bare>{_PATH})|\{{(?P<braced>{_PATH})\}})", re.ASCII)
_REPETITION = re.compile(r"\{([^{}]+)\*(\d{1,12})\}")
_FILL = re.compile(r"\{fill (\d{1,12})\}")


@dataclass(frozen=True)
class Kept:
    """What a name stands for: a Scope's ID, or an answer."""

    value: Any
    etag: str | None = None


type Names = Mapping[str, Kept]


class Unresolved(Exception):
    """A reference leads to nothing in this run."""


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(item) for item in value]
    if isinstance(value, Unquoted) and JSON_LITERAL.fullmatch(value):
        return json.loads(value)
    if isinstance(value, CutText):
        raise ValueError(value.problem)
    if isinstance(value, str):
        sizes = [len(text.encode()) * int(times) for text, times in _REPETITION.findall(value)]
        if sum(sizes) + sum(map(int, _FILL.findall(value))) > MAX_TEXT_BYTES:
            raise ValueError(f"stands for a text past the limit of {MAX_TEXT_BYTES:,} bytes")
    return value


Value = Annotated[Any, BeforeValidator(_typed)]


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def numbered(text: str, number: int) -> str:
    return text.replace("{n}", str(number))


def names_in(value: Any, number: int) -> Iterator[str]:
    """The names that a value refers to."""
    for text in texts_in(value):
        paths = (found["bare"] or found["braced"] for found in _REFERENCE.finditer(numbered(text, number)))
        yield from (path.partition(".")[0] for path in paths if path)


def resolved(value: Any, names: Names, number: int) -> Any:
    """The JSON that a value stands for. A text that is one whole reference keeps the type of what it names."""
    if isinstance(value, dict):
        return {key: resolved(item, names, number) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [resolved(item, names, number) for item in value]
    if not isinstance(value, str):
        return value
    if whole := _REFERENCE.fullmatch(numbered(value, number)):
        return _looked_up(whole, names)
    return resolved_text(value, names, number)


def resolved_text(text: str, names: Names, number: int, escape: Callable[[str], str] = str) -> str:
    def spelt(reference: re.Match[str]) -> str:
        value = _looked_up(reference, names)
        return escape(value if isinstance(value, str) else json.dumps(value))

    return _REFERENCE.sub(spelt, _lengthened(numbered(text, number)))


def _lengthened(text: str) -> str:
    text = _REPETITION.sub(lambda found: found[1] * int(found[2]), text)
    if not (fill := _FILL.search(text)):
        return text
    before, after = text[: fill.start()], text[fill.end() :]
    missing = max(0, int(fill[1]) - len((before + after).encode()))
    filler = (FILLER * (missing // len(FILLER) + 1))[:missing]
    return before + re.sub(r" \Z", ".", filler) + after  # PowerContext would strip a final space


def _looked_up(reference: re.Match[str], names: Names) -> Any:
    if not (path := reference["bare"] or reference["braced"]):
        return "$"
    name, *fields = path.split(".")
    if name not in names:
        raise Unresolved(f"${name} got no answer")
    value, etag = names[name].value, names[name].etag
    if fields == ["etag"] and etag:
        return etag
    for depth, field in enumerate(fields):
        try:
            value = value[int(field) if isinstance(value, list) else field]
        except (LookupError, TypeError, ValueError):
            raise Unresolved(f"${'.'.join([name, *fields[:depth]])} has no `{field}`: it is {shown(value)}") from None
    return value


def shown(value: Any, limit: int = 200) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= limit else f"{text[:limit]}…"
