"""Checks of a workload that cost too much to repeat when nothing changed. They run before anything starts."""

from collections.abc import Iterator, Sequence

from harness.catalog.documents.validation import problem_at
from harness.catalog.lint.review import contradictions, problems_as_written, problems_of_task
from harness.catalog.tasks.variables import missing_variables
from harness.catalog.workload import Workload
from harness.errors import InputError
from harness.execution.run_secrets import refuse_collisions
from harness.graph.freshness import Plan, Stage


def check_workloads(stale: Sequence[Plan]) -> None:
    """Refuses what cannot be run or judged, which would otherwise be blamed on the server."""
    # Of a workload's targets, the one with the most to do stands for all.
    plans = {each.target.workload.id: each for each in sorted(stale, key=lambda each: each.first_stage, reverse=True)}
    _refuse([problem for plan in plans.values() for problem in _problems(plan)])
    for plan in plans.values():
        if plan.first_stage is Stage.EXECUTE and plan.target.workload.registry_dataset:  # its files are here only now
            refuse_collisions(plan.target.conditions.redactor, [plan.target.workload])


def check_expectations(workload: Workload) -> None:
    """Refuses expectations that no evidence could satisfy."""
    _refuse(contradictions(workload))


def _problems(plan: Plan) -> Iterator[str]:
    workload = plan.target.workload
    if plan.first_stage is Stage.EXECUTE and workload.task_folder:  # first, since it downloads a registry's task
        yield from problems_of_task(workload) or missing_variables(
            workload.task_folder, plan.target.conditions.task_env, plan.target.conditions.config
        )
    yield from problems_as_written(workload)
    if plan.first_stage < Stage.RENDER and workload.judge_blocks and not plan.target.conditions.config.judge_model:
        problem = "only a judge can check `expected_answer`, and the verdict rests on it."
        advice = "Set POWERCONTEXT_E2E_JUDGE_MODEL, or expect a fragment."
        yield problem_at(workload.document, ("sessions",), f"{problem} {advice}")


def _refuse(problems: list[str]) -> None:
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
