"""`list`: shows the catalog."""

import argparse
from typing import TYPE_CHECKING

from harness.cli.authoring import add_catalog_option, counted, named_catalog

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    add_catalog_option(parser)
    parser.add_argument("--id", action="append", default=[], help="show a workload; repeatable")
    parser.add_argument("--category", action="append", default=[], help="show a category; repeatable (default: all)")


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.catalog.documents.yaml_text import opening_comment
    from harness.catalog.loading import load_catalog
    from harness.catalog.selection import select
    from harness.catalog.workload import memory_evaluation, sessions_of

    workloads = load_catalog(named_catalog(options), options.config)
    if options.id or options.category:
        workloads = select(workloads, options.id, options.category)
    rows = [("WORKLOAD", "FORM", "CATEGORIES", "MODELS", "ABOUT")]
    for workload in sorted(workloads, key=lambda each: each.id):
        spec, memory = workload.spec, memory_evaluation(workload.spec)
        sessions = sessions_of(spec)
        captures = any(action.capture for session in sessions for action in session.before)
        needs = {
            "agent": spec.needs_model,
            "generation": captures or spec.is_paired or (memory and memory.capture_events),
        }
        models = ", ".join(role for role, needed in needs.items() if needed) or "-"
        form = "scenario" if sessions else "task"
        rows.append((spec.id, form, ", ".join(spec.categories), models, opening_comment(workload.path)))
    terminal.table(rows)
    terminal.announce(f"\n{counted(len(workloads), 'workload')}.")
    return 0
