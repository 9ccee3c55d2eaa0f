"""Finds unquoted text of which YAML may have taken a part for its own syntax, as in `ticket #42` or `[1,250 euros]`."""

import re
from typing import Any, Self

# Two spaces before the sign and one after it are how comments are written, and how nobody writes a sentence.
_COMMENT = re.compile(r"[ \t]+#\S|[ \t]#")
_COMMENT_FOR_A_VALUE = re.compile(r"[ \t]*#\S")
_COMMENT_ON_NEXT_LINE = re.compile(r"[ \t]*\r?\n(?P<indent> +)#[^\s#]")
_REST_OF_A_NUMBER = re.compile(r"(?<=\d),\d")
_MONTH_AND_DAY = re.compile(r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?(st|nd|rd|th)?\Z")
_YEAR = re.compile(r", *\d{4}\b")
JSON_LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d{0,30})(\.\d+)?", re.ASCII)


class Unquoted(str):
    """Written without quotes, so that where JSON belongs it may be a number, true, false or null."""


class CutText(Unquoted):
    """A value that may lack a part. It will do for an ID or a number, and is refused where free text belongs."""

    problem: str

    @classmethod
    def of(cls, text: str, problem: str) -> Self:
        cut = cls(text)
        cut.problem = problem
        return cut


class Cuts:
    def __init__(self, source: str) -> None:
        self._source = source
        self._aliases = set(re.findall(r"\*([\w-]+)", source))

    def marked(self, scalar: Any) -> str:
        """The value of a scalar event, as a `CutText` if it may lack a part."""
        problem = None if scalar.style else self._problem(scalar)
        if problem:
            return CutText.of(scalar.value, problem)
        return (
            Unquoted(scalar.value) if not scalar.style and JSON_LITERAL.fullmatch(scalar.value) else str(scalar.value)
        )

    def _problem(self, scalar: Any) -> str | None:
        source, end, text = self._source, scalar.end_mark.index, scalar.value
        if (_COMMENT if text else _COMMENT_FOR_A_VALUE).match(source, end) or self._runs_on_into_a_comment(scalar):
            return (
                f"YAML ends the text at '#', and reads only '{text}'. "
                "Put quotes around the whole text, or move the comment to a line of its own"
            )
        if _REST_OF_A_NUMBER.match(source, end) or (_YEAR.match(source, end) and _MONTH_AND_DAY.search(text)):
            return f"YAML ends the text at the comma, and reads only '{text}'. Put quotes around each whole text"
        if scalar.anchor and scalar.anchor not in self._aliases:
            return f"YAML takes '&{scalar.anchor}' for an anchor, and reads only '{text}'. Put quotes around the text"
        return None

    def _runs_on_into_a_comment(self, scalar: Any) -> bool:
        """True for a long text that was wrapped just before a `#`, which leaves that line indented as a part of it."""
        if not (scalar.value and (comment := _COMMENT_ON_NEXT_LINE.match(self._source, scalar.end_mark.index))):
            return False
        start = scalar.start_mark
        key = self._source[start.index - start.column : start.index].lstrip(" -")
        return bool(len(comment["indent"]) >= start.column - len(key) + bool(key))
