"""Whatever PowerContext hands back must be the Memory that it cites, and that Memory must be current."""

from collections import Counter
from collections.abc import Iterator

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.matching import contains
from harness.catalog.wording import quoted
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.ledger.recall import MEMORY, misquotation
from harness.evaluation.observed import Observed
from harness.evaluation.questions import Question
from harness.evidence.context import ContextItem
from harness.evidence.redaction import MARKER
from harness.evidence.replay import MemoryEntry


def _memory_items(items: tuple[ContextItem, ...] | None, run: Observed) -> list[ContextItem]:
    """Those that cite the run's own Memory. The ledger checks other Scopes and families."""
    own = (item for item in items or () if item.scope_id in (None, run.replay.scope_id))
    return [item for item in own if item.family in (None, MEMORY) or item.memory_id in run.end.by_id]


class ContextCitesMemory(Check):
    assertion = "context_cites_current_memory"

    def applies(self, run: Observed) -> bool:
        return run.watched and any(question.items for question in run.recalls)

    def check(self, run: Observed) -> EvaluationReason:
        problems = [problem for question in run.recalls for problem in self._miscitations(question, run)]
        problems += (
            f"Fetched by its citation, {quoted(entry.text)} says {quoted(entry.fetched_text)}."
            for entry in run.entries_seen
            if isinstance(entry, MemoryEntry) and entry.fetched_text is not None
        )
        return unless(problems, otherwise="Each recalled item is the active Memory that it cites.")

    @staticmethod
    def _miscitations(question: Question, run: Observed) -> Iterator[str]:
        items = _memory_items(question.items, run)
        times = Counter(item.memory_id for item in items)
        for item in items:
            entry = question.moment.by_id.get(item.memory_id or "")
            recalled = f"{question.label} recalled {quoted(item.content)}, which cites"
            if entry is None:
                yield f"{recalled} no Memory of this Scope."
            elif entry.state != "active":
                yield f"{recalled} a Memory that is {entry.state}."
            elif item.revision != entry.revision:
                yield f"{recalled} revision {item.revision} of a Memory that is at revision {entry.revision}."
            elif problem := misquotation(item, entry.text):
                yield f"{recalled} {problem}"
            elif times[item.memory_id] > 1:
                yield f"{recalled} the same Memory as another item."


class DeliveredContextCitesMemory(Check):
    """The agent asks in mid-step, when Memory is not read, so this goes by the order of the gateway's record."""

    assertion = "delivered_context_cites_memory"

    def applies(self, run: Observed) -> bool:
        return run.watched_to_the_end and (
            run.in_run_contexts > 0 or bool(run.audit.of_contexts) or _was_asked_by_call(run)
        )

    def check(self, run: Observed) -> EvaluationReason:
        return unless(
            run.audit.of_contexts, otherwise="Each context held only what is current, of its Scope or a shared one."
        )


def _was_asked_by_call(run: Observed) -> bool:
    return any(each.delivered and each.reply for each in run.replay.gateway or ())


class SearchFindsMemory(Check):
    assertion = "search_finds_current_memory"

    def applies(self, run: Observed) -> bool:
        return run.watched and (any(question.ranking for question in run.recalls) or run.made("search", "list"))

    def check(self, run: Observed) -> EvaluationReason:
        problems = [problem for question in run.recalls for problem in self._strays(question)]
        problems += run.audit.of_searches if run.watched_to_the_end else ()
        return unless(problems, otherwise="Each search found only active Memory of this Scope, once each.")

    @staticmethod
    def _strays(question: Question) -> Iterator[str]:
        found = f"A search for {quoted(question.query)} found"
        for memory_id, times in Counter(question.ranking).items():
            if (entry := question.moment.by_id.get(memory_id)) is None:
                yield f"{found} {memory_id}, which is no Memory of this Scope."
            elif entry.state != "active":
                yield f"{found} {quoted(entry.text)}, which is {entry.state}."
            elif times > 1:
                yield f"{found} {quoted(entry.text)} {times} times."


class ContextWithinSize(Check):
    assertion = "context_within_size"

    def applies(self, run: Observed) -> bool:
        return any(question.recall and question.recall.max_bytes and question.items for question in run.recalls)

    def check(self, run: Observed) -> EvaluationReason:
        problems = (
            f"{question.label} asked for at most {recall.max_bytes} bytes of context, and got {size}."
            for question in run.recalls
            if (recall := question.recall) and recall.max_bytes
            # Redaction's marker may be longer than what it replaced.
            if (size := len(recall.prepared_context.content.replace(MARKER, "").encode())) > recall.max_bytes
        )
        return unless(problems, otherwise="Each context kept within the size that was asked for.")


class MemoryCitesItsSource(Check):
    """Only for a scenario's own Sources: an agent's events repeat each other, so any of them may be the one cited."""

    assertion = "memory_cites_its_source"

    def applies(self, run: Observed) -> bool:
        return sum(each.actor == "harness" for each in run.passed("capture")) > 1

    def check(self, run: Observed) -> EvaluationReason:
        sources = {each.source_id: each.text or "" for each in run.passed("capture") if each.actor == "harness"}
        problems = []
        for entry in run.new_memory:
            cited = {source.source_id for source in entry.sources}
            holders = {name for name, text in sources.items() if contains(text, entry.text)}
            if cited and holders and cited <= sources.keys() and not cited & holders:
                problems.append(f"{quoted(entry.text)} cites the Source {quoted(sources[min(cited)])}, not its own.")
        return unless(problems, otherwise="No Memory repeats one Source and cites another.")


CITATION_CHECKS = (
    ContextCitesMemory(),
    DeliveredContextCitesMemory(),
    SearchFindsMemory(),
    ContextWithinSize(),
    MemoryCitesItsSource(),
)
