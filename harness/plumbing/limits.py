"""Reads a file that a user named, unless it is past its limit."""

import codecs
import os
from pathlib import Path

from harness.errors import InputError


def read_within(path: Path, limit: int, what: str) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size or limit  # a pipe has none
            if size > limit or len(content := file.read(size + 1)) > limit:
                raise InputError(f"{path}: larger than the limit of {limit // 2**20} MB for {what}.")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    return content


def encoding_of(content: bytes) -> str:
    """UTF-16 where a byte order mark says so, else UTF-8. Decoding drops the mark."""
    return "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
