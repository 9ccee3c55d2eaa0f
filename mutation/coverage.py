"""Which lines each workload reaches, from a run of the catalog on an instrumented copy."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mutation import probe
from mutation.subject import Function
from mutation.workspace import Result, Workspace, digest

type Lines = frozenset[str]
"""Each as `module:number`."""


@dataclass(frozen=True)
class Reach:
    lines: Lines
    version: str
    """Changes whenever the workload, or the harness that runs and judges it, does."""


@dataclass(frozen=True)
class Coverage:
    start_up: Lines
    """Run before the servers and agents are forked, and so on behalf of every workload."""
    workloads: Mapping[str, Reach]
    """Those selected that accept the unchanged build. No other can tell a mutant from it."""
    left_out: Mapping[str, Result]
    unselected: Lines
    """What the other workloads reached when they were last measured."""

    @cached_property
    def lines(self) -> Lines:
        return self.start_up.union(*(each.lines for each in self.workloads.values()))

    def reaching(self, function: Function, statement: range) -> list[str]:
        """The workloads that run the statement; first those that run most of its function, then the narrowest."""
        for_all = function.is_constant or runs(self.start_up, function, statement)
        reaching = [name for name, each in self.workloads.items() if for_all or runs(each.lines, function, statement)]

        def promise(name: str) -> tuple[int, int]:
            lines = self.workloads[name].lines
            return -sum(runs(lines, function, each) for each in function.statements), len(lines)

        return sorted(reaching, key=promise)


def runs(lines: Lines, function: Function, statement: range) -> bool:
    return any(f"{function.module}:{number}" in lines for number in statement)


def measure(workspace: Workspace, checkout: Path, build: str, selection: Sequence[str]) -> Coverage:
    """Instruments the checkout. The harness then repeats only the workloads that changed since the last time."""
    output, notes = workspace.folder / f"coverage-{build}", workspace.folder / f"lines-{build}"
    notes.mkdir(exist_ok=True)
    package = checkout / "src/powercontext/__init__.py"
    program = f"{Path(probe.__file__).read_text(encoding='utf-8')}\nwatch({str(notes)!r})"
    package.write_text(f"exec({program!r}, {{}})\n{package.read_text(encoding='utf-8')}", encoding="utf-8")

    earlier = set(notes.glob("*.lines"))
    results = workspace.accept(checkout, output, selection, seconds=None)
    claimed = {file for log in output.rglob("server*.log") for file in _named_in(log, notes)}
    with (notes / "start-up").open("a") as start_up:
        start_up.writelines(f"{line}\n" for line in _read(set(notes.glob("*.lines")) - earlier - claimed))

    reaches = {}
    for evaluation in output.glob("sqlite/*/eval-report.json"):
        text = evaluation.read_text(encoding="utf-8")
        if json.loads(text)["verdict"] == "accepted":
            job = max(evaluation.parent.glob("harbor-jobs/*"))
            servers = [file for log in job.rglob("server*.log") for file in _named_in(log, notes)]
            reaches[evaluation.parent.name] = Reach(_read([*servers, *job.rglob(probe.AGENT_FILE.name)]), digest(text))
    return Coverage(
        start_up=_read([notes / "start-up"]),
        workloads={name: reaches[name] for name, result in results.items() if result.verdict == "accepted"},
        left_out={name: result for name, result in results.items() if result.verdict != "accepted"},
        unselected=frozenset(line for name, each in reaches.items() if name not in results for line in each.lines),
    )


def _named_in(log: Path, notes: Path) -> list[Path]:
    return [notes / name for name in re.findall(rf"{probe.ANNOUNCEMENT}(\S+)", log.read_text(encoding="utf-8"))]


def _read(files: Iterable[Path]) -> Lines:
    return frozenset(line for file in set(files) for line in file.read_text().split())
