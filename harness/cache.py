"""Folders that are built once and kept in the user's cache."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.locks import exclusive
from harness.settings import cache_folder

type Announce = Callable[[str], None]

READY = ".ready"


def cached(kind: str, key: str, what: str, build: Callable[[Path], None], announce: Announce) -> Path:
    """Builds in place, because virtual environments cannot move. A folder without its marker was cut short."""
    folder = cache_folder() / kind / key
    if is_ready(folder):
        return folder
    with exclusive(folder, lambda: announce(f"Waiting for another run that is building {what}")):
        if not (folder / READY).exists():
            announce(f"Building {what} (later runs reuse it)")
            for leftover in folder.iterdir():
                shutil.rmtree(leftover) if leftover.is_dir() and not leftover.is_symlink() else leftover.unlink()
            build(folder)
            (folder / READY).write_text(what)
    return folder


def is_ready(folder: Path) -> bool:
    """Also notes that the folder was used just now, which keeps it from being pruned."""
    with suppress(OSError):
        os.utime(folder / READY)
    return (folder / READY).exists()


@dataclass(frozen=True)
class Entry:
    folder: Path
    what: str
    days_unused: float

    def size(self) -> int:
        return sum((folder / name).lstat().st_blocks * 512 for folder, _, names in self.folder.walk() for name in names)

    def remove(self, announce: Announce) -> None:
        with exclusive(self.folder, lambda: announce(f"Waiting for the run that is building {self.folder.name}")):
            (self.folder / READY).unlink(missing_ok=True)
            shutil.rmtree(self.folder)


def entries() -> list[Entry]:
    """Only folders that `cached` made, so that a cache folder shared with other files is safe to prune."""
    return [
        Entry(marker.parent, marker.read_text(), (time.time() - marker.stat().st_mtime) / 86400)
        for marker in sorted(cache_folder().glob(f"*/*/{READY}"))
    ]
