"""`paired`: runs each workload with PowerContext off and on, and reports the difference."""

import argparse

from harness.cli.selection import add_run_options, policy_of, selection_of
from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, paired=True)
    parser.add_argument("--host", choices=("bub",), default="bub", help="the agent (default: %(default)s)")


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.paired import run_paired
    from harness.graph.summary import INDEX
    from harness.graph.targets import PAIRED

    outcomes, result = run_paired(selection_of(options, terminal), policy_of(options), terminal)
    output = options.output / PAIRED
    rows = [("WORKLOAD", "OFF", "ON", "GAIN WITH POWERCONTEXT")]
    for name, each in result.workloads.items():
        off, on = (f"{arm.passed} of {arm.runs}" for arm in (each.off, each.on))
        rows.append((name, off, on, str(each.difference)))
    terminal.results(rows)
    if broken := [each for each in outcomes if each.verdict == "error"]:
        lines = [(f"{each.database}/{each.workload}{each.attempt.suffix}", each.headline) for each in broken]
        terminal.results([("NOT SCORED", "WHY"), *lines])
    overall = result.overall
    terminal.announce(f"\nOff: {overall.off}\nOn:  {overall.on}")
    terminal.announce(f"Gain with PowerContext, by workload: {overall.difference}")
    terminal.announce(
        f"{result.conclusion}\n\n{len(outcomes)} runs {terminal.effort(outcomes)}. Report: {output / INDEX}"
    )
    return result.exit_code
