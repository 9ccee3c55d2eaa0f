"""Artifact files. Each is written whole or not at all, carries a stamp, and never takes the place of a user's file."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from harness.evidence.ownership import RECORD, is_ours, is_start_of, recorded_digests, refuse_users_files
from harness.evidence.stamps import MAX_ARTIFACT_BYTES as MAX_ARTIFACT_BYTES
from harness.evidence.stamps import Stamp as Stamp
from harness.evidence.stamps import Unusable as Unusable
from harness.evidence.stamps import fresh_stamp as fresh_stamp
from harness.evidence.stamps import read_stamp as read_stamp
from harness.evidence.stamps import stamped_json, stamped_page
from harness.evidence.stamps import take_stamp as take_stamp

REPLAY = "replay.json"
JUDGEMENTS = "judgements.json"
EVALUATION = "eval-report.json"
REPORT = "report.md"
BUNDLE = "bundle.json"
HARBOR_JOBS = "harbor-jobs"
HISTORY = "history"


def write_json(path: Path, document: dict[str, Any], inputs: dict[str, str], notes: dict[str, Any]) -> Stamp:
    content, stamp = stamped_json(document, inputs, notes)
    write_artifact(path, content)
    return stamp


def write_page(path: Path, page: str, inputs: dict[str, str]) -> Stamp:
    """Writes Markdown, HTML or XML."""
    content, stamp = stamped_page(page, inputs)
    write_artifact(path, content)
    return stamp


def write_unstamped(folder: Path, files: Mapping[str, bytes], known: Collection[str] = ()) -> None:
    """Writes files that have no room for a stamp, and records their digests beside them."""
    refuse_users_files([folder / RECORD, *_differing(folder, files)], known=known)
    for name, content in files.items():
        write_atomically(folder / name, content)
    record_digests(folder, {name: sha256(content).hexdigest() for name, content in files.items()})


def write_artifacts(folder: Path, files: Mapping[str, bytes], known: Collection[str] = ()) -> None:
    """Writes stamped files, or none of them if one of the user's is in the way."""
    refuse_users_files(_differing(folder, files), known=known)
    for name, content in files.items():
        write_atomically(folder / name, content)
        if is_ours(withdrawn := withdrawn_path(folder / name)):
            withdrawn.unlink()


def write_artifact(path: Path, content: bytes) -> None:
    write_artifacts(path.parent, {path.name: content})


def record_digests(folder: Path, digests: dict[str, str]) -> None:
    write_json(folder / RECORD, {"made_by": "powercontext-harness"}, recorded_digests(folder) | digests, {})


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces whatever is there, so an artifact goes through `write_artifact`.

    Writers hold the output folder's lock, so a fixed name is safe, and the next write clears a killed one's.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            file.write(content)
            if path.name == REPLAY:  # the one file that cannot be made again for free
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def withdraw(path: Path) -> None:
    """Takes a stale file of ours out of sight until its successor is written. Renaming works even on a full disk."""
    if not is_ours(path):
        return
    with suppress(FileNotFoundError):  # the workers of a rescore may race for the summary
        if os.path.lexists(withdrawn := withdrawn_path(path)) and not is_ours(withdrawn):
            path.unlink()
        else:
            path.replace(withdrawn)


def restore(path: Path) -> bool:
    """Puts a withdrawn file back in its empty place, and returns whether it did."""
    if can_restore := not os.path.lexists(path) and is_ours(withdrawn_path(path)):
        withdrawn_path(path).replace(path)
    return can_restore


def _differing(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    return [folder / name for name, content in files.items() if not is_start_of(folder / name, content)]


def partial_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.powercontext.partial")


def withdrawn_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.withdrawn")
