"""`validate`: reports every problem in a catalog, and runs nothing."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.authoring import add_catalog_option, counted, named_catalog

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    add_catalog_option(parser)
    parser.add_argument("--write-schemas", type=Path, metavar="DIR", help="write JSON Schemas for editors instead")


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.catalog.lint.review import review
    from harness.catalog.loading import read_catalog
    from harness.errors import InputError
    from harness.hosts.dialects import DIALECTS
    from harness.plumbing.cores import on_every_core

    if options.write_schemas:
        from harness.cli.schemas import write_schemas

        return write_schemas(options.write_schemas, terminal)
    workloads, problems = read_catalog(named_catalog(options), DIALECTS, options.config)
    problems += (problem for found in on_every_core(review, workloads) for problem in found)
    if problems:
        raise InputError("\n".join([f"{counted(len(problems), 'problem')}.", *problems]))
    terminal.announce(f"{counted(len(workloads), 'workload')}, no problems.")
    return 0
