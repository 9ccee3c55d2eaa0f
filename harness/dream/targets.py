"""Dream targets in the graph: one fixture on one database, fresh while its bundle's stamp matches its inputs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.store import BUNDLE, erase_expired_payloads, read_bundle, store_bundle
from harness.dream.fixture import Fixture
from harness.errors import describe
from harness.evidence.files import Stamp
from harness.execution.conditions import Conditions
from harness.graph.code import roots
from harness.graph.inputs import server_inputs, why_forced
from harness.graph.progress import Progress
from harness.graph.rules import Rule, Stage
from harness.graph.update import locked
from harness.plumbing.cache import Announce

DREAM_DATABASES = ["sqlite", "seekdb"]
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
    def folder(self) -> Path:
        return self.output / self.name

    @cached_property
    def inputs(self) -> dict[str, str]:
        return {FIXTURE_INPUT: self.fixture.digest, **server_inputs(self.conditions, self.database)}

    def rule(self, stage: "Stage[DreamTarget]", *, force: bool = False) -> "Rule[DreamTarget]":
        return Rule(stage, self, forced=why_forced(self.conditions, force=force))


def _ended_in_an_error(target: DreamTarget, _: Stamp) -> str | None:
    return (
        "the last run ended in an error" if read_bundle(target.folder / BUNDLE).attempts[0].result.error_code else None
    )


RECORD_ONCE = Stage[DreamTarget](
    "dream",
    BUNDLE,
    inputs=lambda target: target.inputs,
    code=lambda target: {"the recorder's code": roots.record_dream(target.database)},
    sources=lambda target: {target.fixture.path: [FIXTURE_INPUT]},
)
RECORD_DREAM = replace(RECORD_ONCE, objection=_ended_in_an_error)


def record_stale(
    stale: Mapping[Rule[DreamTarget], str], record: Callable[[DreamTarget], Bundle], announce: Announce
) -> dict[str, str]:
    """Records each target, and returns why any could not be. One at a time, as PowerContext runs its Dreams."""
    from harness.graph.tasks import run_rules

    failures = {}

    def make(rule: Rule[DreamTarget]) -> bool:
        target = rule.target
        announce(f"{'executing':<10} {target.name}: {stale[rule]}")
        try:
            inputs = rule.inputs()  # before the work starts
            rule.record(store_bundle(target.folder, record(target), inputs))
        except Exception as error:
            failures[target.name] = target.conditions.redactor.text(describe(error))
        return target.name not in failures

    run_rules(list(stale), make)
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
