"""What an evaluation and a report are made from. A replay's inputs are in `Conditions.inputs`."""

from harness import stage_code
from harness.execution.judge import Judge


def evaluation_inputs(replay: str, expectations: str, judge: Judge | None) -> dict[str, str]:
    return {
        "replay": replay,
        "expectations": expectations,
        "judge": judge.model if judge else "none",
        "judge settings": judge.settings if judge else "none",
        "evaluator": stage_code.EVALUATE.digest,
    }


def report_inputs(evaluation: str) -> dict[str, str]:
    return {"evaluation": evaluation, "templates": stage_code.RENDER.digest}
