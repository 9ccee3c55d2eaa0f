"""`pin`: updates the checksums of local Harbor tasks in their manifests."""

import argparse
from typing import TYPE_CHECKING

from harness.cli.authoring import add_catalog_option, counted, named_catalog

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal


def add_options(parser: argparse.ArgumentParser) -> None:
    add_catalog_option(parser)


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.catalog.authoring.pinning import pin, pins_local_task
    from harness.catalog.documents.yaml_text import read_yaml
    from harness.catalog.loading import workload_files
    from harness.errors import InputError
    from harness.evidence.files import write_atomically

    pins, problems = [], []
    for path in workload_files(named_catalog(options)):
        try:
            if pins_local_task(document := read_yaml(path)):
                pins.append(pin(document))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join([*problems, "No file was changed."]))
    for each in pins:
        if each.content:
            mode = each.path.stat().st_mode
            write_atomically(each.path.resolve(), each.content)
            each.path.chmod(mode)
            terminal.announce(f"pinned {each.path}: {each.checksum}")
    changed = sum(bool(each.content) for each in pins)
    terminal.announce(f"{counted(changed, 'checksum')} updated, {len(pins) - changed} already right.")
    return 0
