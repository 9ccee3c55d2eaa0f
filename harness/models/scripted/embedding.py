"""Scripted embeddings. The cosine of two texts is the meanings that they share, over the root of their counts' product.

That is exact when either text has only words from the table of synonyms, since those have a dimension each. Any other
meaning is spread over many dimensions, so that two which meet in one of them move a cosine very little.
"""

import hashlib
import math
import re

from harness.models.scripted.words import TABLE_MEANINGS, meanings

DIMENSIONS = 1024
_BAND = 32
_BANDS = (DIMENSIONS - len(TABLE_MEANINGS)) // _BAND
_KIND_LINE = re.compile(r"\A[a-z_-]+\n(?=.)")  # PowerContext embeds a Memory's kind above its text


def embed(text: str) -> list[float]:
    text = _KIND_LINE.sub("", text)
    meant = meanings(text) or {text}  # a vector of zeros has no direction
    others = meant.difference(TABLE_MEANINGS)
    vector = [float(meaning in meant) for meaning in TABLE_MEANINGS] + _spread(others)
    return [value / math.sqrt(len(meant)) for value in vector]


def _spread(meant: set[str]) -> list[float]:
    """A vector as long as if each meaning had a dimension of its own. Its hash gives each one place in every band."""
    sums = [0] * (DIMENSIONS - len(TABLE_MEANINGS))
    for meaning in meant:
        for band, byte in enumerate(hashlib.shake_128(meaning.encode()).digest(_BANDS)):
            sums[band * _BAND + byte % _BAND] += 1 if byte < 128 else -1
    scale = math.sqrt(len(meant)) / (math.hypot(*sums) or 1)
    return [value * scale for value in sums]
