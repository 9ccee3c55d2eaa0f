"""Scores one arm of a paired run. The task's own verifier decides, once the arm is shown to be what it claims.

accepted   the scored reward is 1
rejected   it is less, the agent ran out of time, or the build broke in the on arm
error      the run broke; or, as an integration failure, the on arm never used PowerContext or the off arm did
"""

from collections.abc import Iterator

from harness.catalog.wording import quoted
from harness.catalog.workload import Workload
from harness.evaluation.checks.consistency import EvidenceConsistent
from harness.evaluation.evaluator import evaluate
from harness.evaluation.result import ENDING_LABEL, Ending, Evaluation, Value, Verdict
from harness.evidence.replay import Replay

_POWERCONTEXT_PATHS = ("/v1/", "/health/", "/mcp")
_VERDICTS: dict[Ending, Verdict] = {
    "passed": "accepted",
    "failed": "rejected",
    "integration failure": "error",
    "error": "error",
}


def timed_out(replay: Replay) -> bool:
    return replay.failure == "step" and replay.harbor.exception_type == "AgentTimeoutError"


def evaluate_arm(replay: Replay, workload: Workload, *, rescored: bool) -> Evaluation:
    evidence = evaluate(replay, workload, rescored=rescored)
    scored_step = workload.recall_step
    misuse = _misuse(replay, scored_step)
    ending, headline = _ending(replay, evidence, scored_step, misuse)
    assertions = {
        "arm_is_as_declared": Value(value=not misuse, reason=misuse or f"PowerContext was {replay.arm}."),
        "task_passed": Value(value=ending == "passed", reason=headline),
    }
    case = evidence.case.model_copy(
        update={
            "assertions": evidence.case.assertions | assertions,
            "labels": evidence.case.labels | {ENDING_LABEL: Value(value=ending)},
        }
    )
    return evidence.model_copy(update={"verdict": _VERDICTS[ending], "headline": headline, "cases": (case,)})


def _ending(replay: Replay, evidence: Evaluation, scored_step: str | None, misuse: str | None) -> tuple[Ending, str]:
    if replay.failure == "build" and replay.arm == "on" and evidence.verdict == "rejected":
        return "failed", evidence.headline
    if timed_out(replay) and evidence.case.assertions[EvidenceConsistent.assertion].value:
        had_its_chance = any(step.id == scored_step and step.status != "skipped" for step in replay.steps)
        if not (misuse and (replay.arm == "off" or had_its_chance)):
            return "failed", f"The agent ran out of time. {evidence.headline}"
    elif evidence.verdict != "accepted":
        return "error", evidence.headline
    if misuse:
        return "integration failure", f"Integration failure: {misuse}"
    by_step = {step.id: step.rewards for step in replay.steps}
    rewards = by_step.get(scored_step) if scored_step else replay.harbor.rewards
    subject = f"step '{scored_step}'" if scored_step else "the task"
    if not rewards:
        return "error", f"The verifier gave {subject} no reward."
    reward = rewards.get("reward", min(rewards.values()))
    headline = f"With PowerContext {replay.arm}, the verifier gave {subject} a reward of {reward:g}."
    return "passed" if reward >= 1 else "failed", headline


def _misuse(replay: Replay, scored_step: str | None) -> str | None:
    """Whether the context held anything is PowerContext's doing, and is what the pair measures."""
    if replay.arm == "off":
        return next(_traces_of_powercontext(replay), None)
    calls = [each for each in replay.gateway or () if each.actor == "agent" and each.outcome == "passed"]
    steps = [step.id for step in replay.steps]
    earlier, scored = (steps[: steps.index(scored_step)], [scored_step]) if scored_step in steps else (steps, steps)
    if not any(call.operation == "capture" and call.step in earlier for call in calls):
        return f"The agent captured nothing{f" before step '{scored_step}'" if scored_step else ''}."
    if not any(call.operation == "prepare" and call.step in scored for call in calls):
        return f"The agent never asked for context{f" in step '{scored_step}'" if scored_step else ''}."
    return None


def _traces_of_powercontext(replay: Replay) -> Iterator[str]:
    """The off arm's gateway passes nothing, so a request that it refused counts as well."""
    yield from (f"The agent had the plugin in step '{step.id}'." for step in replay.steps if step.plugin_loaded)
    if replay.capture_records:
        yield "The plugin wrote its log."
    for request in replay.gateway or ():
        if request.actor == "agent" and request.path.startswith(_POWERCONTEXT_PATHS):
            yield f"The agent called PowerContext, at {request.path}."
    yield from (f"Memory holds {quoted(entry.text)}." for entry in replay.memory_after.entries)
