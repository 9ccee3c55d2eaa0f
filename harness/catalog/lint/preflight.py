"""Checks of a workload that cost too much to repeat when nothing changed. They run before anything starts."""

from collections.abc import Iterator, Sequence

from harness.catalog.documents.validation import problem_at
from harness.catalog.lint.review import problems_as_written, problems_of_task
from harness.catalog.tasks.variables import missing_variables
from harness.catalog.workload import Workload
from harness.config import Config
from harness.errors import InputError


def problems_before_executing(workload: Workload, task_env: Sequence[str], config: Config) -> Iterator[str]:
    """What would stop the task from running, and be blamed on the server."""
    if workload.task_folder:
        yield from problems_of_task(workload) or missing_variables(workload.task_folder, task_env, config)


def problems_before_scoring(workload: Workload, config: Config) -> Iterator[str]:
    yield from problems_as_written(workload)
    if workload.judge_blocks and not config.judge_model:
        problem = "only a judge can check `expected_answer`, and the verdict rests on it."
        advice = "Set POWERCONTEXT_E2E_JUDGE_MODEL, or expect a fragment."
        yield problem_at(workload.document, ("sessions",), f"{problem} {advice}")


def refuse_problems(problems: list[str]) -> None:
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
