"""Rules as doit tasks, with the stamps as doit's database and checker.

doit's own miss an edit that keeps a timestamp, are saved only at exit, and lose state between concurrent runs.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from doit.control import TaskControl
from doit.dependency import Dependency, FileChangedChecker
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner, Runner
from doit.task import Task

from harness.errors import InputError
from harness.evidence.files import Stamp, withdrawn_path
from harness.graph.marks import set_mark
from harness.graph.rules import Rule

type Make = Callable[[Rule[Any]], bool]
"""Writes a rule's artifact, and returns whether it did."""

_IGNORE = "ignore:"


class StampBackend:
    """Answers doit from each task's artifact. A stamp is written with its artifact, so there is nothing to save."""

    desc = "the stamps in the output folder"

    def __init__(self, name: str, **_: object) -> None:
        self.name = name
        self.rules: dict[str, Rule[Any]] = {}

    def get(self, task: str, key: str) -> Any:
        """For a file that the task depends on: the rule, and those of its recorded inputs that came from that file."""
        rule = self.rules[task]
        if key == _IGNORE:
            return rule.mark == "ignored"
        if not key.endswith(":") and isinstance(rule.stamp, Stamp):  # doit's other keys end in a colon too
            return rule, {name: rule.stamp.inputs.get(name) for name in rule.files()[key]}
        return None

    def set(self, task: str, key: str, _: object) -> None:
        if key == _IGNORE:
            set_mark(self.rules[task].path, "ignored")

    def in_(self, task: str) -> bool:
        return isinstance(self.rules[task].stamp, Stamp)

    def remove(self, task: str) -> None:
        rule = self.rules[task]
        set_mark(rule.path, "forgotten" if rule.path.exists() or withdrawn_path(rule.path).exists() else None)

    def remove_all(self) -> None:
        for task in self.rules:
            self.remove(task)

    def dump(self) -> None:
        pass


class StampChecker(FileChangedChecker):  # type: ignore[misc]
    """A file has changed if what a task takes from it has. So an edited expectation executes nothing."""

    def info(self, _: str) -> None:
        """A missing file is one more change, and no error."""

    def check_modified(self, _: str, __: None, state: tuple[Rule[Any], dict[str, str]]) -> bool:
        rule, recorded = state
        try:
            return not recorded.items() <= rule.inputs().items()
        except InputError:
            return False  # `_IsOtherwiseFresh` says what is wrong

    def get_state(self, *_: object) -> None:
        pass


class _StampsInARun(Dependency):  # type: ignore[misc]
    def save_success(self, _: Task) -> None:
        """The action wrote the stamp."""

    def remove_success(self, _: Task) -> None:
        """A task that failed is still stale, and needs no mark."""


@dataclass
class _IsOtherwiseFresh:
    """Checks all but the files that a task depends on: its settings, its code and its own artifact."""

    rule: Rule[Any]
    reason: str | None = None

    def __call__(self) -> bool:
        try:
            self.reason = self.rule.why_stale(apart_from={name for each in self.rule.files().values() for name in each})
        except InputError as error:
            self.reason = str(error)
        return not self.reason

    def __repr__(self) -> str:
        return self.reason or "fresh"  # `doit info` prints this


def doit_task(rule: Rule[Any], make: Make | None = None) -> Task:
    """Without `make`, the task is for doit's commands that run nothing."""
    return Task(
        rule.name,
        [(make, [rule])] if make else None,
        file_dep=list(rule.files()),
        targets=rule.products,
        uptodate=[_IsOtherwiseFresh(rule)],
        doc=", ".join(path.name for path in rule.products),
        io={"capture": False},  # capturing swaps sys.stdout, which threads share
    )


def run_rules(rules: Sequence[Rule[Any]], make: Make, threads: int = 0) -> None:
    """Has doit make those that are stale, starting in this order. A failure stops only what depends on it."""
    errors = []

    def make_or_note_error(rule: Rule[Any]) -> bool:
        try:
            return make(rule)
        except Exception as error:  # doit would turn it into text
            errors.append(error)
            return False

    control = TaskControl([doit_task(rule, make_or_note_error) for rule in rules])
    control.process(None)
    stamps = _StampsInARun(StampBackend, "", StampChecker)
    stamps.backend.rules = {rule.name: rule for rule in rules}
    runner, options = (MThreadRunner, {"num_process": threads}) if threads else (Runner, {})
    runner(stamps, ZeroReporter(io.StringIO(), {}), continue_=True, **options).run_all(control.task_dispatcher())
    if errors:
        raise errors[0]
