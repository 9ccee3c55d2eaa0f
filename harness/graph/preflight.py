"""Checks of a workload that cost too much to repeat when nothing changed. They run before anything starts."""

from collections.abc import Iterator, Sequence

from harness.catalog.scenario import Scenario
from harness.catalog.task_variables import check_variables
from harness.catalog.validation import problem_at
from harness.catalog.workload import Workload, probes_of, sessions_of
from harness.catalog.yaml_text import Location
from harness.errors import InputError
from harness.evaluation.matching import contains
from harness.graph.freshness import Plan, Stage
from harness.settings import judge_model


def check_workloads(stale: Sequence[Plan]) -> None:
    workloads = {each.target.workload.id: each.target.workload for each in stale}
    executing = {each.target.workload.id for each in stale if each.first_stage is Stage.EXECUTE}
    for workload in workloads.values():
        check_expectations(workload)
    for workload in workloads.values():
        if workload.id in executing:
            workload.check_checksum()
            _check_judge(workload)
            if workload.task_folder:
                check_variables(workload.task_folder, stale[0].target.conditions.task_env)
        workload.check_recall_step()


def _check_judge(workload: Workload) -> None:
    if isinstance(workload.spec, Scenario) and workload.spec.evaluation.judge == "blocking" and not judge_model():
        raise workload.refuse(("evaluation", "judge"), "is blocking, so set POWERCONTEXT_E2E_JUDGE_MODEL.")


def check_expectations(workload: Workload) -> None:
    """Refuses what no server could satisfy, which would otherwise be blamed on the server."""
    if problems := list(contradictions(workload)):
        raise InputError("\n".join(problems))


def contradictions(workload: Workload) -> Iterator[str]:
    lists: list[tuple[Location, tuple[str, ...], tuple[str, ...]]] = [
        (("evaluation", "probes", number, "forbidden_context"), probe.fragments, probe.forbidden_context)
        for number, probe in enumerate(probes_of(workload.spec))
    ]
    for number, session in enumerate(sessions_of(workload.spec)):
        lists.append((("sessions", number, "forbidden_context"), session.expected_context, session.forbidden_context))
        lists.append((("sessions", number, "forbidden_memory"), session.expected_memory, session.forbidden_memory))
        lists.append((("sessions", number, "forbidden_output"), session.expected_output, session.forbidden_output))
    for location, expected, forbidden in lists:
        for wanted, banned in ((one, other) for one in expected for other in forbidden if contains(one, other)):
            problem = f"'{banned}' is part of the expected '{wanted}'. Change one of them."
            yield problem_at(workload.document, location, problem)
