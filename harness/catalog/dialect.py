"""How an agent's users talk to it. Each host has a dialect, and a workload is lowered with its host's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

type InputKind = Literal["none", "speech", "shell", "remember", "context", "search"]
"""The last three call PowerContext with no model in between."""


@dataclass(frozen=True)
class Meaning:
    """What one input asks of the agent."""

    kind: InputKind
    statements: tuple[str, ...]
    """What it tells the agent. A query asks, and tells nothing."""
    query: str | None = None
    """What it looks up, if it is a command that names a query."""
    problems: tuple[str, ...] = ()
    """The mistakes in it that show without running it."""
    shell_line: str | None = None
    """What it hands to a shell, if that is its kind."""

    @property
    def needs_model(self) -> bool:
        return self.kind == "speech"

    @property
    def is_predictable(self) -> bool:
        """Whether it stores its statements and nothing else. A shell or a model may write anything."""
        return self.kind not in ("speech", "shell")


class Dialect(Protocol):
    plugin_settings: tuple[str, ...]
    """Those that a workload may choose, without their prefix."""

    def read(self, step_input: str) -> Meaning: ...

    def tell(self, fact: str) -> str:
        """The input with which a user has the agent remember a fact."""

    def ask(self, question: str) -> str:
        """The input with which a user has the agent look something up."""


type Dialects = Mapping[str, Dialect]
"""By the `execution.type` that names the host."""
