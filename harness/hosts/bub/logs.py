"""What the steps left in Harbor's job folder. An agent can write there, so any of it may be malformed."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field, ValidationError

from harness.evidence.redaction import Redactor
from harness.evidence.replay import NATIVE_ACP_FILES, CaptureRecord, NativeArtifact, ResolvedInstruction
from harness.evidence.tracebacks import exception_in

CAPTURE_LOG = "powercontext-capture.jsonl"


class Call(BaseModel):
    """One line of the timings plugin's log."""

    kind: Literal["model", "tool"]
    name: str
    failed: bool
    started: int = Field(gt=0, lt=2**63)
    ended: int = Field(gt=0, lt=2**63)
    input_tokens: int | None = None
    output_tokens: int | None = None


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


@dataclass(frozen=True)
class StepLogs:
    artifacts: list[NativeArtifact]
    instruction: ResolvedInstruction | None
    output: str
    shell_outputs: list[str]
    error: str | None
    """Bub's own account of a failure, which Harbor reduces to an exit status."""
    capture_records: list[CaptureRecord]
    calls: list[Call]
    plugin_loaded: bool
    """Whether Bub had the plugin under test."""
    plugin_crash: str | None
    """The traceback, if that plugin raised on valid input or failed to load."""
    unreadable_answer: str | None
    """The traceback, if one of its tools got an answer that breaks the server's contract."""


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
        instruction=instruction,
        output="".join(chunks),
        shell_outputs=[str(each.raw_output) for each in updates if each.raw_output and each.call_id in shell_calls],
        error=error,
        capture_records=list(_lines(CaptureRecord, folder / CAPTURE_LOG)),
        calls=list(_lines(Call, folder / "calls.jsonl")),
        plugin_loaded="plugin_loaded" in first_notes,
        plugin_crash=plugin_crash,
        unreadable_answer=unreadable_answer,
    )


def _lines[Model: BaseModel](model: type[Model], path: Path) -> Iterator[Model]:
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        with suppress(ValidationError):  # another kind of event, or a line that a timeout cut short
            yield model.model_validate_json(line)


def redact_job(job: Path, redactor: Redactor) -> None:
    for folder, folders, names in job.walk(top_down=False):
        for name in names:
            content = (folder / name).read_bytes()
            if (redacted := redactor.file(name, content)) is not content:
                (folder / name).write_bytes(redacted)
        for name in (*names, *folders):
            if (safe := redactor.text(name)) != name and "agent" in folder.relative_to(job).parts:
                (folder / name).rename(folder / safe)
