"""Changes to Memory."""

import secrets

from harness.catalog.actions.memory import Capture, Forget, Neighbour, Remember, Revise, StaleWrite
from harness.catalog.matching import composed
from harness.execution.actions.performer import NoTarget, Performer
from harness.system.answers import Captured, Changed, Flushed, RevisionRef
from harness.system.client import ServerError, memory_path


def remember(action: Remember, by: Performer) -> None:
    for text in action.texts():
        with by.scope.client.scope_creation:
            fact = {"scope_id": by.scope.id, "kind": "fact", "text": text}
            by.gateway.call(Changed, "POST", "/v1/memory/remember", fact)


def capture(action: Capture, by: Performer) -> None:
    source = {"scope_id": by.scope.id, "source_id": f"scenario:{secrets.token_hex(8)}", "content": action.capture}
    position = by.gateway.call(Captured, "POST", "/v1/sources/content", source).position
    cursor = -1
    while True:  # each flush takes one window of Sources
        flushed = by.gateway.call(Flushed, "POST", "/v1/memory/flush", {"scope_id": by.scope.id})
        if flushed.current_cursor >= position or not flushed.remaining_work:
            return
        if flushed.current_cursor <= cursor:
            raise ServerError(
                f"POST {by.scope.client.url}/v1/memory/flush has work left, and stays at Source {cursor}."
            )
        cursor = flushed.current_cursor


def revise(action: Revise, by: Performer) -> None:
    entry = by.only_entry_with(action.revise.old, "revise")
    path = memory_path(by.scope.id, entry.id)
    etag = by.scope.client.send("GET", path).headers.get("etag", "")
    by.before_revising[entry.id] = entry, etag
    content = {"kind": entry.kind, "text": entry.text.replace(composed(action.revise.old), action.revise.new)}
    by.gateway.call(RevisionRef, "PUT", path, {"content": content}, {"if-match": etag})


def stale_write(action: StaleWrite, by: Performer) -> None:
    entry = by.only_entry_with(action.stale_write, "stale_write")
    if entry.id not in by.before_revising:
        raise NoTarget(f"`stale_write` needs an earlier `revise` of the Memory that holds '{action.stale_write}'.")
    earlier, etag = by.before_revising[entry.id]
    content = {"kind": earlier.kind, "text": earlier.text}
    by.gateway.send("PUT", memory_path(by.scope.id, entry.id), {"content": content}, {"if-match": etag})


def forget(action: Forget, by: Performer) -> None:
    entry = by.only_entry_with(action.forget, "forget")
    target = {"artifact": entry.artifact.model_dump(), "state_version": entry.state_version}
    request = {"scope_id": by.scope.id, "target": target, "state": "forgotten"}
    by.gateway.call(Changed, "POST", "/v1/atomic-memory/lifecycle", request)


def neighbour(action: Neighbour, by: Performer) -> None:
    fact = {"scope_id": by.scope.neighbour().id, "kind": "fact", "text": action.neighbour}
    by.scope.client.read(Changed, "POST", "/v1/memory/remember", fact)
