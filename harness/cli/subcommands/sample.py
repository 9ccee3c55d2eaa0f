"""`sample`: turns a user's copy of a data set into workloads."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.authoring import command_for
from harness.cli.terminal import Terminal
from harness.errors import InputError, describe

if TYPE_CHECKING:
    from harness.catalog.samplers.sampler import Sampler


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="locomo, or a sampler that a package adds")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="see `sample NAME --help`")


def run(options: argparse.Namespace, terminal: Terminal) -> int:
    from harness.commands.sample import find_sampler, write_samples

    kind = find_sampler(options.name)
    given = vars(_parser_for(kind, options.name).parse_args(options.arguments))
    output = given.pop("output")
    try:
        sampler = kind(**given)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample {options.name}: {describe(error)}.") from None
    written = write_samples(sampler, output, options.config)
    for path, sample in written.items():
        terminal.announce("\n".join([f"Wrote {path}: {sample.summary}.", *sample.notes]))
    ids = [word for sample in written.values() for word in ("--id", sample.id)]
    terminal.announce(f"Run it with:\n  {command_for('acceptance', output, *ids)}")
    return 0


def _parser_for(kind: "type[Sampler]", name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"powercontext-e2e sample {name}",
        description=kind.__doc__,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="the catalog to add to")
    for key, field in kind.model_fields.items():
        option, purpose = f"--{key.replace('_', '-')}", (field.description or "").replace("%", "%%")
        if key == "source":
            parser.add_argument(key, metavar="SOURCE", help=purpose)
        elif field.annotation is bool:
            parser.add_argument(option, action=argparse.BooleanOptionalAction, help=purpose)
        else:
            parser.add_argument(option, required=field.is_required(), help=purpose)
    return parser
