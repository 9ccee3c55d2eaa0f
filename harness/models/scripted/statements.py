"""Finds the statements in a Source, and says when a later one replaces an earlier one."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from itertools import takewhile
from typing import Any

import regex
from pydantic_core import from_json

from harness.models.scripted.words import words

said_in: ContextVar[Callable[[str], str]] = ContextVar("said_in", default=str)
"""How to read the Sources of the agent whose request is being answered."""

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n\s*\n")
_STATEMENT_ENDS = ".!\u3002\uff01"
_TERM = regex.compile(r"\p{Han}|[^\s\p{Han}]+")  # HERON-52 and 3.5 stay whole
_LINKING_VERBS = frozenset(("is", "are", "was", "were"))
_SHORTEST_SUBJECT = 2
_KIND_BY_CUE = {
    "todo": "working_note",
    "must": "constraint",
    "decided": "decision",
    "prefer": "preference",
    "prefers": "preference",
}


def text_in(content: Any) -> str:
    """The text of a Source or an Artifact. Where that is JSON, it is its `text`, or else each of its strings."""
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case dict():
            return text_in(list(content.values()))
        case list():
            return "\n\n".join(filter(None, map(text_in, content)))
    return ""


def content_of(document: str) -> Any:
    """The content of a Source or an Artifact that comes as a JSON document, which may be cut short."""
    fields = from_json(document, allow_partial="trailing-strings")
    return fields.get("content", fields)


def statements(content: Any) -> Iterator[str]:
    """Each full statement that a user or a shell command made. Questions and logs are left out."""
    for sentence in _SENTENCE_END.split(said_in.get()(text_in(content))):
        if sentence.strip().endswith(tuple(_STATEMENT_ENDS)):
            yield " ".join(sentence.split())


def kind_of(statement: str) -> str:
    return next((_KIND_BY_CUE[word] for word in words(statement) if word in _KIND_BY_CUE), "fact")


def supersedes(new: str, old: str) -> bool:
    """Whether the two differ only in a value: one word, or names and numbers, after `is` or at the very end."""
    ours, theirs = _terms(new), _terms(old)
    start = _common_start(ours, theirs)
    end = _common_start(ours[start:][::-1], theirs[start:][::-1])
    is_past_the_subject = not end or not _LINKING_VERBS.isdisjoint(ours[:start])
    differences = (terms[start : len(terms) - end] for terms in (ours, theirs))
    return start >= _SHORTEST_SUBJECT and is_past_the_subject and all(map(_is_value, differences))


def includes(new: str, old: str) -> bool:
    """Whether `new` joins the whole of `old` to something else with `and`."""
    whole, part = (f" and {' '.join(words(each))} and " for each in (new, old))
    return part != whole and part in whole


def still_standing(said: Iterable[str]) -> list[str]:
    """The statements, once each, less those that a later one supersedes or includes."""
    standing: list[str] = []
    for new in said:
        if new not in standing:
            standing = [*(old for old in standing if not supersedes(new, old) and not includes(new, old)), new]
    return standing


def _terms(statement: str) -> list[str]:
    return [term for term in _TERM.findall(statement.rstrip(_STATEMENT_ENDS)) if term != "now"]


def _common_start(ours: list[str], theirs: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))


def _is_value(terms: list[str]) -> bool:
    return len(terms) == 1 or (bool(terms) and all(term[0].isupper() or term[0].isdigit() for term in terms))
