"""`dream`: records Dream fixtures, replays their bundles, and runs the shadow experiment."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.options import add_build_option, add_command
from harness.errors import InputError, suggest

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal
    from harness.dream.experiments.registration import Experiment
    from harness.dream.targets import DreamTarget
    from harness.execution.conditions import Conditions

type Action = Callable[[argparse.Namespace, "Terminal"], int]

_DATABASES = ("sqlite", "seekdb")


def add_options(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(name: str, act: Action, purpose: str, *, output: bool = True) -> argparse.ArgumentParser:
        own = add_command(actions.add_parser, name, purpose)
        own.set_defaults(act=act)
        if output:
            default = parser.get_default("config").default_output / "dream"
            own.add_argument("--output", type=Path, default=default, metavar="DIR", help="default: %(default)s")
        return own

    add_build_option(
        own := action("run", _run_fixtures, "record each selected fixture's Dream, redoing only what is stale")
    )
    add = own.add_argument
    add("--fixtures", type=Path, metavar="FILE|DIR", help="default: the built-in fixtures")
    add("--id", action="append", default=[], help="select a fixture; repeatable")
    add("--category", action="append", default=[], help="select a category; repeatable (default: dream)")
    add(
        "--database", type=str.lower, action="append", default=[], help="sqlite or seekdb; repeatable (default: sqlite)"
    )
    add("--force", action="store_true", help="execute even what is fresh")

    add = action(
        "replay", _replay, "look up one decision in a bundle, or all that it requests", output=False
    ).add_argument
    add("bundle", type=Path, metavar="BUNDLE")
    for name in ("observations-digest", "action-signature", "trajectory-id", "decision-id"):
        add(f"--{name}", metavar=name.rpartition("-")[2].upper())
    add("--ordering", type=int, metavar="N")

    add = action("coverage", _coverage, "say how much of what was requested can be replayed", output=False).add_argument
    add("bundle", type=Path, metavar="BUNDLE|DIR")

    add_build_option(
        own := action("experiment", _experiment, "register and run a shadow experiment, and report its exit gate")
    )
    add = own.add_argument
    add("experiment", type=Path, metavar="EXPERIMENT")

    add = action("export", _export, "write an experiment's blinded review sheet").add_argument
    add("experiment", type=Path, metavar="EXPERIMENT")
    add("sheet", type=Path, metavar="SHEET.csv")

    add = action("import", _import, "read filled-in review sheets, and report the exit gate").add_argument
    add("experiment", type=Path, metavar="EXPERIMENT")
    add("sheets", type=Path, nargs="+", metavar="SHEET.csv")
    add("--reviewer", metavar="NAME", help="for rows that name no reviewer")

    action("purge", _purge, "erase the kept proposals that are past their retention")


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    return int(options.act(options, terminal))


def _run_fixtures(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.analysis.outcome import exit_code
    from harness.dream.running import run_fixtures
    from harness.evidence.files import REPORT, withdraw
    from harness.graph.withdrawal import withdrawing_on_failure

    with withdrawing_on_failure(options.output, lambda output: withdraw(output / REPORT)):
        targets = _selected_targets(options, terminal)
        outcomes = run_fixtures(targets, options.output, terminal, force=options.force)
    terminal.verdicts(outcomes, options.output / REPORT)
    return exit_code(outcomes)


def _selected_targets(options: argparse.Namespace, terminal: "Terminal") -> "list[DreamTarget]":
    from harness.catalog.selection import select
    from harness.dream.fixture import BUILT_IN_FIXTURES, load_fixtures
    from harness.dream.targets import DreamTarget

    catalog = load_fixtures(options.fixtures or BUILT_IN_FIXTURES)
    fixtures = select(catalog, options.id, options.category, default="dream")
    databases = list(dict.fromkeys(options.database or [options.config.default_database]))
    for database in set(databases).difference(_DATABASES):
        raise InputError(f"Dream fixtures do not run on '{database}'. {suggest(database, list(_DATABASES))}")
    conditions = _conditions(options, terminal)
    if url := conditions.external_url:
        if len(databases) > 1:
            raise InputError("POWERCONTEXT_CLIENT_SERVER_URL names one server. Pass one --database.")
        terminal.announce(f"Using the server at {url}. Each fixture adds a test Scope, which cannot be deleted.")
    return [DreamTarget(each, database, conditions, options.output) for database in databases for each in fixtures]


def _replay(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.dream.bundles.replay import KEY, key_of, replay
    from harness.dream.bundles.store import read_bundle

    asked = {name: value for name in KEY if (value := getattr(options, name)) is not None}
    if asked and not asked.keys() >= {"observations_digest", "action_signature"}:
        raise InputError("A look-up needs both --observations-digest and --action-signature.")
    bundle = read_bundle(options.bundle)
    in_order = sorted(bundle.requested_decisions, key=lambda each: (each.trajectory_id, each.ordering))
    for key in [asked] if asked else map(key_of, in_order):
        terminal.announce(json.dumps({**replay(bundle, key).as_json(), "request": key}))
    return 0


def _coverage(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.dream.bundles.replay import coverage
    from harness.dream.bundles.store import BUNDLE, read_bundle

    if not (paths := sorted(options.bundle.rglob(BUNDLE)) if options.bundle.is_dir() else [options.bundle]):
        raise InputError(f"{options.bundle}: holds no {BUNDLE}.")
    bundles = [read_bundle(path) for path in paths]
    parts = [
        {
            "workload": each.workload.fixture_id or each.bundle_id,
            "policy": each.workload.treatment,
            "operation": each.workload.operation,
            "environment": each.execution.database,
            **coverage([each]).as_json(),
        }
        for each in bundles
    ]
    whole = parts[0] if len(parts) == 1 else {**coverage(bundles).as_json(), "workloads": parts}
    terminal.announce(json.dumps(whole, indent=2))
    return 0


def _experiment(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.dream.experiments.registration import load_experiment
    from harness.dream.experiments.shadow import run_experiment, withdraw_decision
    from harness.dream.targets import lock_and_purge
    from harness.graph.withdrawal import withdrawing_on_failure

    experiment = load_experiment(options.experiment)
    folder = experiment.folder(options.output)
    with withdrawing_on_failure(options.output, lambda _: withdraw_decision(folder)):
        if (conditions := _conditions(options, terminal)).external_url:
            raise InputError(
                "A shadow attempt needs a copy of the server's data. Unset POWERCONTEXT_CLIENT_SERVER_URL."
            )
        with lock_and_purge(options.output, terminal):
            executed = run_experiment(experiment, conditions, folder, terminal.announce)
            terminal.announce(f"{executed} of {len(experiment.fixtures)} workloads executed.")
            return _report_gate(experiment, options.output, terminal)


def _export(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.dream.experiments.registration import load_experiment
    from harness.dream.experiments.review import items_of
    from harness.dream.experiments.shadow import recorded_bundles
    from harness.dream.experiments.sheet import review_sheet
    from harness.dream.targets import lock_and_purge

    experiment = load_experiment(options.experiment)
    if options.sheet.exists(follow_symlinks=False):
        raise InputError(f"{options.sheet}: exists, and may hold scores. Name a new file.")
    with lock_and_purge(options.output, terminal):
        bundles = recorded_bundles(experiment, experiment.folder(options.output))
    content = review_sheet(experiment, bundles, terminal.redactor)
    with options.sheet.open("xb") as sheet:
        sheet.write(content)
    scale = experiment.spec.review
    terminal.announce(
        f"Wrote {len(items_of(bundles))} proposals to {options.sheet}. Give {scale.reviewers} reviewers a copy each, "
        f"and nothing else, to score from {scale.lowest_score} to {scale.highest_score}."
    )
    return 0


def _import(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.dream.experiments.registration import load_experiment
    from harness.dream.experiments.review import items_of, store_scores
    from harness.dream.experiments.shadow import recorded_bundles
    from harness.dream.experiments.sheet import read_sheets
    from harness.dream.reporting import EXPERIMENT_REPORTS
    from harness.dream.targets import lock_and_purge
    from harness.evidence.ownership import refuse_users_files

    experiment = load_experiment(options.experiment)
    folder = experiment.folder(options.output)
    with lock_and_purge(options.output, terminal):
        items = list(items_of(recorded_bundles(experiment, folder)))
        scores = read_sheets(options.sheets, items, experiment.spec.review, options.reviewer)
        refuse_users_files(folder / name for name in EXPERIMENT_REPORTS)
        changed = store_scores(folder, scores, terminal.redactor)
        terminal.announce(f"Imported {len(scores)} scores{f', {changed} in place of earlier ones' if changed else ''}.")
        return _report_gate(experiment, options.output, terminal)


def _purge(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.dream.targets import lock_and_purge

    if not options.output.exists():
        raise InputError(f"--output {options.output}: no such folder.")
    with lock_and_purge(options.output, terminal) as all_checked:
        return 0 if all_checked else 3


def _report_gate(experiment: "Experiment", output: Path, terminal: "Terminal") -> int:
    from harness.dream.experiments.decision import Comparison
    from harness.dream.experiments.review import stored_scores
    from harness.dream.experiments.shadow import recorded_bundles
    from harness.dream.reporting import PAGE, caveats, workload_table, write_experiment_reports

    folder = experiment.folder(output)
    comparison = Comparison(experiment.spec, recorded_bundles(experiment, folder), stored_scores(folder))
    write_experiment_reports(folder, comparison)
    gate = comparison.gate
    terminal.announce("")
    terminal.table(workload_table(comparison))
    advice = ["Use `dream export`, then `dream import`."] if gate.decision == "awaiting review" else []
    terminal.announce("\n".join([f"\nExit gate: {gate.decision}.", *gate.reasons, *advice, *caveats(comparison)]))
    terminal.announce(f"Report: {folder / PAGE}")
    baselines = comparison.attempts("baseline")
    if baselines and all(attempt.result.error_code for attempt in baselines):
        return 3  # nothing was measured
    return 1 if comparison.stopped or comparison.violations else 0


def _conditions(options: argparse.Namespace, terminal: "Terminal") -> "Conditions":
    from harness.execution.conditions import Conditions

    # No agent takes part, so against the user's own server nothing is built.
    return Conditions.for_build(
        None if options.config.external_url else options.powercontext, options.config, terminal.redactor
    )
