"""`new`: writes a working workload to start from."""

import argparse
from pathlib import Path

from harness.cli.authoring import command_for
from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="lower-case letters, digits, '-' and '_'")
    parser.add_argument("--harbor", action="store_true", help="write a Harbor task and its manifest, not a scenario")
    parser.add_argument(
        "--manifest",
        type=Path,
        default=Path("workloads"),
        metavar="DIR",
        help="the catalog to add it to (default: %(default)s)",
    )


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.authoring import new_workload

    folder, name = options.manifest, options.id
    path = new_workload(folder, name, harbor=options.harbor)
    task = f" and the task {folder / 'tasks' / name}" if options.harbor else ""
    terminal.announce(f"Wrote {path}{task}. It passes as it is. Edit it, then run:")
    terminal.announce(f"  {command_for('pin' if options.harbor else 'validate', folder)}")
    terminal.announce(f"  {command_for('acceptance', folder, '--id', name)}")
    return 0
