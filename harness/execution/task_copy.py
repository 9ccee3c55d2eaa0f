"""The Harbor task that a run executes: a private copy, which no edit during the run can reach."""

import shutil
from pathlib import Path

from harness.catalog.harbor_task import task_files, write_files
from harness.catalog.scenario import Scenario
from harness.catalog.workload import Workload
from harness.digests import tree_digest
from harness.errors import SetupError


def copy_task(workload: Workload, into: Path) -> Path:
    if isinstance(scenario := workload.spec, Scenario):
        inputs = {session.id: session.input for session in scenario.sessions}  # no expectation can reach the agent
        write_files(into / workload.id, task_files(inputs, scenario.session_timeout_seconds))
        return into / workload.id
    assert workload.task_folder
    digest = workload.task_digest  # first, as it downloads a registry task that is not yet here
    copy = shutil.copytree(workload.task_folder, into / workload.task_folder.name)
    if tree_digest(copy) != digest:
        raise SetupError(f"{workload.task_folder} was edited after this command began. Run it again.")
    return copy
