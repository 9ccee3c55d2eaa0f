"""The one rule by which a fragment is found in a text.

Both are compared without regard to Unicode form, letter case or white space. A match neither starts nor ends inside a
word or a number, except in scripts that are written without spaces.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

_UNSPACED = "".join(
    rf"\p{{scx={script}}}" for script in ("Han", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt")
)
_LETTER = rf"(?:[\p{{L}}\p{{N}}](?<![{_UNSPACED}--\p{{ASCII}}]))"
_INSIDE = regex.compile(
    rf"""
      (?<={_LETTER}\p{{M}}*_*) (?=_*{_LETTER})          # restart|s, max|_steps
    | (?=[\p{{M}}\u200d\p{{Emoji_Modifier}}]) (?!\ufe0f) # before an accent or a joined emoji
    | (?<=\u200d)
    | (?<=\d) (?=\.\d|,\d{{3}})                         # 3|.14, 1|,000
    | (?<=\d\.) (?=\d) | (?<=\d,) (?=\d{{3}})           # 3.|14, 1,|000
    | (?<=(?<![^\s(=])[-\u2212.]) (?=\.?\d)               # -|5, .|5
    | (?<=(?<![^\s(=])[-\u2212]\.) (?=\d)                # -.|5
    | (?<=(?<![\d.:])\d\d?) (?=:\d\d(?!\d))              # 12|:30, though not a port or the seconds
    | (?<=(?<![\d.])\d\d?:) (?=\d\d(?!\d))               # 12:|30
    | (?<=n) (?=['\u2019]t\b)                           # can|'t
    """,
    regex.VERBOSE | regex.VERSION1,
)
# Full-width and half-width forms only: the rest of NFKC would make 10² equal 102.
_OTHER_WIDTH = regex.compile(r"[\uff00-\uffef]+")


@lru_cache(maxsize=65536)
def normalise(text: str) -> str:
    if not text.isascii():
        text = _OTHER_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    return " ".join(text.casefold().split() if text.isascii() else text.split())


def contains(text: str, fragment: str) -> bool:
    text, fragment = normalise(text), normalise(fragment)
    return any(True for _ in match_starts(text, fragment))


def held_in(texts: Iterable[str], fragment: str) -> bool:
    return any(contains(text, fragment) for text in texts)


def match_starts(text: str, fragment: str) -> Iterator[int]:
    """Where each match begins. Both arguments are already normalised."""
    if not fragment:
        return
    start = text.find(fragment)
    while start >= 0:
        if not (_INSIDE.match(text, start) or _INSIDE.match(text, start + len(fragment))):
            yield start
        start = text.find(fragment, start + 1)
