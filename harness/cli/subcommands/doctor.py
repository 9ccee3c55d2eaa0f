"""`doctor`: tries what a run needs, and prints the fix for whatever is missing. It runs no workload."""

import argparse

from harness.cli.options import add_build_option
from harness.cli.terminal import Terminal
from harness.errors import SetupError


def add_options(parser: argparse.ArgumentParser) -> None:
    add_build_option(parser)


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.doctor import can_run_acceptance, diagnose
    from harness.execution.conditions import Conditions

    diagnoses = []
    for each in diagnose(
        Conditions.for_build(options.powercontext, options.config, terminal.redactor), terminal.announce
    ):
        diagnoses.append(each)
        state = "ok" if each.works else "missing"
        terminal.announce(f"{state:<8} {each.part:<12} " + each.detail.replace("\n", "\n" + " " * 22))
    if can_run_acceptance(diagnoses):
        terminal.announce("\n`acceptance` can run. Anything missing above is optional.")
        return 0
    terminal.announce("\n`acceptance` cannot run: it needs the runtime, the server, and bubblewrap or Docker.")
    return SetupError.exit_code
