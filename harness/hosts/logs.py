"""What a host finds in the logs of one step."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from harness.evidence.replay import CaptureRecord, NativeArtifact, ResolvedInstruction


class TimedCall(BaseModel):
    """One call that the agent made. Times are nanoseconds since the epoch."""

    kind: Literal["model", "tool"]
    name: str
    failed: bool
    started: int = Field(gt=0, lt=2**63)
    ended: int = Field(gt=0, lt=2**63)
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True)
class StepLogs:
    artifacts: list[NativeArtifact]
    is_complete: bool
    """Whether every log is there that a step should leave."""
    instruction: ResolvedInstruction | None
    output: str
    shell_outputs: list[str]
    error: str | None
    """The agent's own account of a failure, which Harbor reduces to an exit status."""
    capture_records: list[CaptureRecord]
    calls: list[TimedCall]
    plugin_loaded: bool
    """Whether the agent had the plugin under test."""
    plugin_crash: str | None
    """The traceback, if that plugin raised on valid input or failed to load."""
    unreadable_answer: str | None
    """The traceback, if one of its tools got an answer that breaks the server's contract."""
