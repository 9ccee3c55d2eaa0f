"""A restart or an upgrade leaves Memory as it was."""

from collections.abc import Iterator

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.wording import difference, quoted
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.observed import Observed
from harness.evidence.replay import MemoryEntry, RestartRecord

_PARTS = {
    "state": "state",
    "kind": "kind",
    "revision": "revision",
    "fetched_text": "text fetched by citation",
    "merged_into_id": "successor",
    "sources": "Sources",
    "artifacts": "lineage",
}


class MemorySurvivesRestarts(Check):
    assertion = "memory_survives_restarts"

    def applies(self, run: Observed) -> bool:
        return bool(run.replay.restarts)

    def check(self, run: Observed) -> EvaluationReason:
        problems = (
            f"Across `restart: {restart.kind}` before session '{restart.step}', {change}."
            for restart in run.replay.restarts
            for change in _changes(restart, extracts=run.extracts)
        )
        return unless(problems, otherwise=f"Restarts that left Memory as it was: {len(run.replay.restarts)}.")


def _changes(restart: RestartRecord, *, extracts: bool) -> Iterator[str]:
    """A server that has Sources may go on extracting, which adds, revises and merges."""
    after = {entry.id: entry for entry in restart.after}
    for earlier in restart.before:
        if (later := after.pop(earlier.id, None)) is None:
            yield f"Memory lost {quoted(earlier.text)}"
        elif not (extracts and _is_extraction(earlier, later)):
            yield from _differences(earlier, later)
    if not extracts:
        yield from (f"Memory gained {quoted(entry.text)}" for entry in after.values())


def _is_extraction(earlier: MemoryEntry, later: MemoryEntry) -> bool:
    return earlier.state == "active" and (later.revision > earlier.revision or later.state == "merged")


def _differences(earlier: MemoryEntry, later: MemoryEntry) -> Iterator[str]:
    what = quoted(earlier.text)
    if later.text != earlier.text:
        yield f"{what} changed: {difference(earlier.text, later.text)}"
    for field, name in _PARTS.items():
        if (was := getattr(earlier, field)) != (now := getattr(later, field)):
            yield f"the {name} of {what} changed" + ("" if isinstance(was, tuple) else f" from {was} to {now}")
