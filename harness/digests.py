"""Content digests. They never depend on timestamps, file modes or where a folder lies."""

import hashlib
import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def file_sha256(path: Path | str) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - pathlib costs more than the hash of a small file
        return hashlib.sha256(file.read()).hexdigest()


def tree_digest(root: Path, *, ignore: tuple[str, ...] = ()) -> str:
    return digest_of(sorted(_hashed_files(str(root), "", ignore)))


def _hashed_files(folder: str, prefix: str, ignore: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for entry in os.scandir(folder):
        if entry.name in ignore:
            continue
        if entry.is_dir():
            yield from _hashed_files(entry.path, f"{prefix}{entry.name}/", ignore)
        elif entry.is_file():
            yield prefix + entry.name, file_sha256(entry.path)


@cache
def code_digest(*parts: str) -> str:
    """The digest of the named parts of this package, as this process first saw them."""
    paths = [PACKAGE / part for part in parts]
    return digest_of(
        [file_sha256(path) if path.suffix else tree_digest(path, ignore=("__pycache__",)) for path in paths]
    )
