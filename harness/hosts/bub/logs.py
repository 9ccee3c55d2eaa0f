"""What the steps left in Harbor's job folder. An agent can write there, so any of it may be malformed."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field, ValidationError

from harness.evidence.replay import NATIVE_ACP_FILES, CaptureRecord, NativeArtifact, ResolvedInstruction
from harness.evidence.tracebacks import exception_in
from harness.hosts.bub.settings import CAPTURE_LOG
from harness.hosts.logs import StepLogs, TimedCall


class _Note(BaseModel):
    """One line of the failures plugin's log."""

    kind: Literal["plugin_loaded", "error", "plugin_crash", "unreadable_answer"]
    text: str


class _SessionUpdate(BaseModel):
    kind: str = Field(validation_alias=AliasPath("payload", "update", "sessionUpdate"))
    text: str = Field(default="", validation_alias=AliasPath("payload", "update", "content", "text"))
    call_id: str = Field(default="", validation_alias=AliasPath("payload", "update", "toolCallId"))
    tool_kind: str = Field(default="", validation_alias=AliasPath("payload", "update", "kind"))
    raw_output: Any = Field(default=None, validation_alias=AliasPath("payload", "update", "rawOutput"))


class _Summary(BaseModel):
    instruction: str
    error: str | None = Field(default=None, validation_alias=AliasPath("error", "message"))


class _TurnStart(BaseModel):
    lines: dict[str, int] = {}
    """How long each log was by then."""


def read_step_logs(trial: Path, step: str | None, turn: int) -> StepLogs:
    """A session's files and its instruction count for its first turn, and the runner's own failure for its last."""
    prefix = f"steps/{step}/agent" if step else "agent"
    folder = trial / prefix
    starts = [_TurnStart(), *_lines(_TurnStart, folder / "turns.jsonl")]

    def of_turn[Model: BaseModel](model: type[Model], name: str) -> list[Model]:
        bounds = [start.lines.get(name, 0) for start in starts[turn : turn + 2]]
        return list(_lines(model, folder / name, *bounds)) if bounds else []

    contents = {name: (folder / name).read_bytes() for name in NATIVE_ACP_FILES if (folder / name).is_file()}
    updates = of_turn(_SessionUpdate, "acp-events.jsonl")
    chunks = [update.text for update in updates if update.kind == "agent_message_chunk"]
    shell_calls = {update.call_id for update in updates if update.tool_kind in ("execute", "read")}
    first_notes = {note.kind: note.text for note in reversed(of_turn(_Note, "bub-notes.jsonl"))}
    plugin_crash, unreadable_answer = first_notes.get("plugin_crash"), first_notes.get("unreadable_answer")
    error = first_notes.get("error")
    if raised := plugin_crash or unreadable_answer:
        error = f"The plugin failed: {exception_in(raised)}"
    instruction = None
    with suppress(ValidationError):
        summary = _Summary.model_validate_json(contents.get("acp-summary.json", b""))
        error = error or (summary.error if turn == len(starts) - 1 else None)
        instruction = ResolvedInstruction(
            step=step,
            artifact=f"{prefix}/acp-summary.json",
            content=summary.instruction,
            sha256=hashlib.sha256(summary.instruction.encode()).hexdigest(),
        )
    return StepLogs(
        artifacts=[
            NativeArtifact(name=f"{prefix}/{name}", sha256=hashlib.sha256(content).hexdigest(), bytes=len(content))
            for name, content in contents.items()
            if not turn
        ],
        is_complete=all(map(contents.get, NATIVE_ACP_FILES)),
        instruction=None if turn else instruction,
        output="".join(chunks),
        shell_outputs=[str(each.raw_output) for each in updates if each.raw_output and each.call_id in shell_calls],
        error=error,
        capture_records=of_turn(CaptureRecord, CAPTURE_LOG),
        calls=of_turn(TimedCall, "calls.jsonl"),
        plugin_loaded=any(note.kind == "plugin_loaded" for note in _lines(_Note, folder / "bub-notes.jsonl")),
        plugin_crash=plugin_crash,
        unreadable_answer=unreadable_answer,
    )


def _lines[Model: BaseModel](model: type[Model], path: Path, start: int = 0, end: int | None = None) -> Iterator[Model]:
    for line in path.read_bytes().splitlines()[start:end] if path.is_file() else []:
        with suppress(ValidationError):  # another kind of event, or a line that a timeout cut short
            yield model.model_validate_json(line)
