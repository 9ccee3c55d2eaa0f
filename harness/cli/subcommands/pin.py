"""`pin`: updates the checksums of local Harbor tasks in their manifests."""

import argparse

from harness.catalog.wording import counted
from harness.cli.authoring import add_catalog_option, named_catalog
from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    add_catalog_option(parser)


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.authoring import pin_tasks

    pins = pin_tasks(named_catalog(options))
    changed = [each for each in pins if each.content]
    for each in changed:
        terminal.announce(f"pinned {each.path}: {each.checksum}")
    terminal.announce(f"{counted(len(changed), 'checksum')} updated, {len(pins) - len(changed)} already right.")
    return 0
