"""`dream run`: brings each fixture's baseline bundle up to date."""

from collections.abc import Sequence
from pathlib import Path

from harness.analysis.outcome import Outcome
from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import Budget
from harness.dream.bundles.store import BUNDLE, bundle_files, read_bundle
from harness.dream.providers import if_providers_held
from harness.dream.recording.ledger import CALLS_PER_ATTEMPT, Ledger
from harness.dream.reporting import write_run_report
from harness.dream.targets import DreamTarget, execute, lock_and_purge
from harness.evidence.files import REPORT, withdraw
from harness.evidence.ownership import refuse_users_files
from harness.graph.acceptance import Progress
from harness.graph.withdrawal import OTHER_OUTPUT
from harness.plumbing.cache import Announce


def run_fixtures(targets: Sequence[DreamTarget], output: Path, progress: Progress, *, force: bool) -> list[Outcome]:
    with lock_and_purge(output, progress):
        stale = [(each, reason) for each in targets if (reason := "--force was given" if force else _why_stale(each))]
        failures = {}
        if stale:
            bundles_due = (file for target, _ in stale for file in bundle_files(target.path.parent))
            refuse_users_files([output / REPORT, *bundles_due], advice=OTHER_OUTPUT)
            withdraw(output / REPORT)
            failures = _record(stale, progress.announce)
        executed = {target.name for target, _ in stale}
        bundles = {each.name: read_bundle(each.path) for each in targets if each.name not in failures}
        outcomes = [
            Outcome(each.fixture.id, each.database, "error", failures[each.name])
            if each.name in failures
            else _outcome(each, bundles[each.name], executed=each.name in executed)
            for each in targets
        ]
        write_run_report(output, outcomes, bundles)
        return outcomes


def _why_stale(target: DreamTarget) -> str | None:
    if reason := target.why_stale():
        return reason
    return "the last run ended in an error" if read_bundle(target.path).attempts[0].result.error_code else None


def _record(stale: Sequence[tuple[DreamTarget, str]], announce: Announce) -> dict[str, str]:
    from harness.dream.recording.recorder import Recorder, Treatment
    from harness.execution.executors.local import LocalExecutor

    conditions = stale[0][0].conditions

    def record(target: DreamTarget) -> Bundle:
        with executor.servers.for_one_run(target.database) as provided:
            recorder = Recorder(target.fixture.spec, provided.server, conditions.generation_model, conditions.redactor)
            ledger = Ledger(Budget(max_proposal_attempts=1, max_model_calls=CALLS_PER_ATTEMPT))
            return if_providers_held(recorder.record(Treatment("dream-run", ledger)), provided.model_calls)

    with LocalExecutor(conditions, announce) as executor:
        return execute(stale, record, executor, announce)


def _outcome(target: DreamTarget, bundle: Bundle, *, executed: bool) -> Outcome:
    attempt, expected = bundle.attempts[0], target.fixture.spec.expect
    surprise = f", and the fixture expects {expected}" if expected not in (None, attempt.result.outcome) else ""
    return Outcome(
        target.fixture.id,
        target.database,
        "error" if attempt.result.error_code else "rejected" if surprise or attempt.failed_validators else "accepted",
        attempt.summary + surprise,
        f"{target.name}/{BUNDLE}",
        work="executed" if executed else "reused",
    )
