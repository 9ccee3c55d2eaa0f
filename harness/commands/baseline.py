"""Runs the same targets on two builds, and compares them. The baseline has an output folder inside the other's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.analysis.changes import Comparison
from harness.analysis.outcome import Outcome
from harness.commands.compare import StoredRuns, write_comparison
from harness.errors import InputError
from harness.evidence.files import HARBOR_JOBS, REPLAY, Stamp, read_stamp, write_artifact
from harness.evidence.ownership import recorded_digests
from harness.execution.executors.executor import Executor
from harness.graph.chain import Chain
from harness.graph.progress import Progress
from harness.graph.stages import EXECUTE, STAGES
from harness.graph.summary import comparison_files, summary_files, withdraw_summary, write_summary
from harness.graph.targets import BASELINE, Target
from harness.graph.update import Policy, chains_or_refuse, locked, update_targets
from harness.system.builds import resolve_build

if TYPE_CHECKING:
    from harness.analysis.trials import TrialsResult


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
) -> "tuple[list[Outcome], TrialsResult | None, Comparison]":
    """`executor` runs the build under test alone."""
    output, nested, conditions = targets[0].output, baseline[0].output, baseline[0].conditions
    if conditions.build == targets[0].conditions.build:
        progress.announce("The baseline is the build under test. Pass --powercontext to test another.")
    summary = summary_files(output, (each.attempt for each in targets))
    with locked(nested, progress), locked(output, progress):
        own = chains_or_refuse(targets, policy, comparison_files(output))
        chains = chains_or_refuse(baseline, policy, [*summary, *comparison_files(output)])
        is_stale = any(chain.to_run for chain in chains)
        if is_stale or any(chain.to_run for chain in own):
            withdraw_summary(output)
        for target in (chain.target for chain in chains if chain.to_run and EXECUTE in chain.due):
            if EXECUTE not in Chain(twin := replace(target, output=output), force=policy.force).due:
                _adopt(twin, target.folder)
        for chain in own:
            chain.withdraw_stale_reports()
    if is_stale and conditions.build:
        progress.announce(f"The baseline, {conditions.build.label}:")
    with update_targets(baseline, replace(policy, fail_fast=False), progress) as earlier:
        write_summary(nested, earlier)
        if is_stale and (build := targets[0].conditions.build):
            progress.announce(f"\nThe build under test, {build.label}:")
        with update_targets(targets, policy, progress, executor) as outcomes:
            comparison = write_comparison(
                output, _runs(nested, earlier), _runs(output, outcomes), conditions.config, conditions.redactor
            )
            return outcomes, write_summary(output, outcomes, compared=True), comparison


def _adopt(earlier: Target, folder: Path) -> None:
    """Copies a run that a plain `acceptance` made of what is now the baseline."""
    from harness.evidence.store import keep_earlier_replay, store_job

    keep_earlier_replay(folder)
    for job in (earlier.folder / HARBOR_JOBS).glob("[!.]*/"):
        if recorded_digests(job) and not (folder / HARBOR_JOBS / job.name).exists():
            store_job(folder, job)
    for name in (stage.artifact for stage in STAGES):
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
