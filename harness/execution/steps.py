"""Follows a run from step to step, and does what a scenario wants before and after each session."""

import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from opentelemetry.trace import Span

from harness.catalog.workload import PlannedStep
from harness.evidence.replay import MemoryEntry, Recall, Step
from harness.execution.actions.performer import NoTarget, Performer
from harness.execution.actions.table import perform
from harness.execution.blame import Faults, RunStopped
from harness.execution.spans import Spans, end
from harness.hosts.logs import StepLogs


@dataclass
class StepProgress:
    name: str | None
    """Harbor's name for it. A task without steps has none."""
    input: str
    session: PlannedStep | None = None
    span: Span | None = None
    recall: Recall | None = None
    undone_actions: list[str] = field(default_factory=list)
    memory_changes_before: tuple[MemoryEntry, ...] = ()
    memory_changes: tuple[MemoryEntry, ...] | None = None
    logs: StepLogs | None = None
    error: str | None = None
    rewards: dict[str, float] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.name or "task"

    @property
    def turn(self) -> int:
        return self.session.turn if self.session else 0

    def record(self) -> Step:
        logs = self.logs
        return Step(
            id=self.id,
            input=self.input,
            status="failed" if self.error else "completed" if self.span else "skipped",
            error=self.error,
            rewards=self.rewards,
            output=logs.output if logs else "",
            shell_outputs=tuple(logs.shell_outputs) if logs else (),
            recall=self.recall,
            undone_actions=tuple(self.undone_actions),
            memory_changes_before=self.memory_changes_before,
            memory_changes=self.memory_changes,
            plugin_loaded=logs.plugin_loaded if logs else None,
        )


class StepRecorder:
    """Goes through the plan in order. After a fault, each step raises `RunStopped` as it would begin."""

    def __init__(self, plan: Sequence[StepProgress], performer: Performer, spans: Spans, faults: Faults) -> None:
        self.scope = performer.scope
        self._plan, self._performer, self._gateway = plan, performer, performer.gateway
        self._spans, self._faults = spans, faults
        self._upcoming = deque(plan)
        self._current: StepProgress | None = None
        self._between_turns = threading.Lock()  # a session may run out of time just then

    def run_steps_without_agent(self) -> None:
        """Those that come next."""
        with suppress(RunStopped):
            while self._upcoming and not self._upcoming[0].input and not self._faults:
                self._begin()
                self._end()

    def before_step(self) -> None:
        """Called as an agent is about to start."""
        self.run_steps_without_agent()
        self._stop_at_a_fault()
        self._begin()

    def next_turn(self) -> str:
        """Ends the agent's turn, and returns its next input. Empty when its session is over."""
        with self._between_turns, suppress(RunStopped):
            if self._current and self._upcoming and self._upcoming[0].turn:
                self._end()
                return self._begin().input
        return ""

    def after_step(self) -> None:
        """Called when an agent has ended."""
        with self._between_turns:
            while self._upcoming and self._upcoming[0].turn:  # it never came to these
                self._upcoming.popleft()
            self._end()

    def finish(self) -> None:
        """Adds a span for each call that an agent logged."""
        for step in self._plan:
            for call in step.logs.calls if step.logs else ():
                usage = {"gen_ai.usage.input_tokens": call.input_tokens}
                usage["gen_ai.usage.output_tokens"] = call.output_tokens
                span = self._spans.start(call.kind, call.name, step.span or self._spans.run, usage, at=call.started)
                end(span, failed=call.failed, at=call.ended)

    def _begin(self) -> StepProgress:
        step = self._upcoming.popleft()
        self._gateway.step = step.id
        if session := step.session:
            with self._faults.noting():
                self._perform_actions(step, session)
                step.recall = self.scope.recall(session.id, session.query) if session.query else None
        self._stop_at_a_fault(step)
        step.span = self._gateway.parent_span = self._spans.start("step", step.id, self._spans.run, {})
        self._current = step
        return step

    def _perform_actions(self, step: StepProgress, session: PlannedStep) -> None:
        for place, action in enumerate(session.before):
            try:
                perform(action, place, self._performer)
            except NoTarget as why:
                step.undone_actions.append(str(why))
        step.memory_changes_before = self.scope.memory_changes() if session.before else ()

    def _end(self) -> None:
        step, self._current = self._current, None
        if step and step.span:
            step.span.end()
            self._gateway.end_step()
            if step.session and not self._faults:
                with self._faults.noting():
                    was_just_read = step.session.before and not (step.input or step.recall)
                    step.memory_changes = () if was_just_read else self.scope.memory_changes()
        self._stop_at_a_fault(step)

    def _stop_at_a_fault(self, step: StepProgress | None = None) -> None:
        if self._faults:
            message = self._faults.listed()[0].message
            if step:
                step.error = message
            raise RunStopped(message)
