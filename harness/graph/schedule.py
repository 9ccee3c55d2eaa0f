"""Chains as doit tasks. doit orders and runs them; it keeps no state, because the artifacts are the state."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from doit.control import TaskControl
from doit.dependency import Dependency, JsonDB
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner
from doit.task import dict_to_task

from harness.evidence.files import EVALUATION, REPLAY, REPORT
from harness.graph.freshness import Plan, Stage

ARTIFACTS = {Stage.EXECUTE: REPLAY, Stage.EVALUATE: EVALUATION, Stage.RENDER: REPORT}


class MemoryBackend(JsonDB):  # type: ignore[misc]
    """doit's own stores miss edits, are saved only at exit, and lose state between concurrent runs."""

    def __init__(self, name: str, codec: object, **_: object) -> None:
        self.name, self.codec = name, codec
        self._db: dict[str, Any] = {}

    def dump(self) -> None:
        pass


@dataclass(frozen=True)
class _IsFresh:
    plan: Plan
    stage: Stage

    def __call__(self) -> bool:
        return self.stage < self.plan.first_stage

    def __repr__(self) -> str:
        return self.plan.reason  # `doit info` prints this


def task_name(stage: Stage, plan: Plan) -> str:
    return f"{stage.name.lower()}:{plan.target.name}"


def chain_tasks(plan: Plan, work: Callable[[Stage], None]) -> Iterator[dict[str, Any]]:
    for stage, artifact in ARTIFACTS.items():
        yield {
            "name": task_name(stage, plan),
            "doc": artifact,
            "actions": [(work, [stage])],
            "targets": [str(plan.target.folder / artifact)],
            "task_dep": [task_name(Stage(stage - 1), plan)] if stage else [],
            "uptodate": [_IsFresh(plan, stage)],
            "io": {"capture": False},  # capturing swaps sys.stdout, which threads share
        }


def run_tasks(definitions: Iterable[dict[str, Any]], jobs: int) -> None:
    """Actions report their own failures, so one never stops another chain."""
    control = TaskControl([dict_to_task(definition) for definition in definitions])
    control.process(None)
    reporter = ZeroReporter(io.StringIO(), {})
    MThreadRunner(Dependency(MemoryBackend, ""), reporter, continue_=True, num_process=jobs).run_all(
        control.task_dispatcher()
    )
