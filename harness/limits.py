"""Reads a file that a user named, unless it is past its limit."""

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
