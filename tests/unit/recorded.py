"""Scores the replays of real runs in `replays/`, each with a few things changed."""

import json
from pathlib import Path

from harness.evaluation.arms import evaluate_arm
from harness.evaluation.evaluator import evaluate
from harness.evidence.replay import Replay

REPLAYS = Path(__file__).parent / "replays"
MANIFEST, SCENARIO = "project-database-decision", "abstention"


def put(path, value):
    """An edit that sets the field at a dotted path."""

    def edit(replay):
        *parents, last = (int(part) if part.lstrip("-").isdigit() else part for part in path.split("."))
        for part in parents:
            replay = replay[part]
        replay[last] = value

    return edit


def scored(name, *edits):
    document = json.loads((REPLAYS / f"{name}.json").read_bytes())
    for edit in edits:
        edit(document)
    replay = Replay.model_validate_json(json.dumps(document))
    return (evaluate_arm if replay.task.is_paired else evaluate)(replay, replay.task, rescored=True)


def failed_checks(evaluation):
    return [name for name, result in evaluation.case.assertions.items() if not result.value]
