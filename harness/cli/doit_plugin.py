"""The commands as doit sees them. They parse their own options: doit's parser drops some, and knows no exit code 3."""

import os
import sys
import tomllib
from pathlib import Path
from typing import NoReturn

from doit.cmd_base import Command, DodoTaskLoader
from doit.cmdparse import CmdOption, CmdParse
from doit.doit_cmd import DoitMain

from harness.cli.main import COMMANDS, main


class _HarnessCommand(Command):  # type: ignore[misc]
    def parse_execute(self, _: list[str]) -> NoReturn:
        main([self.name, *own_arguments(self)], "doit")

    def help(self) -> NoReturn:
        main([self.name, "--help"], "doit")


def __getattr__(name: str) -> type[Command]:
    if name not in COMMANDS:
        raise AttributeError(name)
    return type(name, (_HarnessCommand,), {"name": name, "doc_purpose": COMMANDS[name]})


def own_arguments(command: Command) -> list[str]:
    """Enters the folder that doit's -d names, and returns the command's arguments. doit's list lacks every `x=y`."""
    os.chdir(command.opt_vals.get("cwdPath") or ".")
    arguments = _after_loader_options() if command.opt_vals else sys.argv[1:]
    return arguments[1:] if arguments[:1] == [command.name] else arguments


def restart_with_plugins(pyproject: Path) -> NoReturn:
    """Runs doit's command again, with the plugins that `pyproject` names. doit has entered its -d folder already."""
    sys.argv[1:] = _after_loader_options()
    plugins = tomllib.loads(pyproject.read_text(encoding="utf-8"))["tool"]["doit"]
    config = {kind.upper(): each for kind, each in plugins.pop("plugins").items()} | {"GLOBAL": plugins}
    sys.exit(DoitMain(config_filenames=(), extra_config=config).run(sys.argv[1:]))


def _after_loader_options() -> list[str]:
    arguments: list[str] = CmdParse([CmdOption(each) for each in DodoTaskLoader.cmd_options]).parse_only(sys.argv[1:])[
        1
    ]
    return arguments
