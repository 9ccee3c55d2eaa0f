"""Where in a text the fragments match, by the rule of `matching`, so that a page marks what the checks found."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from harness.catalog.matching import contains, match_starts, normalise

_PIECE = regex.compile(r"(\s+)|\X")


def split_at_matches(text: str, fragments: Iterable[str]) -> list[tuple[str, bool]]:
    """The whole text in parts, each with whether it is a match."""
    if not (found := [normalise(fragment) for fragment in fragments if contains(text, fragment)]):
        return [(text, False)]
    pieces = list(_PIECE.finditer(text))
    folded = [" " if piece[1] else normalise(piece[0]) for piece in pieces]
    piece_at = [number for number, each in enumerate(folded) for _ in each]
    matched = {piece_at[place] for fragment in found for place in _places("".join(folded), fragment)}
    runs = groupby(range(len(pieces)), matched.__contains__)
    return [("".join(pieces[number][0] for number in run), is_match) for is_match, run in runs]


def _places(text: str, fragment: str) -> Iterator[int]:
    for start in match_starts(text, fragment):
        yield from range(start, start + len(fragment))
