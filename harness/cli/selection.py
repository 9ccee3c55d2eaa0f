"""The options that choose targets, shared by the commands that run or inspect them."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from harness import settings

if TYPE_CHECKING:
    from harness.evidence.redaction import Redactor
    from harness.graph.targets import Target


def add_selection_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--id", action="append", default=[], help="select a workload; repeatable")
    add("--category", action="append", default=[], help="select a category; repeatable (default: acceptance)")
    add("--database", action="append", default=[], help="sqlite, seekdb or oceanbase; repeatable (default: sqlite)")
    add(
        "--manifest",
        type=Path,
        default=settings.default_catalog(),
        metavar="FILE|DIR",
        help="default: the built-in catalog",
    )
    add("--output", type=Path, default=settings.default_output(), metavar="DIR", help="default: %(default)s")
    add("--powercontext", metavar="VERSION|CHECKOUT|GIT_URL", help="the build to test (default: the pinned release)")
    add("--scripted-model", action="store_true", help="give the agent the scripted model, not the one in BUB_MODEL")
    add(
        "--sandbox",
        choices=("auto", "bubblewrap", "docker"),
        default="auto",
        help="default: bubblewrap wherever it can run the task",
    )
    add("--scheduler", metavar="ADDRESS", help="execute on this Dask cluster")
    add("--force", action="store_true", help="execute even what is fresh")
    add("--failure-policy", choices=("collect-all", "fail-fast"), default="collect-all", help="default: %(default)s")
    add(
        "-n",
        "--jobs",
        type=_positive,
        default=min((os.cpu_count() or 1) + 1, 8),
        help="targets at once (default: %(default)s)",
    )


def selected_targets(options: argparse.Namespace, redactor: "Redactor") -> "list[Target]":
    from harness.catalog.loading import load_catalog
    from harness.catalog.selection import select
    from harness.execution.conditions import Conditions
    from harness.graph.targets import make_targets
    from harness.system.builds import resolve_build

    redactor.learn("--powercontext", options.powercontext or "")
    workloads = select(load_catalog(options.manifest), options.id, options.category)
    external_url = settings.external_server_url()
    build = None if external_url and options.powercontext is None else resolve_build(options.powercontext)
    conditions = Conditions(build, external_url, options.scripted_model, redactor, options.sandbox, options.scheduler)
    databases = options.database or [settings.default_database()]
    return make_targets(workloads, databases, conditions, options.manifest, options.output)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)
