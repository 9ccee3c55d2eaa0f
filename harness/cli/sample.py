"""`sample`: turns a user's copy of a public data set into a workload."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.authoring import command_for, counted

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", choices=("locomo",), help="the kind of data set")
    parser.add_argument("source", type=Path, metavar="FILE", help="your copy, such as locomo10.json")
    parser.add_argument("--conversation", required=True, metavar="ID", help="such as conv-30")
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="the catalog to add the workload to")


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.catalog.authoring.scaffold import add_to_catalog
    from harness.catalog.samplers.sampling import sample_locomo

    sample = sample_locomo(options.source, options.conversation, options.output)
    path = add_to_catalog(options.output, sample.id, sample.files)
    terminal.announce(f"Wrote {path}: {counted(sample.turns, 'turn')} and {counted(sample.questions, 'question')}.")
    if sample.left_out:
        terminal.announce(f"Left out, as they name no gold turn: {', '.join(sample.left_out)}.")
    terminal.announce("It holds LoCoMo's text, so check that licence before you share it. Run it with:")
    terminal.announce(f"  {command_for('acceptance', options.output, '--id', sample.id)}")
    return 0
