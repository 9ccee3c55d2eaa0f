"""Content digests. They never depend on timestamps, the umask or where a folder lies."""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_SORTED_JSON = json.JSONEncoder(sort_keys=True)

type Entries = Iterable[tuple[str, os.DirEntry[str]]]
type Ignore = Callable[[str], bool]
"""Says whether to leave out a file or folder of this name."""


def digest_of(value: object) -> str:
    return hashlib.sha256(_SORTED_JSON.encode(value).encode()).hexdigest()[:20]


def file_sha256(path: Path | str) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - pathlib costs more than the hash of a small file
        return hashlib.sha256(file.read()).hexdigest()


def is_bytecode(name: str) -> bool:
    return name == "__pycache__"


def tree_digest(root: Path, ignore: Ignore = lambda name: False) -> str:
    return contents_digest(walk(root, ignore))


def contents_digest(entries: Entries) -> str:
    """The digest of each file's path and contents."""
    return digest_of(sorted((path, file_sha256(entry.path)) for path, entry in entries if entry.is_file()))


def layout_digest(entries: Entries) -> str:
    """The digest of what the contents do not show: executable files, empty folders and links that lead nowhere."""
    return digest_of(sorted((path, _kind(entry)) for path, entry in entries))


def walk(folder: Path | str, ignore: Ignore, prefix: str = "") -> Entries:
    """Everything under a folder, by its path there. A link stands for what it leads to, as it does in a copy."""
    for entry in os.scandir(folder):
        if not ignore(entry.name):
            yield prefix + entry.name, entry
            if entry.is_dir():
                yield from walk(entry.path, ignore, f"{prefix}{entry.name}/")


def _kind(entry: os.DirEntry[str]) -> str:
    if entry.is_file():
        return "program" if entry.stat().st_mode & stat.S_IXUSR else "file"  # the one bit that git keeps
    return "folder" if entry.is_dir() else "other"
