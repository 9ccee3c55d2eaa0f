"""From a replay to its evaluation. Live runs, rescoring and comparing all come through here."""

import json
from pathlib import Path

from harness.catalog.workload import Workload
from harness.config import Config
from harness.evaluation.arms import evaluate_arm
from harness.evaluation.evaluator import evaluate
from harness.evaluation.result import Evaluation
from harness.evidence.files import EVALUATION, JUDGEMENTS, Stamp, read_stamp
from harness.evidence.redaction import Redactor
from harness.evidence.replay import Judgement, Replay
from harness.execution.judge import with_judgements
from harness.hosts.dialects import lowered


def score(replay: Replay, workload: Workload, redactor: Redactor, config: Config, *, rescored: bool) -> Evaluation:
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


def read_evaluation(folder: Path) -> Evaluation:
    return Evaluation.model_validate_json((folder / EVALUATION).read_bytes(), extra="ignore")
