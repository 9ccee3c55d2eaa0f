"""`dream run`: brings each fixture's baseline bundle up to date."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from harness.analysis.outcome import Outcome
from harness.config import SCRIPTED
from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import DreamBudget
from harness.dream.bundles.store import BUNDLE, bundle_files, read_bundle
from harness.dream.providers import if_providers_held
from harness.dream.recording.ledger import CALLS_PER_ATTEMPT, Ledger
from harness.dream.reporting import write_run_report
from harness.dream.targets import RECORD_DREAM, DreamTarget, lock_and_purge, record_stale
from harness.errors import SetupError
from harness.evidence.files import REPORT, withdraw
from harness.evidence.ownership import refuse_users_files
from harness.evidence.tracebacks import exception_in
from harness.graph.progress import Progress
from harness.graph.rules import Rule
from harness.graph.withdrawal import OTHER_OUTPUT
from harness.plumbing.cache import Announce

type Unrecorded = tuple[Literal["skipped", "rejected", "error"], str]
"""The verdict of a fixture that has no bundle, and why."""


def run_fixtures(targets: Sequence[DreamTarget], output: Path, progress: Progress, *, force: bool) -> list[Outcome]:
    with lock_and_purge(output, progress):
        rules = {each.name: each.rule(RECORD_DREAM, force=force) for each in targets}
        ignored = {name: rule.why_ignored for name, rule in rules.items() if rule.why_ignored}
        failures: dict[str, Unrecorded] = {}
        if stale := {rule: reason for rule in rules.values() if not rule.why_ignored and (reason := rule.why_stale())}:
            bundles_due = (file for rule in stale for file in bundle_files(rule.target.folder))
            refuse_users_files([output / REPORT, *bundles_due], advice=OTHER_OUTPUT)
            withdraw(output / REPORT)
            failures = _record(stale, progress.announce)
        unscored: dict[str, Unrecorded] = {name: ("skipped", why) for name, why in ignored.items()}
        unscored |= failures
        bundles = {name: read_bundle(rule.path) for name, rule in rules.items() if name not in unscored}
        outcomes = [
            _outcome(each, bundles[each.name], executed=rules[each.name] in stale)
            if each.name in bundles
            else Outcome(each.fixture.id, each.database, *unscored[each.name])
            for each in targets
        ]
        write_run_report(output, outcomes, bundles)
        return outcomes


def _record(stale: dict[Rule[DreamTarget], str], announce: Announce) -> dict[str, Unrecorded]:
    from harness.dream.recording.recorder import Recorder, Treatment
    from harness.execution.blame import Faults
    from harness.execution.executors.local import LocalExecutor

    conditions = next(iter(stale)).target.conditions
    broke_the_build: set[str] = set()

    def record(target: DreamTarget) -> Bundle:
        with executor.servers.for_one_run(target.database) as provided:
            server, calls, faults = provided.server, provided.model_record.calls, Faults()
            with faults.noting():
                recorder = Recorder(target.fixture.spec, server, conditions.generation_model, conditions.redactor)
                ledger = Ledger(DreamBudget(max_proposal_attempts=1, max_model_calls=CALLS_PER_ATTEMPT))
                return if_providers_held(recorder.record(Treatment("dream-run", ledger)), calls)
            faults.settle(server, 0, calls, has_real_model=conditions.generation_model != SCRIPTED)
        fault = faults.listed()[0]
        if fault.blame == "build":
            broke_the_build.add(target.name)
        raise SetupError(f"{fault.message} {exception_in(fault.traceback or '')}".strip())

    with LocalExecutor(conditions, announce) as executor:
        failures = record_stale(stale, record, announce)
    return {name: ("rejected" if name in broke_the_build else "error", why) for name, why in failures.items()}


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
