"""The work of one target's chain: execute, evaluate, render."""

import os
from typing import TYPE_CHECKING, Any

from harness import stage_code
from harness.errors import SetupError
from harness.evidence.files import REPLAY, Stamp, write_json
from harness.execution.executors.executor import Executor
from harness.execution.judge import Judge
from harness.graph.freshness import Plan, Stage, digest_with_strays
from harness.sandboxes.inputs import images_of, runs_in_container

if TYPE_CHECKING:
    from harness.evidence.reading import StoredReplay
    from harness.evidence.replay import Replay


class Chain:
    """Each stage imports what it needs, so that a report is rendered again without loading Harbor."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.target = plan.target
        self.evaluation: Stamp | None = plan.evaluation
        self._redactor = plan.target.conditions.redactor

    def execute(self, executor: Executor) -> None:
        from harness.evidence.store import store_job, store_replay

        target = self.target
        with executor.collect(target.request) as collected:
            if executor.closed:
                raise SetupError("Interrupted.")  # the failure that follows from our own teardown is not evidence
            notes = self._notes(collected.replay)
            try:
                if collected.job:
                    store_job(target.folder, collected.job)
            finally:  # the replay matters more, and may fit where the logs did not
                store_replay(target.folder, collected.replay, target.inputs, notes, collected.redactor)

    def evaluate(self) -> str | None:
        """Returns a warning if the judge could not be reached."""
        from harness.evidence.reading import read_replay
        from harness.graph.scoring import write_evaluation

        workload, warning = self.target.workload, None
        stored = read_replay(self.target.folder / REPLAY)
        if judge := Judge.of(workload, self.target.conditions.config):
            try:
                stored = self._judged(stored, judge)
            except SetupError as error:
                warning = str(error)
        rescored = self.plan.first_stage > Stage.EXECUTE
        self.evaluation = write_evaluation(
            self.target.folder,
            stored,
            workload,
            self.target.conditions.config,
            self._redactor,
            rescored=rescored,
            judging="failed" if warning else "done",
        )
        return warning

    def render(self) -> None:
        from harness.graph.scoring import write_report

        assert self.evaluation
        write_report(self.target.folder, self.evaluation)

    def _notes(self, replay: "Replay") -> dict[str, Any]:
        from harness.evaluation.arms import timed_out
        from harness.execution.harbor.task_copy import keeps_strays

        target, catalog = self.target, self.target.catalog.resolve()
        # `rescore` finds the current manifest by the first if it moved with the output, and else by the second.
        notes: dict[str, Any] = {"catalog": [os.path.relpath(catalog, target.folder.resolve()), str(catalog)]}
        if target.attempt.arm:
            notes["timed_out"] = timed_out(replay)
        if keeps_strays(target.workload):
            notes["strays"] = digest_with_strays(target.workload)
        if replay.environment.sandbox and runs_in_container(target.workload, target.inputs["sandbox"]):
            notes["container code"] = stage_code.execute("docker").digest
            notes["images"] = {} if target.conditions.scheduler else images_of(target.workload)
        return notes

    def _judged(self, stored: "StoredReplay", judge: Judge) -> "StoredReplay":
        from harness.evidence.reading import read_replay

        assert stored.stamp
        if (replay := judge.judged(stored.replay, self.target.workload, self._redactor)) is stored.replay:
            return stored
        path = self.target.folder / REPLAY
        write_json(path, self._redactor.json(replay.model_dump(mode="json")), stored.stamp.inputs, stored.stamp.notes)
        return read_replay(path)
