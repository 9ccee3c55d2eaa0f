"""Puts a new replay into a target's folder without ever losing the last complete one."""

import os
import re
import secrets
import shutil
import time
from pathlib import Path
from typing import Any

from harness.evidence.files import HARBOR_JOBS, HISTORY, REPLAY, record_digests, write_artifact, write_json
from harness.evidence.ownership import RECORD, is_ours, recorded_digests, refuse_users_files
from harness.evidence.redaction import Redactor
from harness.evidence.replay import Replay
from harness.evidence.stamps import Stamp, read_stamp
from harness.plumbing.digests import file_sha256

# Counted apart, so that no run of failures can push out a complete replay.
KEPT = {"complete": 3, "failed": 2}
_OTHER_HISTORY = re.compile(r"\d{8}T\d+(-[0-9a-f]+\.unverified)?\.json")  # Dream's bundles, and what was cut short
_PARTIAL_JOB = re.compile(r"\.\d{8}T\d+-[0-9a-f]+\.partial")


def store_replay(
    folder: Path, replay: Replay, inputs: dict[str, str], notes: dict[str, Any], redactor: Redactor
) -> Stamp:
    keep_earlier_replay(folder)
    notes = {**notes, "run_id": replay.run_id, "failure": replay.failure}
    stamp = write_json(folder / REPLAY, redactor.json(replay.model_dump(mode="json")), inputs, notes)
    _prune(folder, replay.run_id)
    return stamp


def store_job(folder: Path, job: Path) -> None:
    """Copies Harbor's job folder, which the collector has redacted. It appears whole or not at all."""
    partial = folder / HARBOR_JOBS / f".{job.name}.partial"
    shutil.copytree(job, partial, ignore=shutil.ignore_patterns(RECORD))
    record_digests(partial, _digests(partial, job.name))
    partial.rename(partial.with_name(job.name))


def keep_earlier_replay(folder: Path) -> None:
    earlier = folder / REPLAY
    refuse_users_files([earlier])
    if not earlier.exists():
        return None
    if isinstance(stamp := read_stamp(earlier), Stamp):
        kept = folder / HISTORY / f"{stamp.notes['run_id']}.{'failed' if stamp.notes['failure'] else 'complete'}.json"
        if not os.path.lexists(kept) or is_ours(kept):
            return write_artifact(kept, earlier.read_bytes())
    return keep_unverified(earlier)


def keep_unverified(path: Path) -> None:
    """Copies a file that no seal vouches for to the history, where it stays for good."""
    name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{secrets.token_hex(3)}.unverified{path.suffix}"
    write_artifact(path.parent / HISTORY / name, path.read_bytes())


def earlier_runs(folder: Path) -> list[Path]:
    """The files in the history and Harbor's job folders, as far as they are as the harness left them."""
    history = [path for kind in KEPT for path in (folder / HISTORY).glob(f"*.{kind}.json") if _is_as_kept(path, kind)]
    history += [path for path in (folder / HISTORY).glob("*") if _OTHER_HISTORY.fullmatch(path.name) and is_ours(path)]
    return [*history, *filter(_is_our_job, (folder / HARBOR_JOBS).glob("*"))]


def _prune(folder: Path, current_run: str) -> None:
    runs = {current_run}
    for kind, count in KEPT.items():
        ours = (path for path in (folder / HISTORY).glob(f"*.{kind}.json") if _is_as_kept(path, kind))
        newest_first = sorted(ours, reverse=True)  # a run ID starts with its time
        runs.update(path.name.removesuffix(f".{kind}.json") for path in newest_first[:count])
        for path in newest_first[count:]:
            path.unlink()
    for job in (folder / HARBOR_JOBS).glob("*"):
        if job.name not in runs and _is_our_job(job):
            shutil.rmtree(job)


def _is_as_kept(path: Path, kind: str) -> bool:
    """A replay that the user edited, or saved under a name of their own, is theirs."""
    stamp = read_stamp(path)
    return isinstance(stamp, Stamp) and path.name == f"{stamp.notes.get('run_id')}.{kind}.json" and is_ours(path)


def _is_our_job(job: Path) -> bool:
    if job.is_symlink() or not job.is_dir():
        return False
    if _PARTIAL_JOB.fullmatch(job.name):
        return True
    recorded = recorded_digests(job)
    return bool(recorded) and _digests(job, job.name).items() <= recorded.items()


def _digests(job: Path, name: str) -> dict[str, str]:
    """Of every file in a job. Its name is among them, as a copy that the user made is theirs."""
    files = (folder / each for folder, _, names in job.walk() for each in names if each != RECORD)
    return {".": name} | {
        str(path.relative_to(job)): file_sha256(path) if path.is_file() else "special" for path in files
    }
