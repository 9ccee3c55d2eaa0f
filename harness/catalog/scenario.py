"""`powercontext.session-replay/v1`: a workload that is one file of agent sessions."""

from typing import Literal, Self

from pydantic import Field, model_validator

from harness.catalog.actions.table import AnyAction
from harness.catalog.fields import (
    MAX_WRITES,
    Execution,
    Label,
    MemoryEvaluation,
    Name,
    Provenance,
    Strict,
    Text,
    require_unique,
)


class Session(Strict):
    id: Name
    before: tuple[AnyAction, ...] = Field(default=(), description="Changes to make before the session starts.")
    # Harbor passes it as one command-line argument.
    input: Text = Field(max_length=30_000, description="A Bub command, which starts with a comma, or plain speech.")
    expected_memory: tuple[Text, ...] = Field(default=(), description="Active Memory holds these afterwards.")
    forbidden_memory: tuple[Text, ...] = Field(default=(), description="Active Memory holds none of these afterwards.")
    expected_context: tuple[Text, ...] = Field(default=(), description="The context for this input holds these.")
    forbidden_context: tuple[Text, ...] = Field(default=(), description="That context holds none of these.")
    expected_output: tuple[Text, ...] = Field(default=(), description="The agent's output holds these.")
    forbidden_output: tuple[Text, ...] = Field(default=(), description="The agent's output holds none of these.")
    expected_answer: Text | None = Field(default=None, description="What a judge model compares the output with.")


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

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        ids = [session.id for session in self.sessions] + [probe.id for probe in self.evaluation.probes]
        require_unique(ids, "sessions or probes")
        return self

    @model_validator(mode="after")
    def _actions_are_few_enough(self) -> Self:
        if (writes := sum(action.size for session in self.sessions for action in session.before)) > MAX_WRITES:
            raise ValueError(f"has {writes:,} actions, with repeats counted, and the limit is {MAX_WRITES:,}")
        return self

    @model_validator(mode="after")
    def _judge_has_work(self) -> Self:
        if self.evaluation.judge == "blocking" and not any(session.expected_answer for session in self.sessions):
            raise ValueError("`judge: blocking` needs a session with an `expected_answer`")
        return self
