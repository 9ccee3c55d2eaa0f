"""What the replay records of each call to PowerContext, whoever made it. The ledger works from this."""

import re
from typing import Any

from harness.evidence.replay import Operation
from harness.system.answers import SHAPES, Answer, Captured, Changed, Flushed, Prepared, RevisionRef
from harness.system.client import Json

_SCOPE = re.compile(r"/v1/scopes/([^/?]+)")
_MEMORY = re.compile(r"/v1/scopes/[^/]+/artifacts/atomic-memory/[^/]+")
_OPERATIONS: dict[str, Operation] = {
    "/v1/atomic-memory/lifecycle": "forget",
    "/v1/context/prepare": "prepare",
    "/v1/memory/flush": "flush",
    "/v1/memory/remember": "remember",
    "/v1/sources/content": "capture",
}


def operation_of(method: str, path: str) -> Operation:
    return "revise" if method == "PUT" and _MEMORY.fullmatch(path) else _OPERATIONS.get(path, "other")


def scope_of(path: str, sent: Any) -> str | None:
    if in_path := _SCOPE.match(path):
        return in_path[1]
    named = sent.get("scope_id") if isinstance(sent, dict) else None
    return named if isinstance(named, str) else None


def facts(method: str, path: str, sent: Json, answer: Json) -> Json:
    """The fields of a successful call's `Exchange`. Raises a ValueError for a malformed answer."""
    SHAPES.get(path, Answer).model_validate(answer)
    match operation_of(method, path):
        case "capture":
            position = Captured.model_validate(answer).position
            return {"text": sent["content"], "source_id": sent["source_id"], "position": position}
        case "flush":
            return {"position": Flushed.model_validate(answer).current_cursor}
        case "remember":
            written = [record.artifact.model_dump() for record in Changed.model_validate(answer).records]
            return {"text": sent["text"], "kind": sent["kind"], "artifacts": written}
        case "forget":
            return {"artifacts": [sent["target"]["artifact"]]}
        case "revise":
            revised = RevisionRef.model_validate(answer).model_dump()
            return {"text": sent["content"]["text"], "kind": sent["content"]["kind"], "artifacts": [revised]}
        case "prepare":
            prepared = Prepared.model_validate(answer)
            return {"text": sent["query"], "delivered": {"status": prepared.status, "content": prepared.content or ""}}
        case "other":
            return {}
