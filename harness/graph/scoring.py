"""From a replay to its evaluation. Live runs, rescoring and comparing all come through here."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from harness.evaluation.arms import evaluate_arm
from harness.evaluation.evaluator import evaluate
from harness.evaluation.result import Evaluation
from harness.evidence.files import EVALUATION, JUDGEMENTS, Stamp, read_stamp, write_json
from harness.evidence.replay import Judgement, Replay
from harness.execution.judge import as_judged_by, with_judgements
from harness.hosts.dialects import lowered

if TYPE_CHECKING:
    from harness.graph.targets import AnyTarget


def score(replay: Replay, target: "AnyTarget", *, offline: bool, rescored: bool) -> Evaluation:
    """Only the configured judge's judgements count. Offline with no judge configured, the stored ones do."""
    workload, redactor, config = target.workload, target.redactor, target.config
    if target.judge or not offline:
        replay = as_judged_by(target.judge, replay)
    # The expectations are redacted as the evidence was. A reason quotes them cut short, too late for redaction.
    if (spec := redactor.model(workload.spec)) is not workload.spec:
        workload = lowered(spec, config)
    return (evaluate_arm if workload.is_paired else evaluate)(replay, workload, rescored=rescored)


def with_stored_judgements(replay: Replay, seal: str, folder: Path) -> Replay:
    """The replay with the judgements that were made of it. Earlier releases kept them inside the replay."""
    stamp = read_stamp(folder / JUDGEMENTS)
    if not (isinstance(stamp, Stamp) and stamp.inputs["replay"] == seal):
        return replay
    stored = json.loads((folder / JUDGEMENTS).read_bytes())["judgements"]
    return with_judgements(replay, tuple(map(Judgement.model_validate, stored)))


def write_evaluation(folder: Path, result: Evaluation, inputs: dict[str, str]) -> Stamp:
    notes = {"verdict": result.verdict, "headline": result.headline[:2000], "rescored": result.rescored}
    return write_json(folder / EVALUATION, result.model_dump(mode="json"), inputs, notes)


def read_evaluation(folder: Path) -> Evaluation:
    return Evaluation.model_validate_json((folder / EVALUATION).read_bytes(), extra="ignore")
