"""`powercontext.session-replay/v1`: a workload that is one file of agent sessions."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness.catalog.actions.action import Action
from harness.catalog.actions.server import is_upgrade
from harness.catalog.actions.table import AnyAction
from harness.catalog.fields import (
    MAX_MEMORY_BYTES,
    MAX_QUERY_CHARACTERS,
    MAX_WRITES,
    Execution,
    Label,
    MemoryEvaluation,
    Name,
    Provenance,
    Strict,
    Text,
    optional,
    require_unique,
)
from harness.catalog.settings import PluginSetup, ServerSetup

MAX_TURNS = 200

# Harbor passes it as one command-line argument.
type _Input = Annotated[Text, Field(max_length=30_000)]
type _Query = Annotated[Text, Field(max_length=MAX_QUERY_CHARACTERS)]

_INPUTS = ("input", "tell", "ask")
_OF_THE_OUTPUT = ("expected_output", "forbidden_output", "expected_answer")


class Turn(Strict):
    """One input for the agent, with what is done before it and what is expected of it."""

    before: tuple[AnyAction, ...] = Field(default=(), description="What the harness does first.")
    input: _Input | None = Field(default=None, description="One of the agent's commands, or plain speech.")
    expected_memory: tuple[Text, ...] = Field(default=(), description="Active Memory holds these afterwards.")
    forbidden_memory: tuple[Text, ...] = Field(default=(), description="Active Memory holds none of these afterwards.")
    expected_context: tuple[Text, ...] = Field(default=(), description="The context for this input holds these.")
    forbidden_context: tuple[Text, ...] = Field(default=(), description="That context holds none of these.")
    expected_output: tuple[Text, ...] = Field(default=(), description="The agent's output holds these.")
    forbidden_output: tuple[Text, ...] = Field(default=(), description="The agent's output holds none of these.")
    expected_answer: Text | None = Field(default=None, description="What a judge model compares the output with.")
    tell: Text | None = optional("A fact to remember, told as this agent's users would.")
    ask: _Query | None = optional("A question, asked as this agent's users would.")
    query: _Query | None = optional("What the context is prepared for, in place of the input.")

    @property
    def input_key(self) -> str | None:
        return next(iter(self._given(*_INPUTS)), None)

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key)]

    @model_validator(mode="after")
    def _has_at_most_one_input(self) -> Self:
        if len(given := self._given(*_INPUTS)) > 1:
            raise ValueError(f"has both `{given[0]}` and `{given[1]}`; keep one, or put each under `turns`")
        if self.tell and len(self.tell.strip().encode()) > MAX_MEMORY_BYTES:
            raise ValueError(f"`tell` is longer than the {MAX_MEMORY_BYTES:,} bytes that one Memory can hold")
        return self


class _Named(Strict):
    id: Name


class Session(Turn, _Named):
    """A new agent, or with no input at all, only actions and checks."""

    turns: Annotated[tuple[Turn, ...], Field(min_length=1, max_length=MAX_TURNS)] | None = optional(
        "Several inputs, one after another, for the same agent."
    )

    @model_validator(mode="after")
    def _turns_hold_the_rest(self) -> Self:
        if self.turns and (misplaced := self._given(*(key for key in Turn.model_fields if key != "before"))):
            raise ValueError(f"has `turns`, so `{misplaced[0]}` belongs inside one of them")
        for number, turn in enumerate(self.turns or (), 1):
            if not turn.input_key:
                raise ValueError(f"turn {number} needs `input`, `tell` or `ask`")
            if any(map(is_upgrade, turn.before)):
                raise ValueError("an upgrade replaces the plugin too, so it belongs in the session's own `before`")
        return self

    @model_validator(mode="after")
    def _needs_no_input_if_it_has_none(self) -> Self:
        if self.input_key or self.turns:
            return self
        if of_output := self._given(*_OF_THE_OUTPUT):
            raise ValueError(f"has no agent, so `{of_output[0]}` needs `input`, `tell` or `ask`")
        if not self.query and (of_context := self._given("expected_context", "forbidden_context")):
            raise ValueError(f"has no input, so `{of_context[0]}` needs a `query`")
        if not self._given(*Turn.model_fields):
            raise ValueError("does nothing; add `input`, `tell`, `ask`, `turns`, `before` or something to check")
        return self

    @property
    def actions(self) -> list[Action]:
        return [action for turn in (self, *(self.turns or ())) for action in turn.before]


class ScenarioEvaluation(MemoryEvaluation):
    judge: Literal["diagnostic", "blocking"] = "diagnostic"


class Scenario(Strict):
    schema_: Literal["powercontext.session-replay/v1"] = Field(alias="schema")
    id: Name
    categories: tuple[Label, ...] = Field(default=("acceptance",), min_length=1)
    provenance: Provenance | None = None
    execution: Execution = Field(default_factory=Execution)
    session_timeout_seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    sessions: tuple[Session, ...] = Field(min_length=1)
    evaluation: ScenarioEvaluation = Field(default_factory=ScenarioEvaluation)
    server: ServerSetup | None = optional("This workload's private server.")
    plugin: PluginSetup | None = optional("The agent's PowerContext plugin.")

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        ids = [session.id for session in self.sessions] + [probe.id for probe in self.evaluation.probes]
        require_unique(ids, "sessions or probes")
        return self

    @model_validator(mode="after")
    def _actions_are_few_enough(self) -> Self:
        if (writes := sum(action.size for session in self.sessions for action in session.actions)) > MAX_WRITES:
            raise ValueError(f"has {writes:,} actions, with repeats counted, and the limit is {MAX_WRITES:,}")
        return self

    @model_validator(mode="after")
    def _judge_has_work(self) -> Self:
        turns = (turn for session in self.sessions for turn in session.turns or [session])
        if self.evaluation.judge == "blocking" and not any(turn.expected_answer for turn in turns):
            raise ValueError("`judge: blocking` needs a session with an `expected_answer`")
        return self

    @model_validator(mode="after")
    def _reaches_the_build_under_test(self) -> Self:
        upgrades = sum(is_upgrade(action) for session in self.sessions for action in session.before)
        if upgrades != bool(self.server and self.server.starts_on):
            raise ValueError("`server.starts_on` and one `restart: upgrade` go together")
        return self
