"""What the scripted models understand of a text: the meanings of its words."""

import unicodedata

import regex

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+|\p{Extended_Pictographic}", regex.VERSION1)
_POSSESSIVE = regex.compile(r"['\u2019]s\b")
_PLURAL = regex.compile(r"(?<=[a-z]{2}[^su\d])s$")
_TENSE = regex.compile(r"(?<=[a-z]{3})(ing|ed)$")
_SPELLING = regex.compile(r"(?<=[a-z]{2}([a-z]))(\1e?|ie|[eiy])$")  # what an ending adds or takes away
_SMALL_WORDS = frozenset(
    """a an the this that these those and or but of to in on at by for from with as is are was were be been do does did
    has have had i me my we our you your he his she her it its they their what which who when where why how""".split()
)
_SYNONYMS = """
    car automobile vehicle
    doctor physician
    buy purchase bought
    big large huge
    small little tiny
    fast quick rapid
    begin start
    house home
    cat kitten feline
    dog puppy canine
    film movie
    holiday vacation
    lawyer attorney
    sofa couch
    shop store
    bug defect
"""


def _stem(word: str) -> str:
    return _SPELLING.sub("", _TENSE.sub("", _PLURAL.sub("", word)))


_GROUPS = [[_stem(word) for word in line.split()] for line in _SYNONYMS.strip().splitlines()]
_MEANING_OF_STEM = {stem: group[0] for group in _GROUPS for stem in group}
TABLE_MEANINGS = [group[0] for group in _GROUPS]


def words(text: str) -> list[str]:
    """The words in lower case, in order. Each Chinese character and each emoji is one."""
    return _WORD.findall(_POSSESSIVE.sub("", unicodedata.normalize("NFC", text).casefold()))


def meanings(text: str) -> set[str]:
    """One for all forms and synonyms of a word, and none for small words such as `the`."""
    stems = (_stem(word) for word in words(text) if word not in _SMALL_WORDS)
    return {_MEANING_OF_STEM.get(stem, stem) for stem in stems}
