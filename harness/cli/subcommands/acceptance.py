"""`acceptance`: runs the selected workloads."""

import argparse
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from harness.analysis.outcome import Outcome
from harness.cli.selection import add_run_options, policy_of, selection_of
from harness.cli.terminal import Terminal
from harness.errors import HarnessError

if TYPE_CHECKING:
    from harness.analysis.trials import TrialsResult
    from harness.commands.acceptance import AcceptanceResult


def add_options(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    parser.add_argument("--watch", action="store_true", help="stay running, and redo what each edit makes stale")


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.acceptance import run_acceptance

    selection, policy = selection_of(options, terminal), policy_of(options)
    if not options.watch:
        return _show_result(run_acceptance(selection, policy, terminal), options.output, terminal)
    from harness.commands.watch import watch

    with closing(watch(selection, policy, terminal, on_edit=terminal.restart_clock)) as results:
        for result in results:
            if isinstance(result, HarnessError):
                terminal.error(str(result))
            else:
                _show_result(result, options.output, terminal)
            terminal.announce("\nWatching for edits. Ctrl-C ends this.")
    return 0


def _show_result(result: "AcceptanceResult", output: Path, terminal: Terminal) -> int:
    _show(result.outcomes, result.trials, output, terminal)
    if result.comparison:
        from harness.cli.subcommands.compare import show_comparison

        show_comparison(result.comparison, output, terminal)
    return result.exit_code


def _show(outcomes: Sequence[Outcome], trials: "TrialsResult | None", output: Path, terminal: Terminal) -> None:
    from harness.graph.summary import INDEX

    if trials is None:
        return terminal.verdicts(outcomes, output / INDEX)
    failures = {(each.workload, each.database): each for each in outcomes if each.verdict == "rejected"}
    failures |= {(each.workload, each.database): each for each in outcomes if each.verdict == "error"}
    rows = [("WORKLOAD", "DATABASE", "VERDICT", "PASSED", "95% INTERVAL", "")]
    for each in trials.workloads:
        failure = failures.get((each.workload, each.database))
        verdict = "flaky" if each.flaky and not each.errors else failure.verdict if failure else "accepted"
        rate = f"{each.passed} of {each.trials}", f"{each.interval.low:.0%} to {each.interval.high:.0%}"
        rows.append((each.workload, each.database, verdict, *rate, failure.headline if failure else ""))
    terminal.results(rows)
    powers = ", ".join(f"pass^{k} {chance:.0%}" for k, chance in trials.pass_power.items())
    flaky = ", ".join(f"{each.database}/{each.workload}" for each in trials.flaky)
    terminal.announce(f"\n{powers}. Flaky: {flaky or 'none'}.")
    return terminal.totals(outcomes, output / INDEX)
