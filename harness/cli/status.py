"""`status`: what `acceptance` would do with the same options."""

import argparse
from typing import TYPE_CHECKING

from harness.cli.selection import add_selection_options, selected_targets

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal

add_options = add_selection_options


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.graph.freshness import Stage, plan
    from harness.graph.targets import BASELINE

    targets = selected_targets(options, terminal.redactor)
    if options.baseline is not None:
        from harness.commands.baseline import baseline_targets

        targets += baseline_targets(targets, options.baseline)
    plans = [plan(target, force=options.force) for target in targets]
    rows = [("TARGET", "NEEDS", "VERDICT", "WHY")]
    for each in plans:
        needs = "nothing" if each.first_stage is Stage.DONE else each.first_stage.name.lower()
        name = each.target.name if each.target.output == options.output else f"{BASELINE}/{each.target.name}"
        rows.append((name, needs, each.evaluation.notes["verdict"] if each.evaluation else "-", each.reason))
    terminal.table(rows)
    fresh = sum(each.first_stage is Stage.DONE for each in plans)
    terminal.announce(f"\n{fresh} fresh, {len(plans) - fresh} stale.")
    return 0
