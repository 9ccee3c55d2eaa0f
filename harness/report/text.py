"""Keeps recorded text as text, in Markdown and on a terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
# An underscore inside a word, as in a check's name, is never emphasis.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def printable(text: str) -> str:
    """Spells out the characters that could move a cursor or reorder a line, and those that XML forbids."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, limit: int) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


class _Markdown(str):
    """Text that needs no more escaping."""


def code_block(text: str) -> str:
    """The whole text, line for line. It is indented, because a fence could be closed from inside."""
    return _Markdown("\n".join(f"    {line}" for line in printable(text).splitlines()))


def markdown_text(value: object, limit: int = 1500) -> str:
    if isinstance(value, _Markdown):
        return value
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(str(value), limit).translate(_ENTITIES))
    return _LIST_NUMBER.sub(r"\g<0>\\", escaped)
