"""One target's rules, which of them are due, and the work that makes each artifact."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from harness.analysis.outcome import Attempt, Outcome, Work
from harness.errors import SetupError
from harness.evidence.files import JUDGEMENTS, Stamp, read_stamp, withdrawn_path, write_json, write_page
from harness.execution.admission import why_skipped
from harness.execution.executors.executor import Executor
from harness.graph.inputs import replay_notes, why_forced
from harness.graph.marks import read_marks
from harness.graph.rules import Inputs, Rule, Stage
from harness.graph.stages import EVALUATE, EXECUTE, JUDGE, RENDER, STAGES
from harness.graph.summary import outcome_of
from harness.graph.targets import AnyTarget, StoredTarget, Target

if TYPE_CHECKING:
    from harness.evaluation.result import Evaluation
    from harness.evidence.replay import Replay


class Chain[T: AnyTarget]:
    """It reads each stamp once, so make it while the output folder is locked.

    Each stage imports what it needs, so that a report is rendered again without loading Harbor.
    """

    def __init__(self, target: T, *, force: bool = False, goal: Stage[Any] = RENDER) -> None:
        self.target, self.goal = target, goal
        self.warning: str | None = None
        """Why the judge failed, if it did."""
        self._evaluation: Evaluation | None = None
        is_stored, marks = isinstance(target, StoredTarget), read_marks(target.folder)
        has_judge = target.judge or (is_stored and (target.folder / JUDGEMENTS).exists())
        self.rules: dict[Stage[Any], Rule[Any]] = {}
        for stage in (each for each in STAGES if has_judge or each is not JUDGE):
            needs = {name: self.rules[each] for name, each in stage.needs.items() if each in self.rules}
            self.rules[stage] = Rule[Any](stage, target, needs, marks=marks)
        if isinstance(target, Target):
            self.rules[EXECUTE].forced = why_forced(target.conditions, force=force)
        self._allowed = [EVALUATE, RENDER] if is_stored else list(self.rules)

    @cached_property
    def due(self) -> dict[Stage[Any], str]:
        """The first stale stage and all after it, with the reason why that one is stale."""
        for place, stage in enumerate(self._allowed):
            if reason := self.rules[stage].why_stale():
                return dict.fromkeys(self._allowed[place:], reason)
        return {}

    @cached_property
    def why_skipped(self) -> str | None:
        for rule in self.rules.values():
            if rule.why_ignored and self._leads_to_goal(rule.stage):
                return rule.why_ignored
        return why_skipped(self.target.workload, self.target.conditions) if isinstance(self.target, Target) else None

    @cached_property
    def to_run(self) -> list[Rule[Any]]:
        return [] if self.why_skipped else [self.rules[stage] for stage in self.due if self._leads_to_goal(stage)]

    @property
    def failed_last_time(self) -> bool:
        path = self.rules[EVALUATE].path
        stamps = (read_stamp(each) for each in (path, withdrawn_path(path)))
        return next((each.notes["verdict"] != "accepted" for each in stamps if isinstance(each, Stamp)), False)

    def withdraw_stale_reports(self) -> None:
        """Comes before any work, so that no earlier pass looks current if the command is killed."""
        for stage in (RENDER, EVALUATE):
            if stage in self.due:
                self.rules[stage].withdraw()

    def outcome(self) -> Outcome | None:
        """None if there is no verdict, because it is still to come or the goal is an earlier stage."""
        if self.why_skipped:
            return self.unscored("skipped", self.why_skipped)
        if self.goal in (EXECUTE, JUDGE):
            stamp = self.rules[self.goal].stamp
            problem = isinstance(stamp, Stamp) and self.goal.objection(self.target, stamp)
            return self.unscored("error", f"{self.rules[self.goal].path}: {problem}.") if problem else None
        if not isinstance(evaluation := self.rules[EVALUATE].stamp, Stamp):
            return None
        work: Work = "executed" if EXECUTE in self.due else "evaluated" if EVALUATE in self.due else "reused"
        return outcome_of(self.target.workload.id, self.target.database, self.target.name, evaluation, work)

    def unscored(self, verdict: Literal["error", "skipped"], why: str) -> Outcome:
        target = self.target
        attempt = Attempt.of_folder(target.name)
        return Outcome(target.workload.id, target.database, verdict, target.redactor.text(why), attempt=attempt)

    def make(self, rule: Rule[Any], executor: Executor | None = None) -> Stamp:
        """Writes the artifact of one of its rules."""
        inputs = rule.inputs()
        if rule.stage is EXECUTE:
            assert executor
            stamp = self._execute(inputs, executor)
        elif rule.stage is JUDGE:
            stamp = self._judge(inputs)
        else:
            stamp = self._write_evaluation(inputs) if rule.stage is EVALUATE else self._render(inputs)
        rule.record(stamp)
        return stamp

    def evaluate(self) -> "Evaluation":
        """Evaluates the replay, and writes nothing."""
        from harness.graph.scoring import score

        replay, offline = self._replay(with_judgements=JUDGE in self.rules), isinstance(self.target, StoredTarget)
        return score(replay, self.target, offline=offline, rescored=EXECUTE not in self.due)

    def _leads_to_goal(self, stage: Stage[Any]) -> bool:
        return STAGES.index(stage) <= STAGES.index(self.goal)

    def _replay(self, *, with_judgements: bool) -> "Replay":
        from harness.evidence.reading import read_replay
        from harness.graph.scoring import with_stored_judgements

        target, rule = self.target, self.rules[EXECUTE]
        replay = target.replay if isinstance(target, StoredTarget) else read_replay(rule.path).replay
        return with_stored_judgements(replay, rule.seal, target.folder) if with_judgements else replay

    def _execute(self, inputs: Inputs, executor: Executor) -> Stamp:
        from harness.evidence.store import store_job, store_replay

        target = self.target
        assert isinstance(target, Target)
        with executor.collect(target.request) as run:
            if executor.closed:
                raise SetupError("Interrupted.")  # the failure that follows from our own teardown is not evidence
            notes = replay_notes(run.replay, target.workload, target.conditions, inputs) | target.catalog_note
            try:
                if run.job:
                    store_job(target.folder, run.job)
            finally:  # the replay matters more, and may fit where the logs did not
                stamp = store_replay(target.folder, run.replay, inputs, notes, run.redactor)
        return stamp

    def _judge(self, inputs: Inputs) -> Stamp:
        """Asks only about the answers that this judge has not seen. If it fails, the earlier judgements stay."""
        target, rule = self.target, self.rules[JUDGE]
        assert target.judge
        replay = self._replay(with_judgements=rule.mark != "forgotten")
        try:
            replay = target.judge.judged(replay, target.workload, target.redactor)
        except SetupError as error:
            self.warning = str(error)
        judgements = target.redactor.json(replay.model_dump(mode="json", include={"judgements"}))
        return write_json(rule.path, judgements, inputs, {"failed": bool(self.warning)})

    def _write_evaluation(self, inputs: Inputs) -> Stamp:
        from harness.graph.scoring import write_evaluation

        self._evaluation = self.evaluate()
        return write_evaluation(self.target.folder, self._evaluation, inputs)

    def _render(self, inputs: Inputs) -> Stamp:
        from harness.graph.scoring import read_evaluation
        from harness.report.rendering import render_report

        evaluation, self._evaluation = self._evaluation or read_evaluation(self.target.folder), None
        return write_page(self.rules[RENDER].path, render_report(evaluation), inputs)
