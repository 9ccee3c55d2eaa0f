"""`rescore`: scores stored replays again."""

import argparse
from pathlib import Path

from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="REPLAY|DIR",
        help="a replay, scored by the manifest inside it; or a folder, scored by the manifests as they are now "
        "(default: the output folder)",
    )
    parser.add_argument("--output", type=Path, metavar="DIR", help="where the reports go (default: beside each replay)")
    parser.add_argument("--manifest", type=Path, metavar="FILE|DIR", help="take the expectations from here")


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.rescore import rescore
    from harness.evidence.files import REPORT

    rescored = rescore(options.source, options.output, options.manifest, options.config, terminal)
    terminal.verdicts(rescored.outcomes, rescored.output / REPORT)
    return rescored.exit_code
