"""The stages of a target: manifest → replay.json → (judgements.json →) eval-report.json → report.md.

Each artifact is stamped with the digests of its inputs and code, and is fresh while it is undamaged and they match.
"""

from pathlib import Path

from harness.evidence.files import EVALUATION, JUDGEMENTS, REPLAY, REPORT, Stamp
from harness.extensions import checks_digest
from harness.graph.code import roots
from harness.graph.inputs import why_not_reusable
from harness.graph.rules import Inputs, Stage
from harness.graph.targets import AnyTarget, Target
from harness.plumbing.digests import digest_of


def _judge_inputs(target: AnyTarget) -> Inputs:
    judge = target.judge
    return {"judge": judge.model if judge else "none", "judge settings": judge.settings if judge else "none"}


def _answers_digest(target: AnyTarget) -> str:
    return digest_of({step.id: step.expected_answer for step in target.workload.steps})


def _judge_failed(_: AnyTarget, stamp: Stamp) -> str | None:
    return "the judge failed last time" if stamp.notes["failed"] else None


def _manifest(target: AnyTarget, *inputs: str) -> dict[Path, tuple[str, ...]]:
    return {target.workload.path: inputs}


EXECUTE = Stage[Target](
    "execute",
    REPLAY,
    inputs=lambda target: target.inputs,
    code=lambda target: {"collector": roots.execute(target.database)},
    sources=lambda target: _manifest(target, "execution", "capture", "probes", "task"),
    objection=lambda target, stamp: why_not_reusable(stamp, target.workload),
)
JUDGE = Stage[AnyTarget](
    "judge",
    JUDGEMENTS,
    inputs=lambda target: {"answers": _answers_digest(target), **_judge_inputs(target)},
    code=lambda _: {"judging": roots.JUDGE},
    needs={"replay": EXECUTE},
    sources=lambda target: _manifest(target, "answers"),
    objection=_judge_failed,
)
EVALUATE = Stage[AnyTarget](
    "evaluate",
    EVALUATION,
    inputs=lambda target: (
        {"expectations": target.workload.expectations_digest, "judgements": "none", "checks": checks_digest()}
        | _judge_inputs(target)
    ),
    code=lambda _: {"evaluator": roots.EVALUATE},
    needs={"replay": EXECUTE, "judgements": JUDGE},
    sources=lambda target: _manifest(target, "expectations"),
)
RENDER = Stage[AnyTarget](
    "render",
    REPORT,
    code=lambda _: {"templates": roots.RENDER},
    needs={"evaluation": EVALUATE},
)

STAGES = (EXECUTE, JUDGE, EVALUATE, RENDER)
