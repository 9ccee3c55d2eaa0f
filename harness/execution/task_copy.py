"""The Harbor task that a run executes: a private copy, which no edit during the run can reach."""

import shutil
from pathlib import Path

from harness.catalog.scenario import Scenario
from harness.catalog.workload import Workload
from harness.digests import tree_digest
from harness.errors import SetupError


def copy_task(workload: Workload, into: Path) -> Path:
    if isinstance(workload.spec, Scenario):
        return _write_scenario(workload.spec, into / workload.id)
    assert workload.task_folder
    digest = workload.task_digest  # first, as it downloads a registry task that is not yet here
    copy = shutil.copytree(workload.task_folder, into / workload.task_folder.name)
    if tree_digest(copy) != digest:
        raise SetupError(f"{workload.task_folder} was edited after this command began. Run it again.")
    return copy


def _write_scenario(scenario: Scenario, task: Path) -> Path:
    """Writes the sessions' inputs and nothing else, so no expectation can reach the agent."""
    (task / "environment").mkdir(parents=True)
    (task / "environment/Dockerfile").write_text("FROM python:3.12-slim\nWORKDIR /workspace\n")
    config = f"[agent]\ntimeout_sec = {scenario.session_timeout_seconds}\n"
    for session in scenario.sessions:
        config += f'\n[[steps]]\nname = "{session.id}"\n'
        (task / "steps" / session.id).mkdir(parents=True)
        (task / "steps" / session.id / "instruction.md").write_text(session.input, encoding="utf-8")
    (task / "task.toml").write_text(config, encoding="utf-8")
    return task
