"""Brings targets up to date: plans, runs the stale chains on doit, and sums up."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

from harness.analysis.outcome import Outcome, Work
from harness.errors import describe
from harness.evidence.ownership import ANY_NEW_FILE, UsersFiles, refuse_users_files
from harness.execution.executors.executor import Executor, open_executor
from harness.graph.chain import Chain
from harness.graph.freshness import Plan, Stage, plan
from harness.graph.summary import outcome_of, summary_files, withdraw_summary
from harness.graph.targets import BASELINE, PAIRED, Target
from harness.graph.withdrawal import refuse_users_files_of, with_reports_restored, withdraw_outdated, withdraw_stale
from harness.plumbing.locks import exclusive


class Progress(Protocol):
    def announce(self, message: str) -> None: ...
    def planned(self, stale: int) -> None: ...
    def started(self, plan: Plan) -> None: ...
    def finished(self, outcome: Outcome) -> None: ...


@dataclass(frozen=True)
class Policy:
    jobs: int
    force: bool = False
    fail_fast: bool = False


def locked(output: Path, progress: Progress) -> AbstractContextManager[None]:
    refuse_users_files([output / ANY_NEW_FILE])
    return exclusive(output, lambda: progress.announce(f"Waiting for another run that is using {output}"))


@contextmanager
def brought_up_to_date(
    targets: Sequence[Target], output: Path, policy: Policy, progress: Progress, executor: Executor | None = None
) -> Iterator[list[Outcome]]:
    """Yields each target's outcome, with the output folder still locked.

    The targets share one set of conditions. An `executor` that the caller passes stays up afterwards.
    """
    with locked(output, progress):
        plans = plan_or_refuse(targets, policy)
        run = _Run(plans, policy, progress)
        if stale := [each for each in plans if each.first_stage < Stage.DONE]:
            from harness.catalog.lint.preflight import check_workloads

            withdraw_summary(output)
            for each in stale:
                withdraw_stale(each)
            check_workloads(stale)
            progress.planned(len(stale))
            with nullcontext(executor) if executor else _executor_for(stale, progress.announce) as running:
                run.run(stale, running)
        yield run.outcomes()


def plan_or_refuse(targets: Sequence[Target], policy: Policy, also_written: Sequence[Path] = ()) -> list[Plan]:
    """Plans each target, and refuses if a user's file is in the way of the work. The caller holds the lock."""
    plans, output = [plan(target, force=policy.force) for target in targets], targets[0].output
    if not (stale := [each for each in plans if each.first_stage < Stage.DONE]):
        return plans  # only the summary may be left to write, and its writer checks for itself
    try:
        refuse_users_files_of(stale, [*summary_files(output, (each.attempt for each in targets)), *also_written])
    except UsersFiles:
        withdraw_outdated(stale, output)
        raise
    return [with_reports_restored(each) for each in plans]


def _executor_for(stale: Sequence[Plan], announce: Callable[[str], None]) -> AbstractContextManager[Executor | None]:
    if all(each.first_stage > Stage.EXECUTE for each in stale):
        return nullcontext()
    target = stale[0].target
    output = target.output.parent if target.output.name in (BASELINE, PAIRED) else target.output
    hidden = {output, target.catalog, *(each.target.workload.task_folder for each in stale)}
    return open_executor(target.conditions, announce, hidden=[folder for folder in hidden if folder])


class _Run:
    def __init__(self, plans: Sequence[Plan], policy: Policy, progress: Progress) -> None:
        self._policy, self._progress = policy, progress
        self._outcomes = {
            each.target.name: _outcome(Chain(each)) if each.first_stage is Stage.DONE else None for each in plans
        }
        self._has_failed = False

    def run(self, stale: Sequence[Plan], executor: Executor | None) -> None:
        from harness.graph.schedule import chain_tasks, run_tasks

        if executor:
            executor.warm_up()
        import harness.graph.scoring  # noqa: F401 - once, rather than in each thread

        tasks = (task for each in stale for task in chain_tasks(each, partial(self._work, Chain(each), executor)))
        run_tasks(tasks, min(self._policy.jobs, len(stale)))

    def outcomes(self) -> list[Outcome]:
        outcomes = [outcome for outcome in self._outcomes.values() if outcome]
        assert len(outcomes) == len(self._outcomes), "a chain ended without an outcome"
        return outcomes

    def _work(self, chain: Chain, executor: Executor | None, stage: Stage) -> None:
        target = chain.target
        if self._outcomes[target.name] or (executor and executor.closed):
            return None
        if stage is Stage.EXECUTE and self._policy.fail_fast and self._follows_a_failure(target):
            return self._finish(target, _unscored(target, "skipped", "An earlier target failed."))
        if stage is chain.plan.first_stage:
            self._progress.started(chain.plan)
        try:
            if stage is Stage.EXECUTE:
                assert executor
                chain.execute(executor)
            elif stage is Stage.EVALUATE:
                if warning := chain.evaluate():
                    self._progress.announce(warning)
                self._has_failed |= _outcome(chain).verdict != "accepted"
            else:
                chain.render()
                self._finish(target, _outcome(chain))
        except Exception as error:
            self._has_failed = True
            if not (executor and executor.closed):
                cause = target.conditions.redactor.text(describe(error))
                self._finish(target, _unscored(target, "error", cause))

    def _follows_a_failure(self, target: Target) -> bool:
        """A cached failure stops the targets after it, as it would in a clean build."""
        for name, outcome in self._outcomes.items():
            if name == target.name or (outcome and outcome.verdict != "accepted"):
                return self._has_failed or name != target.name
        return self._has_failed

    def _finish(self, target: Target, outcome: Outcome) -> None:
        self._outcomes[target.name] = outcome
        self._progress.finished(outcome)


def _unscored(target: Target, verdict: Literal["error", "skipped"], why: str) -> Outcome:
    return Outcome(target.workload.id, target.database, verdict, why, attempt=target.attempt)


def _outcome(chain: Chain) -> Outcome:
    assert chain.evaluation
    target, first = chain.target, chain.plan.first_stage
    work: Work = "executed" if first is Stage.EXECUTE else "evaluated" if first is Stage.EVALUATE else "reused"
    return outcome_of(target.workload.id, target.database, target.name, chain.evaluation, work)
