"""Folders that are built once and kept in the user's cache."""

import fcntl
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from harness.config import Config
from harness.plumbing.locks import exclusive

type Announce = Callable[[str], None]

READY = ".ready"

_markers_held: dict[Path, IO[bytes]] = {}


def cached(config: Config, kind: str, key: str, what: str, build: Callable[[Path], None], announce: Announce) -> Path:
    """Builds in place, because virtual environments cannot move. A folder without its marker was cut short."""
    folder = config.cache_folder / kind / key
    if is_ready(folder):
        return folder
    with exclusive(folder, lambda: announce(f"Waiting for another run that is building {what}")):
        if not is_ready(folder):
            announce(f"Building {what} (later runs reuse it)")
            for leftover in folder.iterdir():
                shutil.rmtree(leftover) if leftover.is_dir() and not leftover.is_symlink() else leftover.unlink()
            build(folder)
            mark_ready(folder, what)
    return folder


def mark_ready(folder: Path, what: str) -> None:
    """Lists a finished folder in the cache, as in use by this process. The caller holds the folder's lock."""
    (folder / READY).write_text(what)
    is_ready(folder)


def is_ready(folder: Path) -> bool:
    """Also notes that the folder was used just now, and keeps it from being pruned until this process ends."""
    try:
        marker = (folder / READY).open("rb")
    except FileNotFoundError:
        return False
    fcntl.flock(marker, fcntl.LOCK_SH)
    if earlier := _markers_held.get(folder):
        earlier.close()
    _markers_held[folder] = marker
    with suppress(OSError):
        os.utime(folder / READY)
    return (folder / READY).exists()  # it may have been pruned while we waited


@dataclass(frozen=True)
class Entry:
    folder: Path
    what: str
    days_unused: float

    def size(self) -> int:
        return sum((folder / name).lstat().st_blocks * 512 for folder, _, names in self.folder.walk() for name in names)

    def remove(self, announce: Announce) -> bool:
        """Returns False, and removes nothing, if a running command uses it."""
        waiting = f"Waiting for the run that is building {self.folder.name}"
        with exclusive(self.folder, lambda: announce(waiting)), (self.folder / READY).open("ab") as marker:
            try:
                fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            (self.folder / READY).unlink()
            shutil.rmtree(self.folder)
            return True


def entries(config: Config) -> list[Entry]:
    """Only folders that `cached` made, so that a cache folder shared with other files is safe to prune."""
    return [
        Entry(marker.parent, marker.read_text(), (time.time() - marker.stat().st_mtime) / 86400)
        for marker in sorted(config.cache_folder.glob(f"*/*/{READY}"))
        if marker.is_file() and not marker.parent.is_symlink() and marker.stat().st_size
    ]
