"""Decides what is stale, from the artifacts alone.

Each artifact is stamped with the digests of what it was made from, and is fresh while undamaged and they match:

    replay.json        `Conditions.inputs`, and the arm
    eval-report.json   `evaluation_inputs`
    report.md          `report_inputs`
"""

from dataclasses import dataclass
from enum import IntEnum

from harness import stage_code
from harness.catalog.workload import Workload
from harness.evidence.files import EVALUATION, REPLAY, REPORT, Stamp, Unusable, read_stamp
from harness.execution.judge import Judge
from harness.graph.inputs import evaluation_inputs, report_inputs
from harness.graph.targets import Target
from harness.plumbing.digests import tree_digest
from harness.sandboxes.inputs import image_id

WHAT_CHANGED = {
    "task": "the task",
    "modes": "the list or modes of the task's files",
    "variables": "a variable that the task reads",
    "execution": "the execution settings",
    "capture": "the capture settings",
    "probes": "a probe's query",
    "arm": "the arm",
    "server": "the kind of server",
    "build": "the PowerContext build",
    "settings": "PowerContext's settings",
    "plugin": "the plugin's settings",
    "start": "--stock",
    "database": "the database",
    "adapter": "the adapter",
    "sandbox": "the sandbox",
    "model": "the model",
    "collector": "the collector's code",
    "replay": "the replay",
    "expectations": "the expectations",
    "judge": "the judge",
    "judge settings": "the judge's address or settings",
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
    if force:
        return Plan(target, Stage.EXECUTE, "--force was given")
    if target.conditions.external_url:
        return Plan(target, Stage.EXECUTE, "an external server's build cannot be verified")
    replay = _fresh(target, REPLAY, target.inputs)
    if isinstance(replay, str):
        return Plan(target, Stage.EXECUTE, replay)
    if reason := _why_not_reusable(replay, target.workload):
        return Plan(target, Stage.EXECUTE, reason)
    evaluation = _fresh(
        target,
        EVALUATION,
        evaluation_inputs(
            replay.seal, target.workload.expectations_digest, Judge.of(target.workload, target.conditions.config)
        ),
    )
    if isinstance(evaluation, str):
        return Plan(target, Stage.EVALUATE, evaluation)
    report = _fresh(target, REPORT, report_inputs(evaluation.seal))
    if isinstance(report, str):
        return Plan(target, Stage.RENDER, report, evaluation)
    return Plan(target, Stage.DONE, "nothing changed", evaluation)


def changes(recorded: dict[str, str], current: dict[str, str]) -> str | None:
    changed = [WHAT_CHANGED.get(name, name) for name, digest in current.items() if recorded.get(name) != digest]
    return f"{' and '.join(changed)} changed" if changed else None


def digest_with_strays(workload: Workload) -> str | None:
    """For a task whose checksum covers files that look like an editor's leftovers. Only its run finds that out."""
    return tree_digest(workload.task_folder) if workload.task_folder and not workload.registry_dataset else None


def _why_not_reusable(replay: Stamp, workload: Workload) -> str | None:
    """Why a replay whose inputs are unchanged must be made again."""
    # An arm that ran out of time has its result. Trying it again until it finishes would flatter that arm.
    expects_failure = workload.expected_execution and workload.expected_execution.collect_all == "failed"
    step_is_a_result = expects_failure or replay.notes.get("timed_out")
    if replay.notes["failure"] not in (None, "build", "step" if step_is_a_result else None):
        return "the last run ended in an error"
    if (strays := replay.notes.get("strays")) and strays != digest_with_strays(workload):
        return "the task changed"
    # A container's inputs are noted after the run: only then is a registry task here, and its image pulled.
    if (code := replay.notes.get("container code")) and code != stage_code.execute("docker").digest:
        return "the Docker sandbox's code changed"
    for image, used in replay.notes.get("images", {}).items():
        if image_id(image) not in (used, None):
            return f"the image {image} changed"
    return None


def _fresh(target: Target, name: str, inputs: dict[str, str]) -> Stamp | str:
    """The artifact's stamp, or the reason why it is stale."""
    stamp = read_stamp(target.folder / name)
    return f"{name} is {stamp.value}" if isinstance(stamp, Unusable) else changes(stamp.inputs, inputs) or stamp
