"""What the authoring commands share: how a catalog is named, and the command to run next."""

import argparse
import shlex
from pathlib import Path

from harness.config import default_catalog


def add_catalog_option(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("catalog", nargs="?", type=Path, metavar="FILE|DIR", help="default: the built-in catalog")
    either.add_argument("--manifest", type=Path, metavar="FILE|DIR", help="the same, as `acceptance` spells it")


def named_catalog(options: argparse.Namespace) -> Path:
    return Path(options.catalog or options.manifest or default_catalog())


def command_for(command: str, catalog: Path, *options: str) -> str:
    manifest = [] if catalog.resolve() == default_catalog().resolve() else ["--manifest", str(catalog)]
    return shlex.join(["powercontext-e2e", command, *manifest, *options])
