"""`dream`: records Dream fixtures, replays their bundles, and runs the shadow experiment."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from harness.analysis.outcome import exit_code
from harness.cli.options import add_build_option, add_command
from harness.cli.terminal import Terminal

if TYPE_CHECKING:
    from harness.commands.dream import Dreams
    from harness.dream.experiments.decision import ExperimentResult


def add_options(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(name: str, act: object, purpose: str, *, output: bool = True) -> argparse.ArgumentParser:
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


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    return int(options.act(options, terminal))


def _run_fixtures(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.evidence.files import REPORT

    outcomes = _dreams(options, terminal).record(
        options.fixtures, options.id, options.category, options.database, force=options.force
    )
    terminal.verdicts(outcomes, options.output / REPORT)
    return exit_code(outcomes)


def _replay(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.bundles import replay_decisions
    from harness.dream.bundles.replay import KEY

    asked = {name: value for name in KEY if (value := getattr(options, name)) is not None}
    for decision in replay_decisions(options.bundle, asked):
        terminal.announce(json.dumps(decision))
    return 0


def _coverage(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.bundles import replay_coverage

    terminal.announce(json.dumps(replay_coverage(options.bundle), indent=2))
    return 0


def _experiment(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.dream.experiments.registration import load_experiment

    experiment = load_experiment(options.experiment)
    return _show_gate(
        _dreams(options, terminal).run_experiment(experiment), experiment.folder(options.output), terminal
    )


def _export(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.dream.experiments.registration import load_experiment

    experiment = load_experiment(options.experiment)
    proposals = _dreams(options, terminal).export_sheet(experiment, options.sheet)
    scale = experiment.spec.review
    terminal.announce(
        f"Wrote {proposals} proposals to {options.sheet}. Give {scale.reviewers} reviewers a copy each, "
        f"and nothing else, to score from {scale.lowest_score} to {scale.highest_score}."
    )
    return 0


def _import(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.dream.experiments.registration import load_experiment

    experiment = load_experiment(options.experiment)
    comparison = _dreams(options, terminal).import_sheets(experiment, options.sheets, options.reviewer)
    return _show_gate(comparison, experiment.folder(options.output), terminal)


def _purge(options: argparse.Namespace, terminal: Terminal) -> int:
    return 0 if _dreams(options, terminal).purge() else 3


def _show_gate(comparison: "ExperimentResult", folder: Path, terminal: Terminal) -> int:
    from harness.dream.reporting import PAGE, caveats, workload_table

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


def _dreams(options: argparse.Namespace, terminal: Terminal) -> "Dreams":
    from harness.commands.dream import Dreams

    return Dreams(options.output, options.config, terminal.redactor, terminal, getattr(options, "powercontext", None))
