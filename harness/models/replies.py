"""Says why a model's reply is of no use. It knows chat completions, Responses, Messages and embeddings."""

import json
from array import array
from base64 import b64decode
from dataclasses import dataclass
from math import isfinite
from typing import Any

from harness.models import wire
from harness.plumbing.local_http import Request, Response
from harness.system.client import Json

_QUOTED_CHARACTERS = 300
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
_BROKEN_OFF = (
    *("content_filter", "refusal", "error", "insufficient_system_resource", "abort"),
    *("incomplete", "failed", "cancelled", "in_progress", "queued"),
)


@dataclass(frozen=True)
class _Answer:
    text: str
    calls_a_tool: bool
    endings: list[str]
    """The reasons that the provider gives for stopping."""


def reply_problem(request: Request, reply: Response, *, wants_json: bool = False) -> str | None:
    """What is wrong with the reply, as a clause about the provider. None for a whole answer."""
    if reply.status >= 300:
        return f"it answered {reply.status}: {_excerpt(wire.text(reply))}"
    if not reply.body.strip():
        return "its reply was empty"
    try:
        asked, documents, is_stream = json.loads(request.body), wire.documents(reply), wire.is_stream(reply)
        if error := next(filter(None, map(_error_in, documents)), None):
            return f"it answered {reply.status} with an error: {_excerpt(json.dumps(error, ensure_ascii=False))}"
        if bool(asked.get("stream")) != is_stream:
            return "it streamed a reply that was asked for whole" if is_stream else "it did not stream its reply"
        if request.endpoint == "embeddings":
            return _embeddings_problem(asked, documents[0])
        answer = _READERS[request.endpoint](documents)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return f"its reply is cut off or is not a model's: {_excerpt(wire.text(reply))}"
    if is_stream and not answer.endings:
        return "its stream stopped before the end of the reply"
    return _answer_problem(answer, wants_json)


def _error_in(document: Json) -> Any:
    if "error" in (document.get("type"), document.get("object")):
        return document.get("error") or document
    if (minimax := document.get("base_resp") or {}).get("status_code"):
        return minimax
    return document.get("error") or (document.get("response") or {}).get("error")


def _answer_problem(answer: _Answer, wants_json: bool) -> str | None:
    for ending in answer.endings:
        if ending in _CUT_OFF:
            return f"its reply was cut off at the token limit ({ending})"
        if ending in _BROKEN_OFF:
            return f"it withheld or broke off its reply ({ending})"
    if answer.calls_a_tool:
        return None
    if not answer.text.strip():
        return "its reply was empty"
    if wants_json and not _holds_json(answer.text):
        return f"it was asked for JSON, and said: {_excerpt(answer.text)}"
    return None


def _holds_json(text: str) -> bool:
    """A model may think aloud first, or put a fence around its JSON."""
    text = text.rpartition("</think>")[2]
    try:
        json.JSONDecoder().raw_decode(text, text.index("{", text.find("```json") + 1))
    except (ValueError, RecursionError):
        return False
    return True


def _read_chat(documents: list[Json]) -> _Answer:
    choices = [choice for document in documents for choice in document.get("choices") or ()]
    messages = [choice.get("delta") or choice.get("message") or {} for choice in choices]
    endings = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
    return _Answer(
        "".join(str(message.get("content") or "") for message in messages),
        any(message.get("tool_calls") for message in messages),
        endings + ["refusal" for message in messages if message.get("refusal")],
    )


def _read_responses(documents: list[Json]) -> _Answer:
    states = [document.get("response", document) for document in documents]
    response: Json = next((state for state in reversed(states) if "output" in state), {})
    items = response.get("output") or [document["item"] for document in documents if "item" in document]
    parts = [part for item in items if item["type"] == "message" for part in item.get("content") or ()]
    endings = [(response.get("incomplete_details") or {}).get("reason"), response.get("status")]
    return _Answer(
        "".join(part.get("text", "") for part in parts),
        any(item["type"].endswith("_call") for item in items),
        [*filter(None, endings), *("refusal" for part in parts if part["type"] == "refusal")],
    )


def _read_messages(documents: list[Json]) -> _Answer:
    changes = [document.get("delta") or document.get("content_block") or document for document in documents]
    blocks = [block for change in changes for block in change.get("content") or [change]]
    return _Answer(
        "".join(block.get("text", "") for block in blocks),
        any(block.get("type") == "tool_use" for block in blocks),
        [change["stop_reason"] for change in changes if change.get("stop_reason")],
    )


_READERS = {"completions": _read_chat, "responses": _read_responses, "messages": _read_messages}


def _embeddings_problem(asked: Json, answer: Json) -> str | None:
    texts = asked.get("input") or asked["texts"]
    wanted = 1 if isinstance(texts, str) else len(texts)
    rows = answer.get("vectors") or [row["embedding"] for row in answer["data"]]
    # A vector comes as numbers, or as 32-bit floats in base64.
    vectors = [array("f", b64decode(row)) if isinstance(row, str) else array("d", row) for row in rows if row]
    if len(vectors) != wanted:
        return f"it returned {len(vectors)} embeddings for {wanted} texts"
    for vector in vectors:
        if len(vector) != asked.get("dimensions", len(vector)):
            return f"it returned {len(vector)} dimensions where {asked['dimensions']} were asked for"
        if not any(vector) or not all(map(isfinite, vector)):
            return "it returned an embedding that is all zeros or not a number"
    return None


def _excerpt(text: str) -> str:
    return " ".join(text.split())[:_QUOTED_CHARACTERS]
