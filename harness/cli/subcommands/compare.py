"""`compare`: what changed between two sets of stored runs."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.terminal import Terminal
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.analysis.changes import Comparison, Summary

_MOST_FINDINGS = 30


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("before", type=Path, metavar="A", help="an output folder, a replay, or the name of a database under --output")
    add("after", type=Path, metavar="B", help="likewise; a regression is what A had and B has lost")
    add(
        "--output",
        type=Path,
        default=parser.get_default("config").default_output,
        metavar="DIR",
        help="for the reports (default: %(default)s)",
    )


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.compare import compare_runs

    comparison = compare_runs(options.before, options.after, options.output, options.config, terminal)
    show_comparison(comparison, options.output, terminal)
    if comparison.counts["not comparable"] == len(comparison.workloads):
        raise InputError("Nothing could be compared.")
    return comparison.exit_code


def show_comparison(comparison: "Comparison", output: Path, terminal: Terminal) -> None:
    terminal.announce(f"\nBefore: {comparison.before.label}\nAfter:  {comparison.after.label}")
    rows = [("WORKLOAD", "DATABASE", "CHANGE", "BEFORE", "AFTER", "")]
    for each in comparison.workloads:
        why = "" if each.change == "unchanged" else each.headline
        rows.append((each.workload, each.database, each.change, _result(each.before), _result(each.after), why))
    terminal.results(rows)
    changed = [
        (each.workload, each.database, finding.change, finding.before.state, finding.after.state, finding.subject)
        for each in comparison.workloads
        for finding in each.findings
        if finding.change != "unchanged" and finding.kind != "check"
    ]
    if changed:
        terminal.results([(*rows[0][:-1], "FACT OR QUESTION"), *changed[:_MOST_FINDINGS]])
    if len(changed) > _MOST_FINDINGS:
        terminal.announce(f"The report has {len(changed) - _MOST_FINDINGS} more.")
    terminal.announce(
        "\n".join(["", *comparison.caveats, f"{comparison.tally}. Comparison: {output / 'comparison.html'}"])
    )


def _result(side: "Summary | None") -> str:
    return side.result if side else "-"
