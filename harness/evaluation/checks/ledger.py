"""Holds Memory to the writes that PowerContext acknowledged. These checks need no expectation from the workload.

Once a run has Sources to extract from, a model may add, revise and merge Memory. Only that much is then excused.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.actions.memory import Neighbour
from harness.catalog.matching import composed
from harness.catalog.wording import difference, listed, quoted
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.observed import Observed
from harness.evaluation.questions import Moment
from harness.evidence.replay import AnyMemoryEntry, Exchange


def stored_form(text: str) -> str:
    """All that PowerContext may do to a text that it is given."""
    return composed(text).strip()


@dataclass(frozen=True)
class _Written:
    revision: int
    text: str
    kind: str | None
    state: str = "active"


class _Ledger:
    """What each Memory should be, after the writes so far."""

    def __init__(self, run: Observed) -> None:
        self._run = run
        self._pending = deque(each for each in run.replay.gateway or () if each.outcome == "passed")
        self.entries = {entry.id: _as_written(entry) for entry in run.replay.memory_before.entries}
        self.problems: list[str] = []

    def catch_up(self, moment: Moment) -> None:
        while self._pending and self._run.came_before(self._pending[0], moment):
            exchange = self._pending.popleft()
            if exchange.operation in ("remember", "revise"):
                self._write(exchange, stored_form(exchange.text or ""))
            elif exchange.operation == "forget":
                self._forget(exchange.artifacts[0].artifact_id, moment)

    def _write(self, write: Exchange, text: str) -> None:
        if not write.artifacts and not any(
            (each.text, each.state) == (text, "active") for each in self.entries.values()
        ):
            self.problems.append(f"PowerContext acknowledged {quoted(text)} and named no Memory for it.")
        for artifact in write.artifacts:
            earlier = self.entries.get(artifact.artifact_id)
            if earlier and earlier.text != text:
                if write.operation == "remember":
                    self.problems.append(f"{quoted(text)} was given the Memory of {quoted(earlier.text)}.")
                elif artifact.revision <= earlier.revision:
                    self.problems.append(f"Revising {quoted(earlier.text)} made no new revision.")
            self.entries[artifact.artifact_id] = _Written(artifact.revision, text, write.kind)

    def _forget(self, memory_id: str, moment: Moment) -> None:
        if self._run.extracts and (entry := moment.by_id.get(memory_id)):
            self.entries[memory_id] = _as_written(entry)
        if written := self.entries.get(memory_id):
            self.entries[memory_id] = replace(written, state="forgotten")


def _as_written(entry: AnyMemoryEntry) -> _Written:
    return _Written(entry.revision, stored_form(entry.text), entry.kind, entry.state)


def _departure(written: _Written, entry: AnyMemoryEntry | None, *, extracts: bool) -> str | None:
    what = quoted(written.text)
    if entry is None or entry.state == "missing":
        return f"Memory does not list {what}, though PowerContext acknowledged it."
    if extracts and written.state == "active" and (entry.revision > written.revision or entry.state == "merged"):
        return None
    if entry.state != written.state:
        return f"{what} is {entry.state}, and should be {written.state}."
    if (text := stored_form(entry.text)) != written.text:
        return f"{what} is not stored as it was written: {difference(written.text, text)}."
    if written.kind and stored_form(entry.kind) != stored_form(written.kind):
        return f"{what} was written as a '{written.kind}', and is stored as a '{entry.kind}'."
    if entry.revision != written.revision:
        return f"{what} was acknowledged as revision {written.revision}, and is listed as revision {entry.revision}."
    return None


class WritesKept(Check):
    assertion = "acknowledged_writes_kept"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and bool(run.passed("remember") or run.passed("revise") or run.passed("forget"))

    def check(self, run: Observed) -> EvaluationReason:
        ledger = _Ledger(run)
        first_seen: dict[str, str] = {}
        for when, moment in run.readings:
            ledger.catch_up(moment)
            for memory_id, written in ledger.entries.items():
                if problem := _departure(written, moment.by_id.get(memory_id), extracts=run.extracts):
                    first_seen.setdefault(memory_id, f"{when}, {problem}")
        return unless(
            (*ledger.problems, *first_seen.values()),
            otherwise=f"Memory entries that are exactly as the last write left them: {len(ledger.entries)}.",
        )


class MemoryAccountedFor(Check):
    assertion = "memory_accounted_for"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end

    def check(self, run: Observed) -> EvaluationReason:
        problems = [
            f"Memory lists {quoted(entry.text if (entry := run.end.by_id.get(memory_id)) else memory_id)} twice."
            for memory_id in run.replay.memory_after.listed_twice
        ]
        if run.extracts:
            return unless(problems, otherwise="Memory lists nothing twice.")
        problems += self._unwritten(run)
        return unless(problems, otherwise="Memory lists nothing twice, and nothing that no write made.")

    @staticmethod
    def _unwritten(run: Observed) -> Iterator[str]:
        written = {artifact.artifact_id for each in run.replay.gateway or () for artifact in each.artifacts}
        for entry in run.entries_seen:
            if entry.id not in written:
                yield f"Memory holds an entry that no write made: {quoted(entry.text)}."


class NeighbourUntouched(Check):
    assertion = "neighbour_untouched"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and run.replay.memory_after.neighbour is not None

    def check(self, run: Observed) -> EvaluationReason:
        actions = (action for each in run.executed.steps for action in each.before)
        given = {stored_form(action.neighbour) for action in actions if isinstance(action, Neighbour)}
        held = {stored_form(each.text) for each in run.replay.memory_after.neighbour or () if each.state == "active"}
        lost, gained = sorted(given - held), sorted(held - given)
        problems = (
            f"The neighbouring Scope lost {listed(lost)}." if lost else None,
            f"The neighbouring Scope gained {listed(gained)}." if gained else None,
        )
        return unless(problems, otherwise="The neighbouring Scope holds what it was given, and nothing else.")


class ActionsDone(Check):
    assertion = "actions_carried_out"

    def applies(self, run: Observed) -> bool:
        return any(each.session.before for each in run.sessions) and run.replay.status == "completed"

    def check(self, run: Observed) -> EvaluationReason:
        problems = (f"Before session '{step.id}', {why}" for step in run.replay.steps for why in step.undone_actions)
        return unless(problems, otherwise="Each action found the Memory that it names.")


LEDGER_CHECKS = (WritesKept(), MemoryAccountedFor(), ActionsDone(), NeighbourUntouched())
