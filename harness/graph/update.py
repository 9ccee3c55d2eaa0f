"""Brings targets up to date: locks the output folder, hands the stale chains to doit, and collects the outcomes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from harness import extensions
from harness.analysis.outcome import Outcome
from harness.config import default_jobs
from harness.errors import describe
from harness.evidence.ownership import ANY_NEW_FILE, UsersFiles, refuse_users_files
from harness.execution.executors.executor import Executor, open_executor
from harness.execution.run_secrets import refuse_collisions
from harness.graph.chain import Chain
from harness.graph.inputs import inputs_and_code
from harness.graph.progress import Progress
from harness.graph.rules import Rule, Stage
from harness.graph.stages import EVALUATE, EXECUTE, JUDGE, RENDER
from harness.graph.summary import summary_files, withdraw_summary
from harness.graph.targets import BASELINE, PAIRED, Target
from harness.graph.withdrawal import refuse_users_files_of, with_reports_restored, withdraw_outdated
from harness.plumbing.locks import exclusive

_VERBS = {EXECUTE: "executing", JUDGE: "judging", EVALUATE: "evaluating", RENDER: "rendering"}


@dataclass(frozen=True)
class Policy:
    """How stale targets are run. None of it changes a verdict."""

    jobs: int = default_jobs()
    force: bool = False
    fail_fast: bool = False


DEFAULT_POLICY = Policy()


def locked(output: Path, progress: Progress) -> AbstractContextManager[None]:
    refuse_users_files([output / ANY_NEW_FILE])
    return exclusive(output, lambda: progress.announce(f"Waiting for another run that is using {output}"))


@contextmanager
def update_targets(
    targets: Sequence[Target],
    policy: Policy,
    progress: Progress,
    executor: Executor | None = None,
    goals: Mapping[str, Stage[Any]] | None = None,
) -> Iterator[list[Outcome]]:
    """Yields the targets' outcomes, with the output folder that they share still locked.

    An `executor` that the caller passes stays up afterwards. `goals` stop the targets that they name at a stage.
    """
    with locked(targets[0].output, progress):
        chains = chains_or_refuse(targets, policy, goals=goals)
        run = _Update(chains, policy, progress)
        # A skipped target stays stale, so it counts only while an earlier verdict of it is in view.
        due = [chain for chain in chains if chain.due]
        if stale := [chain for chain in due if not chain.why_skipped or chain.rules[EVALUATE].path.exists()]:
            withdraw_summary(targets[0].output)
            for chain in stale:
                chain.withdraw_stale_reports()
        if stale := [chain for chain in stale if chain.to_run]:
            check_runnable(stale)
            progress.planned(len(stale))
            with nullcontext(executor) if executor else _executor_for(stale, progress) as running:
                run.run(stale, running)
        yield run.outcomes()


def chains_or_refuse(
    targets: Sequence[Target],
    policy: Policy,
    also_written: Sequence[Path] = (),
    goals: Mapping[str, Stage[Any]] | None = None,
) -> list[Chain[Target]]:
    """Finds what is stale, and refuses if a user's file is in the way of the work. The caller holds the lock."""
    chains = [Chain(each, force=policy.force, goal=(goals or {}).get(each.name, RENDER)) for each in targets]
    if not (stale := [chain for chain in chains if chain.to_run]):
        return chains  # only the summary may be left to write, and its writer checks for itself
    output = targets[0].output
    try:
        refuse_users_files_of(stale, [*summary_files(output, (each.attempt for each in targets)), *also_written])
    except UsersFiles:
        withdraw_outdated(stale, output)
        raise
    return [with_reports_restored(chain) for chain in chains]


