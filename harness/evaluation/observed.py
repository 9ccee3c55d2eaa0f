"""A replay arranged for checking: what was asked, what Memory held at the time, and what was captured."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pydantic_evals.otel.span_tree import SpanTree

from harness.catalog.actions.call import Call
from harness.catalog.actions.scopes import NewScope
from harness.catalog.fields import MemoryEvaluation
from harness.catalog.lowering import lower
from harness.catalog.workload import PlannedStep, Workload
from harness.evaluation.escapes import with_escapes_read
from harness.evaluation.ledger.audit import Audit
from harness.evaluation.questions import Moment, Question
from harness.evidence.context import context_items, decode_items
from harness.evidence.replay import AnyMemoryEntry, Exchange, Fault, Operation, Replay, Step

CAPTURE_EVENTS = ("user_prompt", "llm_result", "tool_result")


@dataclass(frozen=True)
class SessionRun:
    session: PlannedStep
    step: Step | None
    before: Moment
    after: Moment | None
    """None when Memory was not read after the session."""

    @cached_property
    def question(self) -> Question:
        session = self.session
        return Question(
            *(session.id, "session", session.query, session.expected_context, session.forbidden_context),
            recall=self.step.recall if self.step else None,
            moment=self.before,
            step=self.step,
            answers=self.answers if session.input else None,
        )

    @cached_property
    def answers(self) -> list[str]:
        """Each way to read the output. A command that asks for context answers with its items, not the envelope."""
        output = self.step.output if self.step else ""
        if self.session.meaning.kind == "context" and (items := decode_items(output)) is not None:
            return [item.content for item in items]
        return with_escapes_read(output)


@dataclass(frozen=True)
class Observed:
    replay: Replay
    workload: Workload
    """Supplies the expectations. It may be newer than the one inside the replay."""

    @property
    def wants(self) -> MemoryEvaluation:
        return self.workload.wants

    @cached_property
    def executed(self) -> Workload:
        """The workload as it was when it ran."""
        return (
            self.workload if self.workload.spec is self.replay.task else lower(self.replay.task, self.workload.dialect)
        )

    @cached_property
    def end(self) -> Moment:
        return Moment(self.replay.memory_after.entries, len(self.replay.steps))

    @cached_property
    def sessions(self) -> list[SessionRun]:
        return list(self._sessions())

    def _sessions(self) -> Iterator[SessionRun]:
        steps = {step.id: step for step in self.replay.steps}
        memory = {entry.id: entry for entry in self.replay.memory_before.entries}
        for number, session in enumerate(self.workload.steps):
            step = steps.get(session.id)
            memory |= {entry.id: entry for entry in (step.memory_changes_before if step else ())}
            before, after = Moment(tuple(memory.values()), number, session.id), None
            if step and step.memory_changes is not None:
                memory |= {entry.id: entry for entry in step.memory_changes}
                after = Moment(tuple(memory.values()), number + 1)
            yield SessionRun(session, step, before, after)

    @cached_property
    def probes(self) -> list[Question]:
        recalls = {recall.id: recall for recall in self.replay.probes}
        return [
            Question(
                each.id,
                "probe",
                each.query,
                each.expected_context,
                each.forbidden_context,
                recalls.get(each.id),
                self.end,
                any_of=each.expected_any,
                first=each.expected_first,
                category=each.category,
            )
            for each in self.wants.probes
        ]

    @cached_property
    def session_questions(self) -> list[Question]:
        return [each.question for each in self.sessions if each.question.expected or each.question.forbidden]

    @cached_property
    def questions(self) -> list[Question]:
        return [*self.session_questions, *self.probes]

    @cached_property
    def asked(self) -> list[Question]:
        """The questions, without those that a failed run never came to."""
        return [each for each in self.questions if each.recall or not self.replay.failure]

    @cached_property
    def build_faults(self) -> list[Fault]:
        return [fault for fault in self.replay.faults if fault.blame == "build"]

    @cached_property
    def recalls(self) -> list[Question]:
        """The questions, and the contexts of which nothing is expected, unless extraction may have outdated those."""
        return self.questions if self.extracts else [*(each.question for each in self.sessions), *self.probes]

    @property
    def watched(self) -> bool:
        """Only our own collector records every write, and reads Memory in every state beside each context."""
        return self.replay.scope_id is not None and self.replay.gateway is not None

    @property
    def watched_to_the_end(self) -> bool:
        return self.watched and self.replay.status == "completed"

    @cached_property
    def extracts(self) -> bool:
        """Whether the Scope may hold Sources, from which the server makes Memory of its own accord."""
        return bool(self.passed("capture") or self.passed("add_sources") or self.replay.memory_before.entries)

    @cached_property
    def readings(self) -> list[tuple[str, Moment]]:
        """Each time that Memory was read after something may have changed it, in order."""
        readings = []
        for each in self.sessions:
            readings += [(f"Before session '{each.session.id}'", each.before)] if each.session.before else []
            readings += [(f"After session '{each.session.id}'", each.after)] if each.after else []
        return [*readings, ("At the end", self.end)]

    @cached_property
    def audit(self) -> Audit:
        """The run held to the ledger, call by call. Only for one that was watched to the end."""
        replay, own = self.replay, self.replay.scope_id or ""
        audit, calls = Audit(replay), deque(replay.gateway or ())
        when_read = {id(moment): when for when, moment in self.readings}
        moments = [moment for each in self.sessions for moment in (each.before, each.after) if moment]
        questions = {id(each.before): [each.question] for each in self.sessions} | {id(self.end): self.probes}
        for moment in (*moments, self.end):
            earlier = []
            while calls and self.came_before(calls[0], moment):
                earlier.append(calls.popleft())
            audit.follow(earlier)
            if when := when_read.get(id(moment)):
                audit.read(when, moment.memory, own)
            for question in questions.get(id(moment), ()):
                audit.recalled(question.label, question.items or ())
        audit.inspect("At the end", self.end.memory, replay.memory_after.inspection)
        for name, scope in replay.memory_after.scopes.items():
            audit.read(f"At the end, in the Scope '{name}'", scope.entries, scope.id)
            audit.inspect(f"At the end, in the Scope '{name}'", scope.entries, scope.inspection)
        audit.finish([own, *(scope.id for scope in replay.memory_after.scopes.values())])
        return audit

    @cached_property
    def entries_seen(self) -> list[AnyMemoryEntry]:
        """Every version of every entry that any reading listed."""
        changes = (
            entry for step in self.replay.steps for entry in (*step.memory_changes_before, *(step.memory_changes or ()))
        )
        return [*self.replay.memory_before.entries, *changes, *self.end.memory]

    def came_before(self, exchange: Exchange, moment: Moment) -> bool:
        prepares_it = exchange.step == moment.upcoming_step and exchange.actor == "harness"
        return prepares_it or self._step_numbers.get(exchange.step, -1) < moment.finished_steps

    @cached_property
    def _step_numbers(self) -> dict[str | None, int]:
        return {step.id: number for number, step in enumerate(self.replay.steps)}

    @cached_property
    def new_memory(self) -> list[AnyMemoryEntry]:
        earlier = {entry.id for entry in self.replay.memory_before.entries}
        return [entry for entry in self.end.active if entry.id not in earlier]

    @cached_property
    def created_memory(self) -> bool:
        """Whether the run made Memory that is still active, or that it then chose to forget."""
        return bool(self.new_memory or self.passed("forget"))

    @cached_property
    def means_to_store(self) -> bool:
        """Whether a run that ends with no Memory has fallen short of what the workload is for."""
        sessions = [each.session for each in self.sessions]
        sent = (self.workload.dialect.read(each.content) for each in self.replay.resolved_instructions)
        writes = (
            any(each.kind == "remember" for each in (*(each.meaning for each in sessions), *sent))
            or any(any(action.remembered()) for each in sessions for action in each.before)
            or self.passed("remember")
        )
        expects = (
            self.wants.expected_memory
            or any(each.expected_memory for each in sessions)
            or any(question.must_recall for question in self.questions)
        )
        # Whether to keep what it is told is a model's choice, and `forbidden_memory` says that it may rightly decline.
        tells = (
            any(each.meaning.needs_model and not each.asks_something for each in sessions)
            or any(action.needs_generation for action in self.workload.actions)
            or (not sessions and self.workload.needs_model)
        )
        if any(isinstance(action, Call | NewScope) for action in self.workload.actions):
            return False  # it may recall another Scope's Memory, or another family
        return bool(writes or expects) or (tells and not any(each.forbidden_memory for each in sessions))

    @cached_property
    def span_tree(self) -> SpanTree:
        tree = SpanTree()
        tree.add_spans(list(self.replay.spans))
        return tree

    def made(self, *operations: str) -> bool:
        """Whether such a call succeeded, in any Scope."""
        return any(each.operation in operations and each.outcome == "passed" for each in self.replay.gateway or ())

    def passed(self, operation: Operation) -> list[Exchange]:
        """The successful calls of that kind to the run's own Scope."""
        own = (each for each in self.replay.gateway or () if each.scope_id in (None, self.replay.scope_id))
        return [each for each in own if each.operation == operation and each.outcome == "passed"]

    # Where a gateway watched the run, its record counts. The plugin's own log can only add failures.

    @cached_property
    def captured_sources(self) -> set[str | None]:
        if self.replay.gateway is not None:
            return {exchange.source_id for exchange in self.passed("capture")}
        return {
            each.source_id
            for each in self.replay.capture_records
            if each.event in CAPTURE_EVENTS and each.status == "captured"
        } - {None}

    @cached_property
    def capture_attempts(self) -> int:
        logged = [record.source_id for record in self.replay.capture_records if record.event in CAPTURE_EVENTS]
        captures = (each for each in self.replay.gateway or () if each.operation == "capture")
        outcomes = [each.outcome for each in captures if not (each.reply or each.race)]
        declined = sum(outcome not in ("passed", "retried") for outcome in outcomes)
        return len(self.captured_sources) + max(declined, sum(source not in self.captured_sources for source in logged))

    @cached_property
    def checkpoints(self) -> int:
        """Flushes that reached every Source captured before them."""
        if self.replay.gateway is None:
            return sum(
                record.event == "checkpoint"
                and record.status != "failed"
                and record.current_cursor >= record.target_position
                for record in self.replay.capture_records
                if record.current_cursor is not None and record.target_position is not None
            )
        completed = captured_up_to = 0
        for exchange in self.replay.gateway:
            if exchange.scope_id not in (None, self.replay.scope_id):
                continue
            if exchange.operation == "capture":
                captured_up_to = max(captured_up_to, exchange.position or 0)
            elif exchange.operation == "flush":
                completed += 0 < captured_up_to <= (exchange.position or 0)
        return completed

    @cached_property
    def in_run_contexts(self) -> int:
        if self.replay.gateway is None:
            records = self.replay.capture_records
            return sum(
                each.event == "context" and each.status == "ready" and bool(each.content_bytes) for each in records
            )
        delivered = (each.delivered for each in self.passed("prepare") if each.actor == "agent")
        return sum(bool(each and context_items(each)) for each in delivered)

    @cached_property
    def grounded_memory(self) -> list[AnyMemoryEntry]:
        return [
            entry
            for entry in self.new_memory
            if entry.sources and all(source.source_id in self.captured_sources for source in entry.sources)
        ]
