"""`status`: what `acceptance` would do with the same options."""

import argparse

from harness.cli.selection import add_run_options, selection_of
from harness.cli.terminal import Terminal

add_options = add_run_options


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.status import target_statuses

    statuses = target_statuses(selection_of(options, terminal), force=options.force)
    rows = [(each.name, each.needs, each.verdict or "-", each.reason) for each in statuses]
    terminal.table([("TARGET", "NEEDS", "VERDICT", "WHY"), *rows])
    stale, skipped = (
        sum(each.needs != "nothing" for each in statuses),
        sum(each.verdict == "skipped" for each in statuses),
    )
    terminal.announce(
        f"\n{len(statuses) - stale - skipped} fresh, {stale} stale{f', {skipped} skipped' if skipped else ''}."
    )
    return 0
