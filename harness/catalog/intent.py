"""What a workload sets out to check, as far as its file tells."""

from harness.catalog.fields import MemoryEvaluation
from harness.catalog.scenario import PLUGIN_COMMAND, Scenario, Session
from harness.catalog.workload import Spec, memory_evaluation, sessions_of

NOTHING_CHECKED = "stores nothing and expects nothing, so it checks nothing. Add an expectation or a probe."


def is_remember_command(step_input: str) -> bool:
    return step_input.split(maxsplit=1)[:1] == [f"{PLUGIN_COMMAND}remember"]


def asks_something(session: Session) -> bool:
    """Whether the session has an expectation of the context or the output."""
    context, output = (
        session.expected_context or session.forbidden_context,
        session.expected_output or session.forbidden_output,
    )
    return bool(context or output or session.expected_answer)


def has_expectations(spec: Spec) -> bool:
    """Whether the workload expects anything that can be checked without a judge."""
    wants = memory_evaluation(spec) or MemoryEvaluation()
    limits = wants.thresholds.model_dump(exclude={"probe_coverage"}).values()
    budget = wants.budget and wants.budget.model_dump(exclude_none=True)
    return bool(wants.probes or wants.expected_memory or wants.require_checkpoint or any(limits) or budget) or any(
        (each.expected_memory or each.expected_context or each.expected_output)
        or (each.forbidden_memory or each.forbidden_context or each.forbidden_output)
        for each in sessions_of(spec)
    )


def judge_blocks(spec: Spec) -> bool:
    """Whether the judge decides: where the scenario says so, and where it expects nothing but answers."""
    if not (isinstance(spec, Scenario) and any(session.expected_answer for session in spec.sessions)):
        return False
    return spec.evaluation.judge == "blocking" or not has_expectations(spec)


def cannot_check_anything(spec: Spec) -> bool:
    """Whether the scenario only reads, and expects nothing. A shell or a model may write, which only a run shows."""
    only_reads = isinstance(spec, Scenario) and all(
        each.input.lstrip().startswith(PLUGIN_COMMAND) and not (is_remember_command(each.input) or each.before)
        for each in spec.sessions
    )
    return only_reads and not (has_expectations(spec) or judge_blocks(spec))
