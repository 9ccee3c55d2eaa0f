"""Dream targets in the graph: one fixture on one database, fresh while its bundle's stamp matches its inputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from harness import stage_code
from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.store import BUNDLE, erase_expired_payloads, store_bundle
from harness.dream.fixture import Fixture
from harness.errors import describe
from harness.evidence.files import Unusable, read_stamp
from harness.execution.conditions import Conditions
from harness.graph.acceptance import Progress, locked
from harness.graph.freshness import changes
from harness.plumbing.cache import Announce

if TYPE_CHECKING:
    from harness.execution.executors.local import LocalExecutor

FIXTURE_INPUT = "the fixture"


@dataclass(frozen=True)
class DreamTarget:
    fixture: Fixture
    database: str
    conditions: Conditions
    output: Path

    @property
    def name(self) -> str:
        return f"{self.database}/{self.fixture.id}"

    @property
    def path(self) -> Path:
        return self.output / self.name / BUNDLE

    @cached_property
    def inputs(self) -> dict[str, str]:
        return {
            FIXTURE_INPUT: self.fixture.digest,
            **self.conditions.server_inputs(self.database),
            "the recorder's code": stage_code.record_dream(self.database).digest,
        }

    def why_stale(self) -> str | None:
        if self.conditions.external_url:
            return "an external server's build cannot be verified"
        if isinstance(stamp := read_stamp(self.path), Unusable):
            return f"{BUNDLE} is {stamp.value}"
        return changes(stamp.inputs, self.inputs)


def execute(
    stale: Sequence[tuple[DreamTarget, str]],
    record: Callable[[DreamTarget], Bundle],
    executor: "LocalExecutor",
    announce: Announce,
) -> dict[str, str]:
    """Records each target, and returns why any could not be. One at a time, as PowerContext runs its Dreams."""
    from harness.graph.schedule import run_tasks

    failures = {}

    def work(target: DreamTarget, reason: str) -> None:
        if executor.closed:
            return
        announce(f"{'executing':<10} {target.name}: {reason}")
        try:
            inputs = target.inputs  # before the work starts
            store_bundle(target.path.parent, record(target), inputs)
        except Exception as error:
            failures[target.name] = target.conditions.redactor.text(describe(error))

    names = [f"dream:{target.name}" for target, _ in stale]
    tasks = (
        {
            "name": names[number],
            "actions": [(work, [target, reason])],
            "targets": [str(target.path)],
            "task_dep": names[max(number - 1, 0) : number],
            "io": {"capture": False},
        }
        for number, (target, reason) in enumerate(stale)
    )
    run_tasks(tasks, 1)
    return failures


@contextmanager
def lock_and_purge(output: Path, progress: Progress) -> Iterator[bool]:
    """Locks the output folder and enforces retention in it. Yields whether every bundle could be checked."""
    with locked(output, progress):
        erased, problems = erase_expired_payloads(output)
        for path in erased:
            progress.announce(f"Erased the expired proposals in {path}")
        for problem in problems:
            progress.announce(f"Retention was not checked: {problem}")
        yield not problems
