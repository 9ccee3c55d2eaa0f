"""Decides what is stale, from the artifacts alone.

Each artifact is stamped with the digests of what it was made from, and is fresh while undamaged and they match:

    replay.json        the task, execution, capture settings and probe queries; the build, its settings, the database,
                       adapter, sandbox and model; the collector's code
    eval-report.json   the replay, the expectations, the judge, the evaluator's code
    report.md          the evaluation, the templates
"""

from dataclasses import dataclass
from enum import IntEnum

from harness.catalog.manifest import OutcomeEvaluation
from harness.catalog.scenario import Scenario
from harness.catalog.workload import Spec
from harness.digests import code_digest
from harness.evidence.files import EVALUATION, REPLAY, REPORT, Stamp, Unusable, read_stamp
from harness.graph.targets import Target
from harness.settings import judge_model

WHAT_CHANGED = {
    "task": "the task",
    "execution": "the execution settings",
    "capture": "the capture settings",
    "probes": "a probe's query",
    "arm": "the arm",
    "server": "the kind of server",
    "build": "the PowerContext build",
    "settings": "PowerContext's settings",
    "database": "the database",
    "adapter": "the adapter",
    "sandbox": "the sandbox",
    "model": "the model",
    "collector": "the collector's code",
    "replay": "the replay",
    "expectations": "the expectations",
    "judge": "the judge",
    "evaluator": "the evaluator's code",
    "evaluation": "the evaluation",
    "templates": "the report templates",
}


class Stage(IntEnum):
    EXECUTE = 0
    EVALUATE = 1
    RENDER = 2
    DONE = 3


@dataclass(frozen=True)
class Plan:
    target: Target
    first_stage: Stage
    """This stage and every later one must run."""
    reason: str
    evaluation: Stamp | None = None
    """The stamp of its evaluation, when that is fresh."""


def plan(target: Target, *, force: bool = False) -> Plan:
    spec = target.workload.spec
    if force:
        return Plan(target, Stage.EXECUTE, "--force was given")
    if target.conditions.external_url:
        return Plan(target, Stage.EXECUTE, "an external server's build cannot be verified")
    replay = _fresh(target, REPLAY, target.inputs)
    if isinstance(replay, str):
        return Plan(target, Stage.EXECUTE, replay)
    # An arm that ran out of time has its result. Trying it again until it finishes would flatter that arm.
    is_a_result = _expects_failure(spec) or replay.notes.get("timed_out")
    if replay.notes["failure"] not in (None, "step" if is_a_result else None):
        return Plan(target, Stage.EXECUTE, "the last run ended in an error")
    evaluation = _fresh(
        target, EVALUATION, evaluation_inputs(replay.seal, target.workload.expectations_digest, judge_for(spec))
    )
    if isinstance(evaluation, str):
        return Plan(target, Stage.EVALUATE, evaluation)
    report = _fresh(target, REPORT, report_inputs(evaluation.seal))
    if isinstance(report, str):
        return Plan(target, Stage.RENDER, report, evaluation)
    return Plan(target, Stage.DONE, "nothing changed", evaluation)


def evaluation_inputs(replay: str, expectations: str, judge: str | None) -> dict[str, str]:
    evaluator = code_digest("evaluation", "evidence", "catalog/scenario.py")
    return {"replay": replay, "expectations": expectations, "judge": judge or "none", "evaluator": evaluator}


def report_inputs(evaluation: str) -> dict[str, str]:
    return {"evaluation": evaluation, "templates": code_digest("report")}


def judge_for(spec: Spec) -> str | None:
    has_answers = isinstance(spec, Scenario) and any(session.expected_answer for session in spec.sessions)
    return judge_model() if has_answers else None


def changes(recorded: dict[str, str], current: dict[str, str]) -> str | None:
    changed = [WHAT_CHANGED[name] for name, digest in current.items() if recorded.get(name) != digest]
    return f"{' and '.join(changed)} changed" if changed else None


def _fresh(target: Target, name: str, inputs: dict[str, str]) -> Stamp | str:
    """The artifact's stamp, or the reason why it is stale."""
    stamp = read_stamp(target.folder / name)
    return f"{name} is {stamp.value}" if isinstance(stamp, Unusable) else changes(stamp.inputs, inputs) or stamp


def _expects_failure(spec: Spec) -> bool:
    return isinstance(spec.evaluation, OutcomeEvaluation) and spec.evaluation.expected_execution.collect_all == "failed"
