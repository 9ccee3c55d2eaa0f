"""Folders that are built once and kept in the user's cache."""

import shutil
from collections.abc import Callable
from pathlib import Path

from harness.locks import exclusive
from harness.settings import cache_folder

type Announce = Callable[[str], None]

READY = ".ready"


def cached(kind: str, key: str, what: str, build: Callable[[Path], None], announce: Announce) -> Path:
    """Builds in place, because virtual environments cannot move. A folder without its marker was cut short."""
    folder = cache_folder() / kind / key
    if (folder / READY).exists():
        return folder
    with exclusive(folder, lambda: announce(f"Waiting for another run that is building {what}")):
        if not (folder / READY).exists():
            announce(f"Building {what} (later runs reuse it)")
            for leftover in folder.iterdir():
                shutil.rmtree(leftover) if leftover.is_dir() and not leftover.is_symlink() else leftover.unlink()
            build(folder)
            (folder / READY).write_text(what)
    return folder
