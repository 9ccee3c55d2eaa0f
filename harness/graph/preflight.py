"""Checks of a workload that cost too much to repeat when nothing changed. They run before anything starts."""

from collections.abc import Sequence

from harness.catalog.task_variables import check_variables
from harness.catalog.workload import Workload
from harness.errors import InputError
from harness.evaluation.intent import judge_blocks
from harness.graph.freshness import Plan, Stage
from harness.graph.validating import contradictions, problems_as_written, problems_of_task
from harness.settings import judge_model


def check_workloads(stale: Sequence[Plan]) -> None:
    """Refuses what cannot be run or judged, which would otherwise be blamed on the server."""
    workloads = {each.target.workload.id: each.target.workload for each in stale}
    executing = {each.target.workload.id: each.target for each in stale if each.first_stage is Stage.EXECUTE}
    # The tasks come first, since one from a registry is not here until it has been checked.
    problems = [problem for target in executing.values() for problem in problems_of_task(target.workload)]
    _refuse(problems + [problem for workload in workloads.values() for problem in problems_as_written(workload)])
    for each in stale:
        if each.first_stage < Stage.RENDER:
            _check_judge(each.target.workload)
    for target in executing.values():
        if target.workload.task_folder:
            check_variables(target.workload.task_folder, target.conditions.task_env)


def check_expectations(workload: Workload) -> None:
    """Refuses expectations that no evidence could satisfy."""
    _refuse(contradictions(workload))


def _check_judge(workload: Workload) -> None:
    if judge_blocks(workload.spec) and not judge_model():
        problem = "only a judge can check `expected_answer`, and the verdict rests on it."
        raise workload.refuse(("sessions",), f"{problem} Set POWERCONTEXT_E2E_JUDGE_MODEL, or expect a fragment.")


def _refuse(problems: list[str]) -> None:
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
