"""`powercontext.session-replay/v1`: a workload that is one file of agent sessions."""

import shlex
from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, model_validator

from harness.catalog.fields import (
    MAX_QUERY_CHARACTERS,
    BubExecution,
    MemoryEvaluation,
    Name,
    Provenance,
    Strict,
    Text,
    require_unique,
)

COMMAND_PREFIX = ","


def command_arguments(text: str) -> dict[str, str]:
    """The `name=value` arguments of a Bub command, unquoted as Bub does it. Plain speech has none."""
    if text.lstrip().startswith(COMMAND_PREFIX):
        with suppress(ValueError):  # unbalanced quotes: Bub itself reports them
            return dict(word.split("=", 1) for word in shlex.split(text) if "=" in word)
    return {}


class Revision(Strict):
    old: Text
    new: Text


class Action(Strict):
    """One change that the harness makes through PowerContext's API, as another client of the Scope would."""

    remember: Text | None = None
    capture: Text | None = None
    revise: Revision | None = None
    forget: Text | None = None
    neighbour: Text | None = None

    @model_validator(mode="after")
    def _is_one_change(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"needs exactly one of {', '.join(type(self).model_fields)}; start each with its own dash")
        return self


class Session(Strict):
    id: Name
    before: tuple[Action, ...] = ()
    input: Text = Field(max_length=30_000)  # Harbor passes it as one command-line argument
    expected_memory: tuple[Text, ...] = ()
    forbidden_memory: tuple[Text, ...] = ()
    expected_context: tuple[Text, ...] = ()
    forbidden_context: tuple[Text, ...] = ()
    expected_answer: Text | None = None

    @property
    def is_command(self) -> bool:
        return self.input.lstrip().startswith(COMMAND_PREFIX)

    @property
    def query(self) -> str:
        """What the context prepared before this session is asked with."""
        return (command_arguments(self.input).get("query", "").strip() or self.input.strip())[:MAX_QUERY_CHARACTERS]


class ScenarioEvaluation(MemoryEvaluation):
    judge: Literal["diagnostic", "blocking"] = "diagnostic"


class Scenario(Strict):
    schema_: Literal["powercontext.session-replay/v1"] = Field(alias="schema")
    id: Name
    categories: tuple[Text, ...] = Field(default=("acceptance",), min_length=1)
    provenance: Provenance | None = None
    execution: BubExecution = Field(default_factory=BubExecution)
    session_timeout_seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    sessions: tuple[Session, ...] = Field(min_length=1)
    evaluation: ScenarioEvaluation = Field(default_factory=ScenarioEvaluation)

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        ids = [session.id for session in self.sessions] + [probe.id for probe in self.evaluation.probes]
        require_unique(ids, "sessions or probes")
        return self

    @model_validator(mode="after")
    def _judge_has_work(self) -> Self:
        if self.evaluation.judge == "blocking" and not any(session.expected_answer for session in self.sessions):
            raise ValueError("`judge: blocking` needs a session with an `expected_answer`")
        return self

    @property
    def needs_model(self) -> bool:
        return self.execution.model or not all(session.is_command for session in self.sessions)

    @property
    def is_paired(self) -> bool:
        return False
