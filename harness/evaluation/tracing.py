"""Follows each expected fragment along its way, and names the stage that lost it.

    said       an input, a scenario's action or a shell command's output held it
    captured   a write that PowerContext acknowledged held it
    stored     an active Memory held it
    retrieved  the prepared context held it
    answered   the session's output held it

A model may put a fact into new words, so a stage counts as losing it only when no later one, up to retrieval, has it.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from pydantic_core import from_json

from harness.catalog.matching import contains, held_in
from harness.catalog.wording import listed, quoted
from harness.evaluation.escapes import with_escapes_read
from harness.evaluation.observed import Observed
from harness.evaluation.questions import Moment, Question
from harness.evaluation.result import STAGES, FactStage, FactTrace
from harness.evidence.context import context_items
from harness.evidence.replay import Exchange, Step


def trace_facts(run: Observed) -> Iterator[FactTrace]:
    if run.replay.failure in ("infrastructure", "provider"):
        return  # whatever looks lost may be their doing
    tracer = _Tracer(run)
    for each in run.sessions:
        if each.after and each.step and each.step.status == "completed":
            yield from (
                tracer.trace(fragment, each.after, each.session.id) for fragment in each.session.expected_memory
            )
    if not run.replay.failure:
        yield from (tracer.trace(fragment, run.end, None) for fragment in run.wants.expected_memory)
    # After a failure, the probes ask about sessions that never ran.
    for question in (each for each in run.asked if each.kind == "session" or not run.replay.failure):
        yield from (tracer.trace(fragment, question.moment, question.id, question) for fragment in question.sought)


class _Tracer:
    def __init__(self, run: Observed) -> None:
        self.run = run

    def trace(self, fragment: str, moment: Moment, name: str | None, question: Question | None = None) -> FactTrace:
        writes = [write for write, texts in self._writes_before(moment) if held_in(texts, fragment)]
        answers = question.answers if question and question.step and question.step.status == "completed" else None
        once_stored = held_in((entry.text for entry in moment.memory if entry.state != "active"), fragment)
        stages: dict[FactStage, bool | None] = {
            "said": once_stored or held_in(self._said_before(moment), fragment),
            "captured": bool(writes) or once_stored if self.run.replay.gateway is not None else None,
            "stored": held_in((entry.text for entry in moment.active), fragment),
            "retrieved": held_in(question.texts, fragment) if question and not question.unanswered else None,
            "answered": None if answers is None else held_in(answers, fragment),
        }
        reached = max((number for number, stage in enumerate(STAGES[:-1]) if stages[stage]), default=-1)
        lost_at = next((stage for stage in STAGES[reached + 1 :] if stages[stage] is False), None)
        return FactTrace(
            fragment=fragment,
            expected_in="context" if question else "memory",
            question=name,
            stages=stages,
            lost_at=lost_at,
            explanation=self._explain(lost_at, fragment, moment, writes, question),
        )

    def _explain(
        self, stage: FactStage | None, fragment: str, moment: Moment, writes: list[Exchange], question: Question | None
    ) -> str | None:
        match stage:
            case "said":
                return "No input, action or shell output held it. Check the workload."
            case "captured":
                cut = sum(_was_cut_short(write) for write, _ in self._writes_before(moment))
                hint = f" Events that the plugin cut short, at `max_event_bytes`: {cut}." if cut else ""
                return f"It was said, and no write that PowerContext acknowledged held it.{hint}"
            case "stored":
                return self._why_not_stored(fragment, moment, writes)
            case "retrieved" if question:
                return _why_not_retrieved(fragment, question)
            case "answered" if question and question.step:
                return self._why_not_answered(fragment, question.step)
        return None

    def _why_not_stored(self, fragment: str, moment: Moment, writes: list[Exchange]) -> str:
        if inactive := [entry for entry in moment.memory if contains(entry.text, fragment)]:
            return f"The Memory that held it is {inactive[0].state}."
        for written in (artifact for write in writes for artifact in write.artifacts):
            entry = moment.by_id.get(written.artifact_id)
            found = f"that Memory says {quoted(entry.text)}" if entry else "Memory does not list it"
            return f"PowerContext acknowledged the write, and {found}."
        if writes and all(write.operation == "capture" for write in writes):
            flushes = (flush for flush in self.run.passed("flush") if self.run.came_before(flush, moment))
            flushed_to = max((flush.position or 0 for flush in flushes), default=0)
            if all((write.position or 0) > flushed_to for write in writes):
                return "Its Source was captured and never flushed."
            return "Its Source was flushed, and extraction left it out."
        return "No active Memory held it."

    def _why_not_answered(self, fragment: str, step: Step) -> str:
        requests = [each for each in self.run.passed("prepare") if each.step == step.id and each.delivered]
        delivered = [
            item.content for each in requests if each.delivered for item in context_items(each.delivered) or ()
        ]
        if held_in(delivered, fragment):
            return f"The agent was given it, and answered {quoted(step.output)}."
        if requests:
            return f"The agent's own request, {quoted(requests[0].text or '', 200)}, did not bring it back."
        return "The agent never asked for context."

    def _said_before(self, moment: Moment) -> Iterator[str]:
        read = self.run.workload.dialect.read
        if not self.run.replay.steps:
            yield from (
                text for each in self.run.replay.resolved_instructions for text in read(each.content).statements
            )
        for step in self.run.replay.steps[: moment.finished_steps]:
            yield from read(step.input).statements
            yield from (text for output in step.shell_outputs for text in with_escapes_read(output))
        for each in self.run.sessions[: moment.finished_steps + bool(moment.upcoming_step)]:
            for action in each.session.before:
                yield from action.statements()

    def _writes_before(self, moment: Moment) -> Iterator[tuple[Exchange, list[str]]]:
        return ((write, texts) for write, texts in self._writes if self.run.came_before(write, moment))

    @cached_property
    def _writes(self) -> list[tuple[Exchange, list[str]]]:
        writes = [(each, [each.text or ""]) for each in (*self.run.passed("remember"), *self.run.passed("revise"))]
        # A captured event is JSON, whose strings may hold JSON again.
        return writes + [(each, with_escapes_read(each.text or "")) for each in self.run.passed("capture")]


def _why_not_retrieved(fragment: str, question: Question) -> str:
    if not question.items:
        return "The context was empty."
    holders = {entry.id for entry in question.moment.active if contains(entry.text, fragment)}
    if cited := [item for item in question.items if item.memory_id in holders]:
        how = "was cut short, to" if cited[0].truncated else "came back as"
        return f"Its item {how} {len(cited[0].content.encode())} bytes: {quoted(cited[0].content)}."
    ranking = question.ranking
    search = (
        "a search by keywords and meaning"
        if question.recall and question.recall.search_mode == "hybrid"
        else "a search"
    )
    held = f"the context held {len(question.items)}: {listed(question.texts, 2)}."
    if ranks := [rank for rank, memory_id in enumerate(ranking or (), 1) if memory_id in holders]:
        return f"It ranked too low: number {ranks[0]} in {search}, and {held}"
    if ranking is None:
        return f"Other items came instead; {held}"
    return f"It ranked too low: not among the {len(ranking)} that {search} finds, and {held}"


def _was_cut_short(capture: Exchange) -> bool:
    """The plugin keeps only the start of a long event, under this key."""
    with suppress(ValueError):
        event = from_json(capture.text or "")
        return isinstance(event, dict) and "payload_excerpt" in event
    return False
