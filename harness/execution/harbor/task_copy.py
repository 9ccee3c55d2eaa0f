"""The Harbor task that a run executes: a private copy, which no edit during the run can reach."""

from collections.abc import Mapping
from pathlib import Path

from harness.catalog.strays import is_stray
from harness.catalog.tasks.harbor_task import copy_files, saved_checksum, task_files, write_files
from harness.catalog.tasks.pinned import PinnedTask
from harness.catalog.tasks.text import rewritten_files
from harness.catalog.workload import Workload
from harness.errors import SetupError
from harness.plumbing.digests import tree_digest, walk


def write_task(workload: Workload, inputs: Mapping[str, str], into: Path) -> Path:
    """A task of these sessions. It holds only their inputs, so no expectation can reach the agent."""
    write_files(into / workload.id, task_files(inputs, workload.step_seconds))
    return into / workload.id


def copy_task(task: PinnedTask, into: Path) -> Path:
    digest = task.digest  # first, as it downloads a registry task that is not yet here
    source, copy = task.folder, into / task.folder.name
    copy_files(source, copy, _nothing if keeps_strays(task) else is_stray)
    if tree_digest(copy, is_stray) != digest:
        raise SetupError(f"{source} was edited after this command began. Run it again.")
    write_files(copy, rewritten_files(copy))
    return copy


def keeps_strays(task: PinnedTask) -> bool:
    """What looks like an editor's leftover belongs to the task if its author pinned it."""
    has_strays = any(is_stray(entry.name) for _, entry in walk(task.folder, _nothing))
    return has_strays and saved_checksum(task.folder) == task.dataset.checksum


def _nothing(_name: str) -> bool:
    return False
