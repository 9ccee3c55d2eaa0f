"""Reads a replay that this harness, or PowerContext's own, wrote."""

from dataclasses import dataclass
from pathlib import Path

from harness.evidence.documents import Format
from harness.evidence.files import MAX_ARTIFACT_BYTES, Stamp
from harness.evidence.replay import REPLAY_SCHEMA, Replay

_FORMAT = Format(
    "replay",
    REPLAY_SCHEMA,
    Replay,
    MAX_ARTIFACT_BYTES,
    how_to_remake="Run acceptance to collect it again",
    or_if_edited=', or remove its "stamp" to score it as it now stands',
)


@dataclass(frozen=True)
class StoredReplay:
    replay: Replay
    stamp: Stamp | None
    """PowerContext's own harness writes none."""


def read_replay(path: Path) -> StoredReplay:
    return StoredReplay(*_FORMAT.read(path))
