"""Scores the replays of real runs in `replays/`, each with a few things changed."""

import json
from hashlib import sha256
from pathlib import Path

from harness.catalog.scenario import Scenario
from harness.evaluation.arms import evaluate_arm
from harness.evaluation.evaluator import evaluate
from harness.evidence.replay import Replay
from harness.hosts.dialects import lowered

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
    return evaluated(document)


def evaluated(document):
    replay = Replay.model_validate_json(json.dumps(document))
    workload = lowered(replay.task)
    return (evaluate_arm if workload.is_paired else evaluate)(replay, workload, rescored=True)


def failed_checks(evaluation):
    return [name for name, result in evaluation.case.assertions.items() if not result.value]


def session_becomes(number, text, output, **expectations):
    """An edit that gives one of a scenario's sessions another input, output and expectations."""

    def edit(replay):
        sessions, step = replay["task"]["sessions"], replay["steps"][number]
        sessions[number] = {"id": step["id"], "before": sessions[number]["before"], "input": text, **expectations}
        step |= {"input": text, "output": output}
        step["recall"]["query"] = lowered(Scenario.model_validate(replay["task"])).steps[number].query
        replay["resolved_instructions"][number] |= {"content": text, "sha256": sha256(text.encode()).hexdigest()}

    return edit
