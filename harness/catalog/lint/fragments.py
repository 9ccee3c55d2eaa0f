"""Looks for many fragments in one pass over a text, so that a large workload is checked in linear time."""

from collections.abc import Callable, Iterable
from operator import itemgetter

from ahocorasick import Automaton

from harness.catalog.matching import contains, normalise


class Fragments:
    def __init__(self, fragments: Iterable[str], form: Callable[[str], str] = normalise) -> None:
        """Texts and fragments are compared in the `form` that this function gives them."""
        self._form = form
        self._spellings: dict[str, list[str]] = {}
        for fragment in dict.fromkeys(fragments):
            self._spellings.setdefault(form(fragment), []).append(fragment)
        self._automaton = Automaton()
        for key in self._spellings:
            self._automaton.add_word(key, key)
        self._automaton.make_automaton()

    def inside(self, text: str) -> list[str]:
        """Those that are a part of `text`, if only of one of its words."""
        found = self._automaton.iter(self._form(text)) if self._spellings else ()
        return [fragment for key in dict.fromkeys(map(itemgetter(1), found)) for fragment in self._spellings[key]]

    def matching(self, text: str) -> list[str]:
        """Those that a check would find in `text`."""
        return [fragment for fragment in self.inside(text) if contains(text, fragment)]
