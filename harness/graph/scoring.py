"""From a stored replay to `eval-report.json` and `report.md`. Live runs and rescoring both come through here."""

from pathlib import Path
from typing import Literal

from harness.catalog.workload import Workload
from harness.config import Config
from harness.evaluation.arms import evaluate_arm
from harness.evaluation.evaluator import evaluate
from harness.evaluation.result import Evaluation
from harness.evidence.files import EVALUATION, REPORT, Stamp, write_json, write_page
from harness.evidence.reading import StoredReplay
from harness.evidence.redaction import Redactor
from harness.execution.judge import Judge, as_judged_by
from harness.graph.inputs import evaluation_inputs, report_inputs
from harness.hosts.dialects import lowered
from harness.report.rendering import render_report

type Judging = Literal["done", "failed", "offline"]


def write_evaluation(
    folder: Path,
    stored: StoredReplay,
    workload: Workload,
    config: Config,
    redactor: Redactor,
    *,
    rescored: bool,
    judging: Judging = "offline",
) -> Stamp:
    """Only the configured judge's judgements count. Offline with no judge configured, the stored ones do."""
    judge = Judge.of(workload, config)
    replay = as_judged_by(judge, stored.replay) if judge or judging != "offline" else stored.replay
    # The expectations are redacted as the evidence was. A reason quotes them cut short, too late for redaction.
    score = evaluate_arm if workload.is_paired else evaluate
    evaluation = score(replay, lowered(redactor.model(workload.spec), config), rescored=rescored)
    notes = {"verdict": evaluation.verdict, "headline": evaluation.headline[:2000], "rescored": rescored}
    seal = stored.stamp.seal if stored.stamp else "unstamped"
    inputs = evaluation_inputs(seal, workload.expectations_digest, None if judging == "offline" else judge)
    if judging != "done" and (judge or replay.judgements):
        inputs["judge settings"] = judging  # matches no digest, so the next run evaluates again
    return write_json(folder / EVALUATION, evaluation.model_dump(mode="json"), inputs, notes)


def write_report(folder: Path, evaluation: Stamp) -> None:
    write_page(folder / REPORT, render_report(read_evaluation(folder)), report_inputs(evaluation.seal))


def read_evaluation(folder: Path) -> Evaluation:
    return Evaluation.model_validate_json((folder / EVALUATION).read_bytes(), extra="ignore")
