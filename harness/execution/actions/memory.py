"""Changes to Memory."""

import secrets
from collections.abc import Sequence

from harness.catalog.actions.memory import (
    Capture,
    Flush,
    Forget,
    Merge,
    Neighbour,
    Remember,
    Restore,
    Revise,
    StaleWrite,
    Tag,
    UndoMerge,
)
from harness.catalog.fields import composed
from harness.evidence.replay import MemoryEntry
from harness.execution.actions.performer import NoTarget, Performer
from harness.system.answers import Answer, Captured, Changed, Flushed, Restored, RevisionRef
from harness.system.client import Json, ServerError, memory_path


def remember(action: Remember, by: Performer) -> None:
    for text in by.showing_progress(action.texts(), action):
        with by.gateway.client.scope_creation:
            fact = {"scope_id": by.scope.id, "kind": action.kind, "text": text}
            written = by.write(Changed, "POST", "/v1/memory/remember", fact)
        for record in written.records if action.tags else ():
            _set_tags(record.artifact.artifact_id, action.tags, by)


def capture(action: Capture, by: Performer) -> None:
    position = 0
    for text in by.showing_progress(action.statements(), action):
        source = {"scope_id": by.scope.id, "source_id": f"scenario:{secrets.token_hex(8)}", "content": text}
        position = by.write(Captured, "POST", "/v1/sources/content", source).position
    if action.then_flush:
        _flush(by, up_to=position)


def flush(action: Flush, by: Performer) -> None:
    _flush(by, up_to=0 if action.flush == "once" else None)


def _flush(by: Performer, up_to: int | None) -> None:
    """Each flush takes one window of Sources. `up_to` is a position, or None for the journal's end."""
    cursor = -1
    while True:
        flushed = by.write(Flushed, "POST", "/v1/memory/flush", {"scope_id": by.scope.id})
        if not flushed.remaining_work or flushed.current_cursor >= (flushed.high_watermark if up_to is None else up_to):
            return
        if flushed.current_cursor <= cursor:
            raise ServerError(
                f"POST {by.scope.client.url}/v1/memory/flush has work left, and stays at Source {cursor}."
            )
        cursor = flushed.current_cursor


def revise(action: Revise, by: Performer) -> None:
    entry = by.only_entry_with(action.revise.old, "revise")
    path = memory_path(by.scope.id, entry.id)
    etag = by.etag_of(path)
    by.before_revising[entry.id] = entry, etag
    content = {"kind": entry.kind, "text": entry.text.replace(composed(action.revise.old), action.revise.new)}
    by.write(RevisionRef, "PUT", path, {"content": content}, {"if-match": etag})


def stale_write(action: StaleWrite, by: Performer) -> None:
    entry = by.only_entry_with(action.stale_write, "stale_write")
    if entry.id not in by.before_revising:
        raise NoTarget(f"`stale_write` needs an earlier `revise` of the Memory that holds '{action.stale_write}'.")
    earlier, etag = by.before_revising[entry.id]
    content = {"kind": earlier.kind, "text": earlier.text}
    by.gateway.send("PUT", memory_path(by.scope.id, entry.id), {"content": content}, {"if-match": etag})


def forget(action: Forget, by: Performer) -> None:
    if not (copies := by.entries_with(action.forget, ("active",))):
        raise NoTarget(f"`forget` needs an active Memory that holds '{action.forget}', and none does.")
    for entry in copies:
        request = {"scope_id": by.scope.id, "target": _as_target(entry), "state": "forgotten"}
        by.write(Changed, "POST", "/v1/atomic-memory/lifecycle", request)


def merge(action: Merge, by: Performer) -> None:
    inputs = [by.only_entry_with(text, "merge") for text in action.merge]
    content = {"kind": inputs[0].kind, "text": action.into}
    request = {"scope_id": by.scope.id, "inputs": list(map(_as_target, inputs)), "content": content}
    by.write(Changed, "POST", "/v1/atomic-memory/merges", request)


def restore(action: Restore, by: Performer) -> None:
    inactive = ("forgotten", "merged")
    states = inactive if by.entries_with(action.restore, inactive) else ("active",)
    entry = by.only_entry_with(action.restore, "restore", states)
    target = {"artifact_id": entry.id} | ({"revision": action.revision} if action.revision else {})
    by.write(Restored, "POST", "/v1/atomic-memory/restorations", {"scope_id": by.scope.id, "target": target})


def undo_merge(action: UndoMerge, by: Performer) -> None:
    target = {"artifact_id": by.only_entry_with(action.undo_merge, "undo_merge").id}
    request = {"scope_id": by.scope.id, "target": target, "operation": "undo_merge"}
    by.write(Restored, "POST", "/v1/atomic-memory/restorations", request)


def tag(action: Tag, by: Performer) -> None:
    _set_tags(by.only_entry_with(action.tag, "tag").id, action.tags, by)


def neighbour(action: Neighbour, by: Performer) -> None:
    fact = {"scope_id": by.scope.neighbour().id, "kind": "fact", "text": action.neighbour}
    by.scope.client.read(Changed, "POST", "/v1/memory/remember", fact)


def _set_tags(memory_id: str, tags: Sequence[str], by: Performer) -> None:
    path = f"{memory_path(by.scope.id, memory_id)}/tags"
    by.write(Answer, "PUT", path, {"tags": tags}, {"if-match": by.etag_of(path)})


def _as_target(entry: MemoryEntry) -> Json:
    return {"artifact": entry.artifact.model_dump(), "state_version": entry.state_version}
