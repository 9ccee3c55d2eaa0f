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


class _Update(BaseModel):
    kind: str = Field(validation_alias=AliasPath("payload", "update", "sessionUpdate"))
    text: str = Field(default="", validation_alias=AliasPath("payload", "update", "content", "text"))
    call_id: str = Field(default="", validation_alias=AliasPath("payload", "update", "toolCallId"))
    tool_kind: str = Field(default="", validation_alias=AliasPath("payload", "update", "kind"))
    raw_output: Any = Field(default=None, validation_alias=AliasPath("payload", "update", "rawOutput"))


class _Summary(BaseModel):
    instruction: str
    error: str | None = Field(default=None, validation_alias=AliasPath("error", "message"))


def read_step_logs(trial: Path, step: str | None) -> StepLogs:
    prefix = f"steps/{step}/agent" if step else "agent"
    folder = trial / prefix
    contents = {name: (folder / name).read_bytes() for name in NATIVE_ACP_FILES if (folder / name).is_file()}
    updates = list(_lines(_Update, folder / "acp-events.jsonl"))
    chunks = [update.text for update in updates if update.kind == "agent_message_chunk"]
    shell_calls = {update.call_id for update in updates if update.tool_kind in ("execute", "read")}
    first_notes = {note.kind: note.text for note in reversed(list(_lines(_Note, folder / "bub-notes.jsonl")))}
    plugin_crash, unreadable_answer = first_notes.get("plugin_crash"), first_notes.get("unreadable_answer")
    error = first_notes.get("error")
    if raised := plugin_crash or unreadable_answer:
        error = f"The plugin failed: {exception_in(raised)}"
    instruction = None
    with suppress(ValidationError):
        summary = _Summary.model_validate_json(contents.get("acp-summary.json", b""))
        error = error or summary.error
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
        ],
        is_complete=all(map(contents.get, NATIVE_ACP_FILES)),
        instruction=instruction,
        output="".join(chunks),
        shell_outputs=[str(each.raw_output) for each in updates if each.raw_output and each.call_id in shell_calls],
        error=error,
        capture_records=list(_lines(CaptureRecord, folder / CAPTURE_LOG)),
        calls=list(_lines(TimedCall, folder / "calls.jsonl")),
        plugin_loaded="plugin_loaded" in first_notes,
        plugin_crash=plugin_crash,
        unreadable_answer=unreadable_answer,
    )


def _lines[Model: BaseModel](model: type[Model], path: Path) -> Iterator[Model]:
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        with suppress(ValidationError):  # another kind of event, or a line that a timeout cut short
            yield model.model_validate_json(line)
