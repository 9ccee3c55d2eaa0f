"""The options that choose targets, shared by the commands that run or inspect them."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from harness.cli.options import BUILD, add_condition_options, positive
from harness.cli.terminal import Terminal
from harness.config import Embeddings, default_catalog, default_jobs

if TYPE_CHECKING:
    from harness.commands.selection import Selection
    from harness.graph.update import Policy

MAX_TRIALS = 1000


def add_selection_options(parser: argparse.ArgumentParser, *, paired: bool = False) -> None:
    add, category = parser.add_argument, "paired" if paired else "acceptance"
    add("--id", action="append", default=[], help="select a workload; repeatable")
    add("--category", action="append", default=[], help=f"select a category; repeatable (default: {category})")
    add(
        "--database",
        action="append",
        type=str.lower,
        default=[],
        help="sqlite, seekdb or oceanbase; repeatable (default: sqlite)",
    )
    add(
        "--manifest",
        type=Path,
        default=default_catalog(),
        metavar="FILE|DIR",
        help="default: the built-in catalog",
    )
    add(
        "--output",
        type=Path,
        default=parser.get_default("config").default_output,
        metavar="DIR",
        help="default: %(default)s",
    )
    add_condition_options(parser)
    add(
        "--embeddings",
        type=str.lower,
        choices=get_args(Embeddings.__value__),
        help="give every server this embedding model (default: each workload's own)",
    )
    add("--scheduler", metavar="ADDRESS", help="execute on this Dask cluster")
    add("--trials", type=_trials, default=1, metavar="N", help="run each workload N times (default: 1)")


def add_run_options(parser: argparse.ArgumentParser, *, paired: bool = False) -> None:
    """Those that select targets, and those that say how to run them."""
    add_selection_options(parser, paired=paired)
    add = parser.add_argument
    add("--force", action="store_true", help="execute even what is fresh")
    if not paired:
        add("--baseline", metavar=BUILD, help="run this build too, and compare the other with it")
        add(
            "--failure-policy", choices=("collect-all", "fail-fast"), default="collect-all", help="default: %(default)s"
        )
    add(
        "-n",
        "--jobs",
        type=positive,
        default=default_jobs(),
        help="targets at once (default: %(default)s)",
    )


def selection_of(options: argparse.Namespace, terminal: Terminal) -> "Selection":
    from harness.commands.selection import Selection

    same_names = {each.name: getattr(options, each.name) for each in fields(Selection) if each.name in options}
    chosen = {"ids": options.id, "categories": options.category, "databases": options.database}
    return Selection(**same_names, **chosen, redactor=terminal.redactor)


def policy_of(options: argparse.Namespace) -> "Policy":
    from harness.graph.update import Policy

    return Policy(options.jobs, options.force, getattr(options, "failure_policy", None) == "fail-fast")


def _trials(text: str) -> int:
    if (trials := positive(text)) > MAX_TRIALS:
        raise argparse.ArgumentTypeError(f"{text} is more than the limit of {MAX_TRIALS}")
    return trials
