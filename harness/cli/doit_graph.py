"""doit's own commands over the graph. They also take the options that select targets, such as --manifest."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NoReturn

from doit import cmd_clean, cmd_forget, cmd_ignore, cmd_info, cmd_list
from doit.cmd_base import Command, DodoTaskLoader, DoitCmdBase
from doit.cmdparse import CmdParseError
from doit.control import TaskControl
from doit.exceptions import InvalidCommand

from harness.analysis.outcome import exit_code
from harness.cli.doit_plugin import own_arguments
from harness.cli.main import main
from harness.cli.options import positive
from harness.cli.selection import add_selection_options, policy_of, selection_of
from harness.cli.subcommands import acceptance
from harness.cli.terminal import Terminal
from harness.config import Config
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.graph.rules import Rule


class GraphLoader(DodoTaskLoader):  # type: ignore[misc]
    """Gives doit the graph's tasks, and the stamps that say which are stale."""

    rules: "dict[str, Rule[Any]] | None" = None

    def setup(self, _: object) -> None:
        from harness.commands.selection import Selection
        from harness.commands.tasks import every_rule

        self.rules = self.rules or every_rule(Selection())

    def load_doit_config(self) -> dict[str, Any]:
        from harness.graph.tasks import StampChecker

        return {"check_file_uptodate": StampChecker, "default_tasks": list(self.rules or ())}

    def load_tasks(self, cmd: DoitCmdBase, pos_args: object) -> list[Any]:
        from harness.graph.tasks import doit_task

        if cmd.dep_manager:
            cmd.dep_manager.backend.rules = self.rules
        tasks = [doit_task(rule) for rule in (self.rules or {}).values()]
        TaskControl(tasks)  # links each task to those whose files it depends on
        return tasks


class _OverTheGraph(DoitCmdBase):  # type: ignore[misc]
    changes_files = False

    def parse_execute(self, _: list[str]) -> NoReturn:
        main(own_arguments(self), "doit", self._parse)

    def _parse(self, arguments: Sequence[str], program: str, config: Config) -> argparse.Namespace:
        parser = argparse.ArgumentParser(f"{program} {self.name}", allow_abbrev=False)
        parser.set_defaults(config=config, run=self._run)
        add_selection_options(parser)
        parser.epilog = f"`doit help {self.name}` lists doit's own options."
        options, self._for_doit = parser.parse_known_args(arguments)
        return options

    def _run(self, options: argparse.Namespace, terminal: Terminal) -> int:
        from harness.commands.tasks import every_rule, find_rules
        from harness.graph.targets import BASELINE, DREAM, PAIRED
        from harness.graph.update import locked

        self.outstream, self.selection = sys.stdout, selection_of(options, terminal)
        with ExitStack() as locks:
            for folder in (self.selection.folder / name for name in (BASELINE, PAIRED, DREAM, "")):
                if self.changes_files and folder.is_dir():
                    locks.enter_context(locked(folder, terminal))
            try:
                params, words = self.cmdparser.parse(self._for_doit)
                self.loader.rules = every_rule(self.selection, words)
                return self.execute(params, [rule.name for rule in find_rules(self.loader.rules, words)]) or 0
            except (CmdParseError, InvalidCommand) as error:
                raise InputError(str(error)) from None


class List(_OverTheGraph, cmd_list.List):  # type: ignore[misc]
    pass


class Info(_OverTheGraph, cmd_info.Info):  # type: ignore[misc]
    pass


class ForgetTasks(_OverTheGraph, cmd_forget.Forget):  # type: ignore[misc]
    name = "forget"
    changes_files = True


class IgnoreTasks(_OverTheGraph, cmd_ignore.Ignore):  # type: ignore[misc]
    name = "ignore"
    changes_files = True


class Clean(_OverTheGraph, cmd_clean.Clean):  # type: ignore[misc]
    changes_files = True

    def clean_tasks(self, tasks: list[Any], dryrun: bool, cleanforget: bool) -> None:
        """Removes all or, if a file of the user's is in a task's place, nothing."""
        from harness.evidence.ownership import refuse_users_files
        from harness.graph.cleaning import everything_in, remove, traces_of
        from harness.graph.marks import set_mark

        selection, rules = self.selection, [self.loader.rules[task.name] for task in tasks]
        products = [path for rule in rules for path in rule.products]
        refuse_users_files(filter(os.path.lexists, products))
        paths = dict.fromkeys(path for product in products for path in traces_of(product))
        if len(rules) == len(self.task_list) and not (selection.ids or selection.categories or selection.databases):
            paths |= dict.fromkeys(everything_in(selection.folder))
        for path in paths:
            print(f"{'Would remove' if dryrun else 'Removing'} {path}")
        if not dryrun:
            for rule in (each for each in rules if cleanforget or each.mark == "forgotten"):
                set_mark(rule.path, None)
            remove(paths, selection.folder)


class RunTasks(Command):  # type: ignore[misc]
    """Takes the place of doit's default command, because tasks need servers around them and a verdict's exit code."""

    name = "run"
    doc_purpose = "run tasks by name, pattern or file; with none, run acceptance"

    def parse_execute(self, _: list[str]) -> NoReturn:
        main(own_arguments(self), "doit", self._parse)

    def help(self) -> NoReturn:
        main(["--help"], "doit", self._parse)

    def _parse(self, arguments: Sequence[str], program: str, config: Config) -> argparse.Namespace:
        parser = argparse.ArgumentParser(f"{program} run", allow_abbrev=False)
        parser.set_defaults(config=config, run=self._run)
        acceptance.add_options(parser)
        add = parser.add_argument
        add("tasks", nargs="*", metavar="TASK", help="a name from `doit list`, a stage, a pattern or a task's file")
        add("-a", "--always-execute", dest="force", action="store_true", help="the same as --force")
        add("--process", dest="jobs", type=positive, default=argparse.SUPPRESS, help="the same as -n")
        add("-c", "--continue", action="store_true", help="the default")
        add("-P", "--parallel-type", choices=["thread"], help="the default")
        add("-v", "--verbosity", choices=["0", "1", "2"], help="changes nothing, as a run's output is in its files")
        return parser.parse_intermixed_args(arguments)

    def _run(self, options: argparse.Namespace, terminal: Terminal) -> int:
        if not options.tasks:
            return acceptance.run(options, terminal)
        from harness.commands.tasks import run_tasks

        if options.watch or options.baseline is not None:
            raise InputError("--watch and --baseline take no task. Select workloads with --id.")
        if not (outcomes := run_tasks(selection_of(options, terminal), options.tasks, policy_of(options), terminal)):
            terminal.announce("Up to date.")
            return 0
        terminal.verdicts(outcomes, options.output)
        return exit_code(outcomes)


class Unsupported(Command):  # type: ignore[misc]
    doc_purpose = "not available here"

    def parse_execute(self, _: list[str]) -> NoReturn:
        raise InvalidCommand("This needs a database of doit's own. Here, each artifact's stamp takes its place.")
