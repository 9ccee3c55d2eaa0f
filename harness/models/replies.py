"""Says why a model's reply is of no use. It knows chat completions, Responses, Messages and embeddings."""

import json
from typing import Any

from harness.models import wire
from harness.system.local_http import Request, Response

type Json = dict[str, Any]

_QUOTED_CHARACTERS = 300
_STOPPED_SHORT = "its stream stopped before the end of the reply"
_EMPTY = "its reply was empty"
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
_WITHHELD = ("content_filter", "refusal", "error", "insufficient_system_resource", "abort")


def reply_problem(request: Request, reply: Response) -> str | None:
    """What is wrong with the reply, as a clause about the provider. None for a whole answer."""
    if reply.status >= 300:
        return f"it answered {reply.status}: {_excerpt(reply.body.decode(errors='replace'))}"
    if not reply.body.strip():
        return _EMPTY
    try:
        asked, documents = json.loads(request.body), wire.documents(reply)
        if error := next(filter(None, map(_error_in, documents)), None):
            return f"it answered {reply.status} with an error: {_excerpt(json.dumps(error, ensure_ascii=False))}"
        if bool(asked.get("stream")) != wire.is_stream(reply):
            return "it did not stream its reply" if asked.get("stream") else "it streamed a reply that was asked whole"
        match request.path.partition("?")[0].rpartition("/")[2]:
            case "completions":
                return _chat_problem(documents, wire.is_stream(reply))
            case "responses":
                return _responses_problem(documents)
            case "messages":
                return _messages_problem(documents)
            case "embeddings":
                return _embeddings_problem(asked, documents[0])
            case _:
                return None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return f"its reply is cut off or is not a model's: {_excerpt(reply.body.decode(errors='replace'))}"


def _error_in(document: Json) -> Any:
    if "error" in (document.get("type"), document.get("object")):
        return document.get("error") or document
    if (minimax := document.get("base_resp") or {}).get("status_code"):
        return minimax
    return document.get("error") or (document.get("response") or {}).get("error")


def _chat_problem(documents: list[Json], is_stream: bool) -> str | None:
    choices = [choice for document in documents for choice in document.get("choices") or ()]
    messages = [choice.get("delta") or choice.get("message") or {} for choice in choices]
    reasons = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
    if is_stream and not reasons:
        return _STOPPED_SHORT
    if any(message.get("refusal") for message in messages):
        reasons.append("refusal")
    said = any(str(message.get("content") or "").strip() or message.get("tool_calls") for message in messages)
    return _ending_problem(reasons, said)


def _responses_problem(documents: list[Json]) -> str | None:
    last = [each["response"] for each in documents if "response" in each][-1:] or documents[-1:]
    if not last or last[0].get("status") in ("in_progress", "queued"):
        return _STOPPED_SHORT
    response = last[0]
    if response.get("status") not in ("completed", None):
        reason = (response.get("incomplete_details") or {}).get("reason") or response["status"]
        return _ending_problem([reason], said=True) or f"its reply ended as '{reason}'"
    items = [*response["output"], *(each["item"] for each in documents if "item" in each)]
    parts = [part for item in items if item["type"] == "message" for part in item.get("content") or ()]
    said = any(part.get("text", "").strip() for part in parts) or any(item["type"].endswith("_call") for item in items)
    return _ending_problem([part["type"] for part in parts], said)


def _messages_problem(documents: list[Json]) -> str | None:
    deltas = [document.get("delta") or document for document in documents]
    if not (reasons := [each["stop_reason"] for each in deltas if each.get("stop_reason")]):
        return _STOPPED_SHORT
    blocks = [block for each in deltas for block in each.get("content") or [each.get("content_block") or each]]
    said = any(block.get("text", "").strip() or block.get("type") == "tool_use" for block in blocks)
    return _ending_problem(reasons, said)


def _embeddings_problem(asked: Json, answer: Json) -> str | None:
    texts = asked.get("input") or asked["texts"]
    wanted = 1 if isinstance(texts, str) else len(texts)
    vectors = [each for each in answer.get("vectors") or [row["embedding"] for row in answer["data"]] if each]
    if len(vectors) != wanted:
        return f"it returned {len(vectors)} embeddings for {wanted} texts"
    sizes = {len(vector) for vector in vectors if isinstance(vector, list)} - {asked.get("dimensions")}
    if sizes and "dimensions" in asked:
        return f"it returned {min(sizes)} dimensions where {asked['dimensions']} were asked for"
    return None


def _ending_problem(reasons: list[str], said: bool) -> str | None:
    for reason in reasons:
        if reason in _CUT_OFF:
            return f"its reply was cut off at the token limit ({reason})"
        if reason in _WITHHELD:
            return f"it withheld its reply ({reason})"
    return None if said else _EMPTY


def _excerpt(text: str) -> str:
    return " ".join(text.split())[:_QUOTED_CHARACTERS]
