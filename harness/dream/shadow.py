"""Runs a registered experiment: baselines on the evaluated server, and shadow attempts on a throw-away copy of it."""

import sqlite3
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import Cost
from harness.dream.bundles.store import BUNDLE, bundle_files, read_bundle
from harness.dream.experiments.registration import Experiment
from harness.dream.providers import if_providers_held
from harness.dream.recording.ledger import Ledger
from harness.dream.reporting import EXPERIMENT_REPORTS
from harness.dream.targets import FIXTURE_INPUT, RECORD_ONCE, DreamTarget, record_stale
from harness.errors import InputError, SetupError
from harness.evidence.files import Stamp, read_stamp, withdraw, write_json
from harness.evidence.ownership import refuse_users_files
from harness.execution.conditions import Conditions
from harness.graph.rules import Rule
from harness.graph.withdrawal import OTHER_OUTPUT
from harness.plumbing.cache import Announce
from harness.system.server import Server

REGISTRATION = "registration.json"
DATABASE = "sqlite"


def run_experiment(experiment: Experiment, conditions: Conditions, folder: Path, announce: Announce) -> int:
    """Returns how many workloads it executed. A failed attempt is a result, and is never made again."""
    rules = [DreamTarget(each, DATABASE, conditions, folder).rule(RECORD_ONCE) for each in experiment.fixtures]
    written = [folder / name for name in EXPERIMENT_REPORTS]
    written += (file for rule in rules for file in bundle_files(rule.target.folder))
    if any(rule.why_stale() for rule in rules):
        refuse_users_files(written, advice=OTHER_OUTPUT)
    if not (folder / REGISTRATION).exists():
        write_json(folder / REGISTRATION, experiment.registration, {}, {})
        announce(f"Registered the new experiment {experiment.name}")
    stale, spent = {}, list[Cost]()
    for rule in rules:
        if reason := rule.why_stale():
            if isinstance(rule.stamp, Stamp):  # a second roll would erase the proposals and their scores
                raise InputError(
                    f"The experiment {experiment.name} has results in {folder}, and since then {reason}. "
                    "To run it under the new conditions, give it another `id` or pass another --output."
                )
            stale[rule] = reason
        else:
            spent += [attempt.cost for attempt in read_bundle(rule.path).attempts]
    if stale:
        withdraw_decision(folder)
        if failures := _record(experiment, stale, Ledger(experiment.budget, spent), announce):
            raise SetupError("\n".join(f"{name}: {cause}" for name, cause in failures.items()))
    return len(stale)


def withdraw_decision(folder: Path) -> None:
    for name in EXPERIMENT_REPORTS:
        withdraw(folder / name)


def recorded_bundles(experiment: Experiment, folder: Path) -> dict[str, Bundle]:
    paths = {each.id: folder / DATABASE / each.id / BUNDLE for each in experiment.fixtures}
    # An interrupted run can leave bundles from two builds or models, which must not be compared as one experiment.
    stamps = [read_stamp(path) for path in paths.values()]
    conditions = [{**stamp.inputs, FIXTURE_INPUT: ""} if isinstance(stamp, Stamp) else None for stamp in stamps]
    if not all(each and each == conditions[0] for each in conditions):
        raise InputError(
            f"The experiment {experiment.name} has not run to its end in {folder.parent}. Run `dream experiment` "
            "first. Changing an experiment or one of its fixtures makes a new experiment."
        )
    return {name: read_bundle(path) for name, path in paths.items()}


def _record(
    experiment: Experiment, stale: dict[Rule[DreamTarget], str], ledger: Ledger, announce: Announce
) -> dict[str, str]:
    from harness.dream.recording.recorder import Recorder, Treatment
    from harness.execution.executors.local import LocalExecutor

    conditions, spec = next(iter(stale)).target.conditions, experiment.spec

    def record(target: DreamTarget) -> Bundle:
        with ExitStack() as running:
            live, copy = (
                running.enter_context(executor.supervisor.temporary_folder(n)) for n in ("evaluated", "shadow")
            )
            provided = []

            def server_on(home: Path) -> Server:
                provided.append(running.enter_context(executor.servers.for_one_run(DATABASE, home)))
                return provided[-1].server

            recorder = Recorder(target.fixture.spec, server_on(live), conditions.generation_model, conditions.redactor)
            # Before the baseline: a server that holds its Candidate would answer with that, and call no model.
            _copy_database(live, copy)
            rule = spec.second_attempt if spec.workloads[target.fixture.id] == "experimental" else None
            bundle = recorder.record(Treatment(experiment.name, ledger, rule, cache(lambda: server_on(copy))))
            return if_providers_held(bundle, (call for each in provided for call in each.model_record.calls))

    with LocalExecutor(conditions, announce) as executor:
        return record_stale(stale, record, announce)


def _copy_database(source: Path, destination: Path) -> None:
    for file in source.glob("*.db"):
        with closing(sqlite3.connect(file)) as original, closing(sqlite3.connect(destination / file.name)) as copy:
            original.backup(copy)