def check_runnable(stale: Sequence[Chain[Target]]) -> None:
    """Refuses the workloads that cannot be run or judged. This costs too much to repeat when nothing changed."""
    from harness.catalog.lint.preflight import problems_before_executing, problems_before_scoring, refuse_problems

    if extensions.installed(extensions.CHECKS):
        from harness.evaluation.checks.users import users_checks

        users_checks()  # refuses one that cannot be loaded
    problems: list[str] = []
    # Of a workload's targets, the one with the most to do stands for all.
    chains = {chain.target.workload.id: chain for chain in sorted(stale, key=lambda chain: len(chain.due))}.values()
    for chain in chains:
        workload, config = chain.target.workload, chain.target.config
        if EXECUTE in chain.due:  # first, since it downloads a registry's task
            problems += problems_before_executing(workload, chain.target.conditions.task_env, config)
        if EVALUATE in chain.due:
            problems += problems_before_scoring(workload, config)
    refuse_problems(problems)
    for target in (chain.target for chain in chains if EXECUTE in chain.due):
        if target.workload.registry_dataset:  # its files are here only now
            refuse_collisions(target.redactor, [target.workload])


def _executor_for(stale: Sequence[Chain[Target]], progress: Progress) -> AbstractContextManager[Executor | None]:
    if not any(EXECUTE in chain.due for chain in stale):
        return nullcontext()
    target = stale[0].target
    output = target.output.parent if target.output.name in (BASELINE, PAIRED) else target.output
    hidden = {output, target.catalog, *(chain.target.workload.task_folder for chain in stale)}
    return open_executor(target.conditions, progress.announce, inputs_and_code, hidden=list(filter(None, hidden)))


class _Update:
    def __init__(self, chains: Sequence[Chain[Target]], policy: Policy, progress: Progress) -> None:
        self._policy, self._progress = policy, progress
        self._chains = {chain.target.name: chain for chain in chains}
        self._outcomes = {name: chain.outcome() for name, chain in self._chains.items() if not chain.to_run}
        self._has_failed = False

    def run(self, stale: Sequence[Chain[Target]], executor: Executor | None) -> None:
        from harness.graph.tasks import run_rules

        if executor:
            executor.warm_up(agent=any(EXECUTE in chain.due and chain.target.workload.has_agent for chain in stale))
        import harness.graph.scoring  # noqa: F401 - once, rather than in each thread

        # What failed last time is what the user is waiting for. Arms keep their order, which favours neither.
        order = sorted(stale, key=lambda chain: bool(chain.target.attempt.arm) or not chain.failed_last_time)
        rules = [rule for chain in order for rule in chain.to_run]
        run_rules(rules, lambda rule: self._make(rule, executor), threads=min(self._policy.jobs, len(stale)))

    def outcomes(self) -> list[Outcome]:
        assert self._outcomes.keys() == self._chains.keys(), "a chain ended without an outcome"
        return [outcome for name in self._chains if (outcome := self._outcomes[name])]

    def _make(self, rule: Rule[Target], executor: Executor | None) -> bool:
        chain = self._chains[rule.target.name]
        if executor and executor.closed:
            return False
        if rule.stage is EXECUTE and self._policy.fail_fast and self._follows_a_failure(rule.target):
            self._finish(chain, chain.unscored("skipped", "An earlier target failed."))
            return False
        if rule is chain.to_run[0]:
            self._progress.announce(f"{_VERBS[rule.stage]:<10} {rule.target.name}: {chain.due[rule.stage]}")
        try:
            stamp = chain.make(rule, executor)
        except Exception as error:
            self._has_failed = True
            if not (executor and executor.closed):
                self._finish(chain, chain.unscored("error", describe(error)))
            return False
        if rule.stage is JUDGE and chain.warning:
            self._progress.announce(chain.warning)
        self._has_failed |= rule.stage is EVALUATE and stamp.notes["verdict"] != "accepted"
        if rule is chain.to_run[-1]:
            self._finish(chain, chain.outcome())
        return True

    def _follows_a_failure(self, target: Target) -> bool:
        """A cached failure stops the targets after it, as it would in a clean build."""
        earlier = (self._outcomes.get(name) for name in takewhile(lambda name: name != target.name, self._chains))
        return self._has_failed or any(each and each.verdict in ("rejected", "error") for each in earlier)

    def _finish(self, chain: Chain[Target], outcome: Outcome | None) -> None:
        self._outcomes[chain.target.name] = outcome
        if outcome:
            self._progress.finished(outcome)
