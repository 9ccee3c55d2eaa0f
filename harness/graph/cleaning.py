"""Finds and removes what the harness made in an output folder. Campaigns and Dream's experiments are no part of it."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from harness.analysis.outcome import Attempt
from harness.config import DATABASES
from harness.evidence.files import BUNDLE, REPLAY, partial_path, withdrawn_path
from harness.evidence.ownership import RECORD, is_ours
from harness.evidence.store import earlier_runs
from harness.graph.marks import MARKS
from harness.graph.stages import STAGES
from harness.graph.summary import SUMMARY_FILES
from harness.graph.targets import BASELINE, DREAM, PAIRED, RESCORED

_EVERY_NAME = {*(stage.artifact for stage in STAGES), BUNDLE, *SUMMARY_FILES, MARKS, RECORD}


def traces_of(artifact: Path) -> Iterator[Path]:
    """The artifact if it is ours, with its withdrawn and half-written copies, and a run's logs and history."""
    yield from filter(is_ours, (artifact, withdrawn_path(artifact)))
    yield from filter(Path.is_file, [partial_path(artifact)])
    if artifact.name in (REPLAY, BUNDLE):
        yield from earlier_runs(artifact.parent)


def everything_in(output: Path) -> list[Path]:
    """Also what belongs to no task: a baseline, later trials, and workloads that have left the catalog."""
    tops = [output, output / BASELINE, output / PAIRED, output / DREAM]
    targets = (each for top in tops for name in DATABASES for each in (top / name).glob("*/"))
    rescored = (folder for folder, _, _ in (output / RESCORED).walk())
    folders = [*tops, *filter(_is_a_targets_own, targets), *rescored]
    return [path for folder in folders for name in sorted(_EVERY_NAME) for path in traces_of(folder / name)]


def remove(paths: Iterable[Path], output: Path) -> None:
    """Also removes the folders inside `output` that this leaves empty."""
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in path.relative_to(output).parents[:-1]:
                (output / folder).rmdir()


def _is_a_targets_own(folder: Path) -> bool:
    """A copy that the user saved under another name is theirs, as is whatever a link leads to."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        workload = json.loads((folder / REPLAY).read_bytes())["task"]["id"]
        if folder.name != workload + Attempt.of_folder(folder.name).suffix:
            return False
    return not folder.is_symlink()
