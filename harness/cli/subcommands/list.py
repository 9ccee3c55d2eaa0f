"""`list`: shows the catalog."""

import argparse

from harness.catalog.wording import counted
from harness.cli.authoring import add_catalog_option, named_catalog
from harness.cli.terminal import Terminal
from harness.config import SCRIPTED


def add_options(parser: argparse.ArgumentParser) -> None:
    add_catalog_option(parser)
    parser.add_argument("--id", action="append", default=[], help="show a workload; repeatable")
    parser.add_argument("--category", action="append", default=[], help="show a category; repeatable (default: all)")


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.catalog.documents.yaml_text import opening_comment
    from harness.commands.authoring import list_workloads

    workloads = list_workloads(named_catalog(options), options.id, options.category, options.config)
    rows = [("WORKLOAD", "FORM", "CATEGORIES", "MODELS", "ABOUT")]
    for workload in workloads:
        captures = any(action.needs_generation for action in workload.actions)
        needs = {
            "agent": workload.needs_model and workload.execution.model != SCRIPTED,
            "generation": captures or workload.is_paired or workload.wants.capture_events,
        }
        models = ", ".join(role for role, needed in needs.items() if needed) or "-"
        form = "task" if workload.task else "scenario"
        rows.append((workload.id, form, ", ".join(workload.categories), models, opening_comment(workload.path)))
    terminal.table(rows)
    terminal.announce(f"\n{counted(len(workloads), 'workload')}.")
    return 0
