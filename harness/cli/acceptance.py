"""`acceptance`: runs the selected workloads."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.selection import add_selection_options, announce_server, selected_targets

if TYPE_CHECKING:
    from harness.analysis.outcome import Outcome
    from harness.analysis.trials import TrialsResult
    from harness.cli.terminal import Terminal
    from harness.execution.executors.executor import Executor


def add_options(parser: argparse.ArgumentParser) -> None:
    add_selection_options(parser)
    parser.add_argument("--watch", action="store_true", help="stay running, and redo what each edit makes stale")


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    if options.watch:
        from harness.commands.watch import watch

        return watch(options, terminal, run_once)
    return run_once(options, terminal)


def run_once(options: argparse.Namespace, terminal: "Terminal", executor: "Executor | None" = None) -> int:
    from harness.analysis.outcome import exit_code
    from harness.cli.failure import withdrawing_selection
    from harness.graph.acceptance import Policy, brought_up_to_date
    from harness.graph.summary import write_summary

    terminal.restart_clock()
    with withdrawing_selection(options):
        targets = selected_targets(options, terminal.redactor)
    policy = Policy(options.jobs, options.force, options.failure_policy == "fail-fast")
    if options.baseline is not None:
        from harness.cli.compare import show_comparison
        from harness.commands.baseline import baseline_targets, run_against_baseline

        with withdrawing_selection(options):
            baseline = baseline_targets(targets, options.baseline)
        compared = run_against_baseline(targets, baseline, policy, terminal, executor)
        _show(compared.outcomes, compared.trials, options.output, terminal)
        show_comparison(compared.comparison, options.output, terminal)
        return max(exit_code(compared.outcomes), compared.comparison.exit_code)
    announce_server(targets, terminal)
    with brought_up_to_date(targets, options.output, policy, terminal, executor) as outcomes:
        trials = write_summary(options.output, outcomes)
    _show(outcomes, trials, options.output, terminal)
    return exit_code(outcomes)


def _show(outcomes: "Sequence[Outcome]", trials: "TrialsResult | None", output: Path, terminal: "Terminal") -> None:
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
