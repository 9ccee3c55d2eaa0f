"""Follows a run from step to step, and does what a scenario wants before and after each session."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from opentelemetry.trace import Span

from harness.catalog.workload import PlannedStep
from harness.evidence.replay import MemoryEntry, Recall, Step
from harness.execution.actions.performer import NoTarget, Performer
from harness.execution.actions.table import PERFORM
from harness.execution.blame import Faults, RunStopped
from harness.execution.gateway import Gateway
from harness.execution.scope import Scope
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

    @property
    def id(self) -> str:
        return self.name or "task"


class StepRecorder:
    def __init__(self, plan: list[StepProgress], scope: Scope, gateway: Gateway, spans: Spans, faults: Faults) -> None:
        self.plan = plan
        self._scope = scope
        self._gateway = gateway
        self._spans = spans
        self._faults = faults
        self._performer = Performer(scope, gateway)
        self._upcoming = iter(plan)

    def before_step(self) -> None:
        step = self._current = next(self._upcoming)
        self._gateway.step = step.id
        with self._stopping_at_a_fault():
            if session := step.session:
                for action in session.before:
                    try:
                        PERFORM[action.key()](action, self._performer)
                    except NoTarget as why:
                        step.undone_actions.append(str(why))
                step.memory_changes_before = self._scope.memory_changes() if session.before else ()
                step.recall = self._scope.recall(session.id, session.query)
        step.span = self._gateway.parent_span = self._spans.start("step", step.id, self._spans.run, {})

    def after_step(self) -> None:
        step = self._current
        assert step.span
        step.span.end()
        self._gateway.end_step()
        with self._stopping_at_a_fault():
            if step.session and not self._faults:
                step.memory_changes = self._scope.memory_changes()

    @contextmanager
    def _stopping_at_a_fault(self) -> Iterator[None]:
        with self._faults.noting():
            yield
        if self._faults:
            raise RunStopped(self._faults.listed()[0].message)

    def record(self, step: StepProgress, logs: StepLogs, error: str | None, rewards: dict[str, float]) -> Step:
        for call in logs.calls:
            usage = {"gen_ai.usage.input_tokens": call.input_tokens, "gen_ai.usage.output_tokens": call.output_tokens}
            span = self._spans.start(call.kind, call.name, step.span or self._spans.run, usage, at=call.started)
            end(span, failed=call.failed, at=call.ended)
        return Step(
            id=step.id,
            input=step.input,
            status="failed" if error else "completed" if step.span else "skipped",
            error=error,
            rewards=rewards,
            output=logs.output,
            shell_outputs=tuple(logs.shell_outputs),
            recall=step.recall,
            undone_actions=tuple(step.undone_actions),
            memory_changes_before=step.memory_changes_before,
            memory_changes=step.memory_changes,
            plugin_loaded=logs.plugin_loaded,
        )
