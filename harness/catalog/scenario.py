"""`powercontext.session-replay/v1`: a workload that is one file of agent sessions."""

import shlex
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, model_validator

from harness.catalog.fields import (
    MAX_QUERY_CHARACTERS,
    BubExecution,
    Label,
    MemoryEvaluation,
    Name,
    Provenance,
    Strict,
    Text,
    require_unique,
)

COMMAND_PREFIX = ","
PLUGIN_COMMAND = ",powercontext."
MAX_MEMORY_BYTES = 8192  # PowerContext's own limit
MAX_WRITES = 10_000

_CHANGES = ("remember", "capture", "revise", "stale_write", "forget", "neighbour")


def command_arguments(text: str) -> dict[str, str]:
    """The `name=value` arguments of a Bub command, unquoted as Bub does it. Plain speech has none."""
    if text.lstrip().startswith(COMMAND_PREFIX):
        with suppress(ValueError):  # unbalanced quotes: Bub itself reports them
            return dict(word.split("=", 1) for word in shlex.split(text) if "=" in word)
    return {}


def composed(text: str) -> str:
    """Accents as PowerContext stores them, whichever way an editor saved them."""
    return unicodedata.normalize("NFC", text)


def statements(step_input: str) -> list[str]:
    """What an input tells the agent. A command's query asks, and tells nothing."""
    if step_input.lstrip().startswith(PLUGIN_COMMAND):
        return [value for name, value in command_arguments(step_input).items() if name == "text"]
    return [step_input]


class Revision(Strict):
    old: Text
    new: Text


class Action(Strict):
    """One change that the harness makes through PowerContext's API, as another client of the Scope would."""

    remember: Text | None = Field(default=None, description="Stores this text.")
    repeat: int = Field(
        default=1, ge=1, le=MAX_WRITES, description="Remembers so many texts, with {n} counting from 1."
    )
    padded_to: int = Field(default=0, ge=0, le=MAX_MEMORY_BYTES, description="Puts filler first, up to so many bytes.")
    capture: Text | None = Field(default=None, description="Adds this Source and flushes. Needs a generation model.")
    revise: Revision | None = Field(default=None, description="Replaces `old` in the one Memory that holds it.")
    stale_write: Text | None = Field(
        default=None, description="Tries to undo the last `revise` of the Memory that holds this, with the old ETag."
    )
    forget: Text | None = Field(default=None, description="Forgets the one Memory that holds this.")
    neighbour: Text | None = Field(default=None, description="Stores this text in another Scope.")

    @model_validator(mode="after")
    def _is_one_change(self) -> Self:
        if sum(getattr(self, name) is not None for name in _CHANGES) != 1:
            raise ValueError(f"needs exactly one of {', '.join(_CHANGES)}; start each with its own dash")
        if not self.remember and (self.repeat > 1 or self.padded_to):
            raise ValueError("`repeat` and `padded_to` go only with `remember`")
        if self.remember and self.repeat > 1 and "{n}" not in self.remember:
            raise ValueError("`repeat` needs {n} in the text, so that each copy differs")
        longest = (self.remember or "").replace("{n}", str(self.repeat)) or self.neighbour or ""
        if len(longest.strip().encode()) > MAX_MEMORY_BYTES:
            raise ValueError(f"is longer than the {MAX_MEMORY_BYTES:,} bytes that one Memory can hold")
        return self

    def remembered(self) -> Iterator[str]:
        if self.remember and self.repeat == 1:
            yield _padded(self.remember, self.padded_to)
        elif self.remember:
            for number in range(1, self.repeat + 1):
                yield _padded(self.remember.replace("{n}", str(number)), self.padded_to)

    def statements(self) -> Iterator[str]:
        """What it tells the run's own Scope."""
        yield from self.remembered()
        yield from filter(None, (self.capture, self.revise and self.revise.new))


def _padded(text: str, size: int) -> str:
    filler = "Nothing of note happened. "
    return filler * ((size - len(text.encode())) // len(filler)) + text


class Session(Strict):
    id: Name
    before: tuple[Action, ...] = Field(default=(), description="Changes to make before the session starts.")
    # Harbor passes it as one command-line argument.
    input: Text = Field(max_length=30_000, description="A Bub command, which starts with a comma, or plain speech.")
    expected_memory: tuple[Text, ...] = Field(default=(), description="Active Memory holds these afterwards.")
    forbidden_memory: tuple[Text, ...] = Field(default=(), description="Active Memory holds none of these afterwards.")
    expected_context: tuple[Text, ...] = Field(default=(), description="The context for this input holds these.")
    forbidden_context: tuple[Text, ...] = Field(default=(), description="That context holds none of these.")
    expected_output: tuple[Text, ...] = Field(default=(), description="The agent's output holds these.")
    forbidden_output: tuple[Text, ...] = Field(default=(), description="The agent's output holds none of these.")
    expected_answer: Text | None = Field(default=None, description="What a judge model compares the output with.")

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
    categories: tuple[Label, ...] = Field(default=("acceptance",), min_length=1)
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
    def _actions_are_few_enough(self) -> Self:
        if (writes := sum(action.repeat for session in self.sessions for action in session.before)) > MAX_WRITES:
            raise ValueError(f"has {writes:,} actions, with repeats counted, and the limit is {MAX_WRITES:,}")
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
