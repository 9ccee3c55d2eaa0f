"""`validate`: reports every problem in a catalog, and runs nothing."""

import argparse
from pathlib import Path

from harness.catalog.wording import counted
from harness.cli.authoring import add_catalog_option, named_catalog
from harness.cli.terminal import Terminal
from harness.errors import InputError


def add_options(parser: argparse.ArgumentParser) -> None:
    add_catalog_option(parser)
    parser.add_argument("--write-schemas", type=Path, metavar="DIR", help="write JSON Schemas for editors instead")


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.authoring import validate, write_schemas

    if options.write_schemas:
        terminal.announce("\n".join(f"Wrote {path}." for path in write_schemas(options.write_schemas)))
        return 0
    workloads, problems = validate(named_catalog(options), options.config)
    if problems:
        raise InputError("\n".join([f"{counted(len(problems), 'problem')}.", *problems]))
    terminal.announce(f"{counted(len(workloads), 'workload')}, no problems.")
    return 0
