"""`cache`: what is kept between commands, such as runtimes and database templates."""

from harness.config import Config
from harness.plumbing.cache import Announce, Entry, entries


def list_cache(config: Config) -> dict[Entry, int]:
    """Each entry, with its size in bytes."""
    return {entry: entry.size() for entry in entries(config)}


def prune_cache(days: float, config: Config, announce: Announce) -> dict[Entry, int]:
    """Removes the entries that have not been used for so long, and returns them with their sizes."""
    old = {entry: entry.size() for entry in entries(config) if entry.days_unused >= days}
    for entry in list(old):
        if not entry.remove(announce):
            del old[entry]
            announce(f"Kept {entry.what}, which a running command is using.")
    return old
