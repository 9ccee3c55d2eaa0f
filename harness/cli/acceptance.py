"""`acceptance`: runs the selected workloads."""

import argparse
from typing import TYPE_CHECKING

from harness.cli.selection import add_selection_options, selected_targets

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal

add_options = add_selection_options


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.evidence.files import REPORT
    from harness.graph.acceptance import Policy, run_acceptance
    from harness.report.outcome import exit_code

    targets = selected_targets(options, terminal.redactor)
    if url := targets[0].conditions.external_url:
        terminal.announce(
            f"Using the server at {url}. Each run adds a Scope titled as a test, which cannot be deleted."
        )
    policy = Policy(options.jobs, options.force, options.failure_policy == "fail-fast")
    outcomes = run_acceptance(targets, options.output, policy, terminal)
    terminal.verdicts(outcomes, options.output / REPORT)
    return exit_code(outcomes)
