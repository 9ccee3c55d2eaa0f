"""The commands as doit sees them. They parse their own options: doit's parser drops some, and knows no exit code 3."""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from doit.cmd_base import Command
from doit.exceptions import InvalidDodoFile

from harness.cli.main import COMMANDS, main
from harness.cli.process import replace_standard_streams
from harness.config import Config
from harness.errors import HarnessError, suggest


class _HarnessCommand(Command):  # type: ignore[misc]
    def parse_execute(self, _: list[str]) -> NoReturn:
        main(sys.argv[sys.argv.index(self.name) :], "doit")  # doit has removed every `x=y` from its own list

    def help(self) -> NoReturn:
        main([self.name, "--help"], "doit")


def __getattr__(name: str) -> type[Command]:
    if name not in COMMANDS:
        raise AttributeError(name)
    return type(name, (_HarnessCommand,), {"name": name, "doc_purpose": COMMANDS[name]})


class Run(Command):  # type: ignore[misc]
    """Takes the place of doit's default command, because a chain needs a server around it."""

    doc_purpose = "run acceptance, or the chain of one task that `doit list` shows"

    def parse_execute(self, _: list[str]) -> NoReturn:
        replace_standard_streams()
        arguments = sys.argv[2:] if sys.argv[1:2] == ["run"] else sys.argv[1:]
        if arguments and not arguments[0].startswith("-"):
            stage, _colon, target = arguments.pop(0).partition(":")
            database, _slash, workload = target.partition("/")
            if stage not in (stages := ["execute", "evaluate", "render", "summary"]):
                print(
                    f"error: '{stage}' is not a command or a task. {suggest(stage, [*COMMANDS, *stages])}",
                    file=sys.stderr,
                )
                sys.exit(2)
            arguments += ["--database", database, "--id", workload] if target else []
        main(["acceptance", *arguments], "doit")


def task_chains() -> Iterator[dict[str, Any]]:
    """The default selection's tasks, for `doit list`, `doit info` and `doit clean`."""
    tasks = list(_tasks())
    clean = _cleaner([Path(target) for task in tasks for target in task["targets"]])
    yield from (task | {"clean": [clean]} for task in tasks)


def _cleaner(every_target: list[Path]) -> Callable[[Any, bool], None]:
    """doit cleans task by task, so the first of them checks for all that no file is the user's."""
    from harness.evidence.files import remove_artifacts

    check_all = cache(lambda: remove_artifacts(every_target, dry_run=True))

    def remove_targets(task: Any, dryrun: bool) -> None:
        try:
            check_all()
            for path in remove_artifacts(map(Path, task.targets), dry_run=dryrun):
                print(f"{'Would remove' if dryrun else 'Removed'} {path}")
        except HarnessError as error:
            print(f"error: {error}", file=sys.__stderr__)  # doit captures the other
            sys.exit(error.exit_code)

    return remove_targets


def _tasks() -> Iterator[dict[str, Any]]:
    import argparse

    from harness.cli.selection import add_selection_options, selected_targets
    from harness.evidence.redaction import Redactor
    from harness.graph.freshness import Stage, plan
    from harness.graph.schedule import chain_tasks, task_name
    from harness.graph.summary import PAGES, summary_is_fresh

    parser, config = argparse.ArgumentParser(), Config.from_environment()
    parser.set_defaults(config=config)
    add_selection_options(parser)
    try:
        plans = [
            plan(target)
            for target in selected_targets(parser.parse_args([]), Redactor.from_environment(config.given_variables))
        ]
    except HarnessError as error:
        raise InvalidDodoFile(str(error)) from None
    for each in plans:
        for task in chain_tasks(each, _through_acceptance):
            yield {"basename": task.pop("name"), **task}
    output = plans[0].target.output
    yield {
        "basename": "summary",
        "doc": ", ".join(PAGES),
        "actions": [(_through_acceptance, [None])],
        "targets": [str(output / name) for name in PAGES],
        "task_dep": [task_name(Stage.RENDER, each) for each in plans],
        "uptodate": [summary_is_fresh(output, plans)],
    }


def _through_acceptance(_: object) -> NoReturn:
    raise InvalidDodoFile("Run this task with `doit run`.")
