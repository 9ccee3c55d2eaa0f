"""Runs the same targets on two builds, and compares them. The baseline has an output folder inside the other's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.analysis.changes import Comparison
from harness.analysis.outcome import Outcome
from harness.commands.compare import StoredRuns, write_comparison
from harness.errors import InputError
from harness.evidence.files import EVALUATION, HARBOR_JOBS, REPLAY, REPORT, Stamp, read_stamp, write_artifact
from harness.evidence.ownership import recorded_digests
from harness.execution.executors.executor import Executor
from harness.graph.acceptance import Policy, Progress, brought_up_to_date, locked, plan_or_refuse
from harness.graph.freshness import Stage, plan
from harness.graph.summary import comparison_files, summary_files, withdraw_summary, write_summary
from harness.graph.targets import BASELINE, Target
from harness.graph.withdrawal import withdraw_stale
from harness.system.builds import resolve_build

if TYPE_CHECKING:
    from harness.analysis.trials import TrialsResult


@dataclass(frozen=True)
class Compared:
    outcomes: list[Outcome]
    trials: "TrialsResult | None"
    comparison: Comparison


def baseline_targets(targets: Sequence[Target], build: str) -> list[Target]:
    if targets[0].conditions.external_url:
        raise InputError("--baseline starts a server for each build. Unset POWERCONTEXT_CLIENT_SERVER_URL.")
    try:
        conditions = replace(targets[0].conditions, build=resolve_build(build, targets[0].conditions.config))
    except InputError as error:
        raise InputError(str(error).replace("--powercontext", "--baseline")) from None
    return [replace(target, conditions=conditions, output=target.output / BASELINE) for target in targets]


def run_against_baseline(
    targets: Sequence[Target], baseline: Sequence[Target], policy: Policy, progress: Progress, executor: Executor | None
) -> Compared:
    """`executor` runs the build under test alone."""
    output, nested, conditions = targets[0].output, baseline[0].output, baseline[0].conditions
    if conditions.build == targets[0].conditions.build:
        progress.announce("The baseline is the build under test. Pass --powercontext to test another.")
    summary = summary_files(output, (each.attempt for each in targets))
    with locked(nested, progress), locked(output, progress):
        own = plan_or_refuse(targets, policy, comparison_files(output))
        plans = plan_or_refuse(baseline, policy, [*summary, *comparison_files(output)])
        is_stale = any(each.first_stage < Stage.DONE for each in plans)
        if is_stale or any(each.first_stage < Stage.DONE for each in own):
            withdraw_summary(output)
        for target in (each.target for each in plans if each.first_stage is Stage.EXECUTE):
            if plan(twin := replace(target, output=output), force=policy.force).first_stage > Stage.EXECUTE:
                _adopt(twin, target.folder)
        for each in own:
            withdraw_stale(each)
    if is_stale and conditions.build:
        progress.announce(f"The baseline, {conditions.build.label}:")
    with brought_up_to_date(baseline, nested, replace(policy, fail_fast=False), progress) as earlier:
        write_summary(nested, earlier)
        if is_stale and (build := targets[0].conditions.build):
            progress.announce(f"\nThe build under test, {build.label}:")
        with brought_up_to_date(targets, output, policy, progress, executor) as outcomes:
            comparison = write_comparison(output, _runs(nested, earlier), _runs(output, outcomes), conditions.redactor)
            return Compared(outcomes, write_summary(output, outcomes, compared=True), comparison)


def _adopt(earlier: Target, folder: Path) -> None:
    """Copies a run that a plain `acceptance` made of what is now the baseline."""
    from harness.evidence.store import keep_earlier_replay, store_job

    keep_earlier_replay(folder)
    for job in (earlier.folder / HARBOR_JOBS).glob("[!.]*/"):
        if recorded_digests(job) and not (folder / HARBOR_JOBS / job.name).exists():
            store_job(folder, job)
    for name in (REPLAY, EVALUATION, REPORT):
        if isinstance(read_stamp(earlier.folder / name), Stamp):
            write_artifact(folder / name, (earlier.folder / name).read_bytes())


def _runs(output: Path, outcomes: Sequence[Outcome]) -> StoredRuns:
    return StoredRuns(
        name=None,
        replays=[(output / each.report).with_name(REPLAY) for each in outcomes if each.report],
        errors={
            (each.workload, each.database): each.headline
            for each in outcomes
            if each.verdict == "error" and not each.report
        },
    )
