"""The options that choose targets, shared by the commands that run or inspect them."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.options import BUILD, add_agent_options, add_build_option, positive, variable_name
from harness.config import default_catalog, usable_cores

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal
    from harness.evidence.redaction import Redactor
    from harness.graph.targets import Target

MAX_TRIALS = 1000


def add_selection_options(parser: argparse.ArgumentParser, *, paired: bool = False) -> None:
    add, category = parser.add_argument, "paired" if paired else "acceptance"
    parser.set_defaults(paired=paired, default_category=category)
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
    add_build_option(parser)
    add_agent_options(parser)
    add("--scheduler", metavar="ADDRESS", help="execute on this Dask cluster")
    add("--stock", action="store_true", help="start each server and agent plainly, which is much slower")
    add(
        "--task-env",
        action="append",
        type=variable_name,
        default=[],
        metavar="NAME",
        help="let tasks read this variable; repeatable",
    )
    add("--force", action="store_true", help="execute even what is fresh")
    add("--trials", type=_trials, default=1, metavar="N", help="run each workload N times (default: 1)")
    if not paired:
        add("--baseline", metavar=BUILD, help="run this build too, and compare the other with it")
        add(
            "--failure-policy", choices=("collect-all", "fail-fast"), default="collect-all", help="default: %(default)s"
        )
    add(
        "-n",
        "--jobs",
        type=positive,
        default=min(2 * usable_cores(), 8),
        help="targets at once (default: %(default)s)",
    )


def selected_targets(options: argparse.Namespace, redactor: "Redactor") -> "list[Target]":
    from harness.catalog.loading import load_catalog
    from harness.catalog.selection import select
    from harness.execution.conditions import Conditions
    from harness.graph.targets import make_targets
    from harness.hosts.dialects import DIALECTS

    redactor.learn("--baseline", getattr(options, "baseline", None) or "")
    workloads = select(
        load_catalog(options.manifest, DIALECTS, options.config),
        options.id,
        options.category,
        default=options.default_category,
    )
    others = {"scripted_agent": options.scripted_model, "sandbox": options.sandbox, "scheduler": options.scheduler}
    others |= {"stock": options.stock, "task_env": tuple(options.task_env)}
    conditions = Conditions.for_build(options.powercontext, options.config, redactor, **others)
    databases = options.database or [options.config.default_database]
    return make_targets(
        workloads, databases, conditions, options.manifest, options.output, trials=options.trials, paired=options.paired
    )


def announce_server(targets: "list[Target]", terminal: "Terminal") -> None:
    if url := targets[0].conditions.external_url:
        terminal.announce(
            f"Using the server at {url}. Each run adds a Scope titled as a test, which cannot be deleted."
        )


def _trials(text: str) -> int:
    if (trials := positive(text)) > MAX_TRIALS:
        raise argparse.ArgumentTypeError(f"{text} is more than the limit of {MAX_TRIALS}")
    return trials
