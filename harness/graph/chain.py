"""The work of one target's chain: execute, evaluate, render."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from harness.errors import SetupError
from harness.evidence.files import REPLAY, Stamp, write_json
from harness.execution.executor import Executor
from harness.graph.freshness import Plan, Stage, judge_for

if TYPE_CHECKING:
    from harness.evidence.reading import StoredReplay


class Chain:
    """Each stage imports what it needs, so that a report is rendered again without loading Harbor."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.target = plan.target
        self.evaluation: Stamp | None = plan.evaluation
        self._redactor = plan.target.conditions.redactor

    def execute(self, executor: Executor) -> None:
        from harness.evaluation.arms import timed_out
        from harness.evidence.store import store_job, store_replay

        target = self.target
        # `rescore` finds the current manifest by the first if it moved with the output, and else by the second.
        places = [os.path.relpath(target.catalog.resolve(), target.folder.resolve()), str(target.catalog.resolve())]
        with executor.collect(target.order) as collected:
            if executor.closed:
                raise SetupError("Interrupted.")  # the failure that follows from our own teardown is not evidence
            notes = {"catalog": places, **({"timed_out": timed_out(collected.replay)} if target.attempt.arm else {})}
            try:
                if collected.job:
                    store_job(target.folder, collected.job)
            finally:  # the replay matters more, and may fit where the logs did not
                store_replay(target.folder, collected.replay, target.inputs, notes, collected.redactor)

    def evaluate(self) -> str | None:
        """Returns a warning if the judge could not be reached."""
        from harness.evidence.reading import read_replay
        from harness.graph.scoring import write_evaluation

        spec, warning = self.target.workload.spec, None
        stored = read_replay(self.target.folder / REPLAY)
        if judge := judge_for(spec):
            try:
                stored = self._judged(stored)
            except SetupError as error:
                own = tuple(each for each in stored.replay.judgements if each.model == judge)
                stored = replace(stored, replay=stored.replay.model_copy(update={"judgements": own}))
                judge, warning = "unreachable", str(error)  # matches no setting, so the next run evaluates again
        rescored = self.plan.first_stage > Stage.EXECUTE
        self.evaluation = write_evaluation(
            self.target.folder, stored, spec, self._redactor, rescored=rescored, judge=judge
        )
        return warning

    def render(self) -> None:
        from harness.graph.scoring import write_report

        assert self.evaluation
        write_report(self.target.folder, self.evaluation)

    def _judged(self, stored: "StoredReplay") -> "StoredReplay":
        from harness.evidence.reading import read_replay
        from harness.execution.judge import judged

        assert stored.stamp
        if (replay := judged(stored.replay, self.target.workload.spec, self._redactor)) is stored.replay:
            return stored
        path = self.target.folder / REPLAY
        write_json(path, self._redactor.json(replay.model_dump(mode="json")), stored.stamp.inputs, stored.stamp.notes)
        return read_replay(path)
