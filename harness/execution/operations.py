"""What the replay records of each call to PowerContext, whoever made it. The ledger works from this."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError

from harness.evidence.replay import Operation, Target
from harness.system.answers import (
    SHAPES,
    Answer,
    Captured,
    Changed,
    Flushed,
    Found,
    ListedMemory,
    NamedScope,
    Page,
    Prepared,
    Restored,
    RevisionRef,
)
from harness.system.client import Json

_SCOPE = r"/v1/scopes/[^/]+"
_MEMORY = rf"{_SCOPE}/artifacts/atomic-memory/[^/]+"
_ADDS_NO_SOURCE = (
    r"GET .*|.*/(search|list|get|query|resolve|status|history|library|restoration-previews|tags|continue|hint)"
    rf"|\w+ (/v1/(context|scope-bindings|access|scopes/default)|{_SCOPE}/artifact-handles)(/.*)?"
)
# The first that matches counts.
_OPERATIONS: dict[str, Operation] = {
    "POST /v1/memory/remember": "remember",
    f"PUT {_MEMORY}": "revise",
    f"PUT {_MEMORY}/tags": "tag",
    "POST /v1/atomic-memory/lifecycle": "forget",
    "POST /v1/atomic-memory/merges": "merge",
    "POST /v1/atomic-memory/restorations": "restore",
    "POST /v1/atomic-memory/list": "list",
    "POST /v1/(atomic-)?memory/search": "search",
    "POST /v1/context/prepare": "prepare",
    "POST /v1/sources/content": "capture",
    "POST /v1/memory/flush": "flush",
    _ADDS_NO_SOURCE: "other",
    "POST /v1/scopes": "create_scope",
    f"PUT {_SCOPE}": "share",
    f"POST {_SCOPE}/artifacts|PUT {_SCOPE}/artifacts/[^/]+/[^/]+": "write_artifact",
}


def operation_of(method: str, path: str, sent: Any = None) -> Operation:
    """A call that is not known to leave the journal alone is taken to add Sources."""
    call, sent = f"{method} {_route(path)}", sent if isinstance(sent, dict) else {}
    operation: Operation = next(
        (each for pattern, each in _OPERATIONS.items() if re.fullmatch(pattern, call)), "add_sources"
    )
    if operation == "write_artifact" and sent.get("family") == "atomic-memory":
        return "remember"
    return "undo_merge" if operation == "restore" and sent.get("operation") == "undo_merge" else operation


def _route(path: str) -> str:
    return unquote(path.partition("?")[0])


def request_facts(method: str, path: str, sent: Any, headers: Mapping[str, str]) -> Json:
    """The fields of an `Exchange` that the request alone gives. A malformed one gives fewer."""
    operation, parts = operation_of(method, path, sent), _route(path).split("/")
    scope = parts[3] if re.match(_SCOPE, path) else sent.get("scope_id") if isinstance(sent, dict) else None
    facts = {"operation": operation, "scope_id": scope if isinstance(scope, str) else None}
    with suppress(LookupError, TypeError, AttributeError, ValidationError):
        facts |= _asked(operation, parts, sent, headers)
    return facts


def _asked(operation: Operation, path: list[str], sent: Json, headers: Mapping[str, str]) -> Json:
    match operation:
        case "remember":
            return _content(sent.get("content", sent))
        case "revise":
            etag = re.fullmatch(r'"revision:(\d+)"', headers.get("if-match", ""))
            target = Target(artifact_id=path[-1], revision=int(etag[1]) if etag else None)
            return _content(sent["content"]) | {"targets": [target]}
        case "tag":
            return {"targets": [Target(artifact_id=path[-2])], "tags": list(map(str, sent["tags"]))}
        case "forget":
            return {"targets": [_target(sent["target"])]}
        case "merge":
            return _content(sent["content"]) | {"targets": list(map(_target, sent["inputs"]))}
        case "restore" | "undo_merge":
            return {"targets": [Target.model_validate(sent["target"])]}
        case "create_scope" | "share":
            return {"shares": list(map(str, sent.get("context_references", ())))}
        case "capture":
            return {"text": str(sent["content"]), "source_id": str(sent["source_id"])}
        case "prepare" | "search":
            return {"text": str(sent["query"])}
    return {}


def _content(sent: Json) -> Json:
    return {"text": str(sent["text"]), "kind": str(sent["kind"])}


def _target(sent: Json) -> Target:
    artifact = sent["artifact"]
    return Target(
        artifact_id=artifact["artifact_id"], revision=artifact["revision"], state_version=sent["state_version"]
    )


def answer_facts(operation: Operation, path: str, sent: Json, answer: Json) -> Json:
    """The fields that a successful call's answer adds. Raises a ValueError for a malformed answer."""
    SHAPES.get(path, Answer).model_validate(answer)
    match operation:
        case "capture":
            return {"position": Captured.model_validate(answer).position}
        case "flush":
            flushed = Flushed.model_validate(answer)
            window = flushed.model_dump(include={"previous_cursor", "high_watermark"})
            return {"position": flushed.current_cursor, "window": window}
        case "remember" if "content" not in sent:
            return {"artifacts": [each.artifact.model_dump() for each in Changed.model_validate(answer).records]}
        case "remember" | "revise" | "write_artifact":
            return {"artifacts": [RevisionRef.model_validate(answer).model_dump()]}
        case "forget":
            return {"artifacts": [sent["target"]["artifact"]]}
        case "merge":
            inputs = {each["artifact"]["artifact_id"] for each in sent["inputs"]}
            made = (each.artifact for each in Changed.model_validate(answer).records)
            return {"artifacts": [each.model_dump() for each in made if each.artifact_id not in inputs]}
        case "restore" | "undo_merge":
            restored = Restored.model_validate(answer).model_dump()
            return {"artifacts": restored["restored"], "retired": restored["retired"]}
        case "create_scope":
            return {"scope_id": NamedScope.model_validate(answer).scope_id}
        case "list":
            return {"found": Page[ListedMemory].model_validate(answer).model_dump()["items"]}
        case "search":
            hits = Found[Json].model_validate(answer).hits
            return {"found": [ListedMemory.model_validate(hit["memory"]).model_dump() for hit in hits]}
        case "prepare":
            prepared = Prepared.model_validate(answer)
            return {"delivered": {"status": prepared.status, "content": prepared.content or ""}}
    return {}
