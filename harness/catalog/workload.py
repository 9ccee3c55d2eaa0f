"""A workload: what to run and what to expect of it, whether a manifest or a scenario said so."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.catalog.actions.action import AS_SCRIPT, Action, Place
from harness.catalog.actions.call import Call
from harness.catalog.actions.scopes import NewScope
from harness.catalog.actions.server import is_upgrade
from harness.catalog.dialect import Dialect, Meaning
from harness.catalog.documents.validation import refusal
from harness.catalog.documents.yaml_text import Document, Location
from harness.catalog.fields import Execution, MemoryEvaluation
from harness.catalog.manifest import Dataset, ExpectedExecution, Manifest
from harness.catalog.scenario import Scenario
from harness.catalog.settings import ServerSetup
from harness.catalog.tasks.pinned import PinnedTask
from harness.errors import InputError
from harness.plumbing.digests import digest_of

type Spec = Manifest | Scenario

NOTHING_CHECKED = "stores nothing and expects nothing, so it checks nothing. Add an expectation or a probe."
_CAPTURE_SETTINGS = {"capture_events", "checkpoint_every_events", "max_event_bytes"}


@dataclass(frozen=True)
class PlannedStep:
    """A session, or one turn of a session: what is done first, what the agent gets, and what is expected."""

    id: str
    location: Location
    input_location: Location
    turn: int
    """How many turns the same agent has had before."""
    before: tuple[Action, ...]
    input: str
    """Empty where no agent takes part."""
    meaning: Meaning
    query: str
    """What a context is prepared for, just before the input. Empty where none is."""
    expected_memory: tuple[str, ...]
    forbidden_memory: tuple[str, ...]
    expected_context: tuple[str, ...]
    forbidden_context: tuple[str, ...]
    expected_output: tuple[str, ...]
    forbidden_output: tuple[str, ...]
    expected_answer: str | None

    @cached_property
    def actions(self) -> dict[Place, Action]:
        """The plain actions that `before` comes down to."""
        return {(at, *place): part for at, action in enumerate(self.before) for place, part in action.parts()}

    @property
    def asks_something(self) -> bool:
        """Whether it has an expectation of the context or the output."""
        of_output = self.expected_output or self.forbidden_output or self.expected_answer
        return bool(self.expected_context or self.forbidden_context or of_output)


@dataclass(frozen=True)
class Workload:
    spec: Spec
    """The file as it was written, which a replay keeps."""
    document: Document
    dialect: Dialect
    wants: MemoryEvaluation
    steps: tuple[PlannedStep, ...] = ()
    """Empty where a Harbor task has the steps."""
    step_seconds: float = 0
    server: ServerSetup = field(default_factory=ServerSetup)
    plugin_settings: Mapping[str, str] = field(default_factory=dict)
    task: PinnedTask | None = None
    expected_execution: ExpectedExecution | None = None
    is_paired: bool = False
    recall_step: str | None = None
    asks_for_blocking_judge: bool = False

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def categories(self) -> tuple[str, ...]:
        return self.spec.categories

    @property
    def execution(self) -> Execution:
        return self.spec.execution

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def task_folder(self) -> Path | None:
        return self.task.folder if self.task else None

    @property
    def registry_dataset(self) -> Dataset | None:
        return self.task.dataset if self.task and self.task.dataset.name else None

    @property
    def needs_model(self) -> bool:
        return self.has_agent and bool(self.execution.model or any(step.meaning.needs_model for step in self.steps))

    @cached_property
    def actions(self) -> list[Action]:
        return [action for step in self.steps for action in step.actions.values()]

    @property
    def has_agent(self) -> bool:
        return bool(self.task or any(step.input for step in self.steps))

    @property
    def needs_private_server(self) -> bool:
        restarts = any(action.needs_private_server for action in self.actions)
        return restarts or any(self.server.model_dump().values())

    @property
    def steps_before_upgrade(self) -> int:
        return next((number for number, step in enumerate(self.steps) if any(map(is_upgrade, step.before))), 0)

    @property
    def judges_memory(self) -> bool:
        """The others are judged by how their task ends."""
        return not (self.is_paired or self.expected_execution)

    @cached_property
    def has_expectations(self) -> bool:
        """Whether it expects anything that can be checked without a judge."""
        wants = self.wants
        limits = wants.thresholds.model_dump(exclude={"probe_coverage"}).values()
        budget = wants.budget and wants.budget.model_dump(exclude_none=True)
        return bool(wants.probes or wants.expected_memory or wants.require_checkpoint or any(limits) or budget) or any(
            (each.expected_memory or each.expected_context or each.expected_output)
            or (each.forbidden_memory or each.forbidden_context or each.forbidden_output)
            or any(isinstance(action, Call) for action in each.actions.values())
            for each in self.steps
        )

    @cached_property
    def server_wide_call(self) -> str | None:
        """The first `call` that could touch more than the run's own Scopes."""
        actions = self.actions
        scopes = {action.scope for action in actions if isinstance(action, NewScope)}
        return next((each.call for each in actions if isinstance(each, Call) and not each.keeps_to(scopes)), None)

    @property
    def judge_blocks(self) -> bool:
        """Whether the judge decides: where the workload says so, and where it expects nothing but answers."""
        expects_answers = any(step.expected_answer for step in self.steps)
        return expects_answers and (self.asks_for_blocking_judge or not self.has_expectations)

    @cached_property
    def script(self) -> list[object]:
        """What is done to the agent and the server, for digests."""
        if isinstance(self.spec, Manifest):
            return [self.spec.dataset.task_id, self.spec.dataset.checksum]
        done = dict.fromkeys(("id", "before", "input", "tell", "ask", "query"), True)
        return [
            each.model_dump(include={**done, "turns": {"__all__": done}}, context=AS_SCRIPT)
            for each in self.spec.sessions
        ]

    @cached_property
    def execution_inputs(self) -> dict[str, str]:
        """Everything in this workload that shapes its evidence. Evidence fits as long as these are the same."""
        if self.task:  # a registry task is whatever its checksum says, so freshness needs no download
            task = [self.id, *self.script, None if self.registry_dataset else self.task.digest]
        else:
            task = [self.id, self.script, self.step_seconds]
        memory = self.wants if self.judges_memory else None
        return {
            "task": digest_of(task),
            "execution": digest_of(self.execution.model_dump() | self.spec.model_dump(include={"server", "plugin"})),
            "capture": digest_of(memory and memory.model_dump(include=_CAPTURE_SETTINGS)),
            "probes": digest_of(memory and {probe.id: probe.query for probe in memory.probes}),
        }

    @cached_property
    def expectations_digest(self) -> str:
        written = self.spec.model_dump_json(exclude={"categories": True, "provenance": {"source"}, "dataset": {"path"}})
        return digest_of(written)

    def refuse(self, location: Location, problem: str) -> InputError:
        return refusal(self.document, location, problem)
