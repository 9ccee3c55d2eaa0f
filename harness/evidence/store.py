"""Puts a new replay into a target's folder without ever losing the last complete one."""

import re
import secrets
import shutil
import time
from pathlib import Path
from typing import Any

from harness.evidence.files import HARBOR_JOBS, HISTORY, REPLAY, Stamp, read_stamp, write_atomically, write_json
from harness.evidence.redaction import Redactor
from harness.evidence.replay import Replay

# Counted apart, so that no run of failures can push out a complete replay.
KEPT = {"complete": 3, "failed": 2, "unverified": 3}
_OUR_JOB = re.compile(r"\.?\d{8}T\d+-[0-9a-f]+(\.partial)?")  # another tool's job folders are not ours to remove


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
    shutil.copytree(job, partial)
    partial.rename(partial.with_name(job.name))


def keep_earlier_replay(folder: Path) -> None:
    earlier = folder / REPLAY
    if not earlier.exists():
        return
    stamp = read_stamp(earlier)
    if isinstance(stamp, Stamp):
        name = f"{stamp.notes['run_id']}.{'failed' if stamp.notes['failure'] else 'complete'}.json"
    else:  # damaged, or from another tool: someone may still want it
        name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{secrets.token_hex(3)}.unverified.json"
    write_atomically(folder / HISTORY / name, earlier.read_bytes())


def _prune(folder: Path, current_run: str) -> None:
    runs = {current_run}
    for kind, count in KEPT.items():
        newest_first = sorted((folder / HISTORY).glob(f"*.{kind}.json"), reverse=True)  # a run ID starts with its time
        runs.update(path.name.removesuffix(f".{kind}.json") for path in newest_first[:count])
        for path in newest_first[count:]:
            path.unlink()
    for job in (folder / HARBOR_JOBS).glob("*"):
        if job.name not in runs and _OUR_JOB.fullmatch(job.name):
            shutil.rmtree(job)
