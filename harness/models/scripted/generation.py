"""The script for PowerContext's generation model. The title of the schema in a request says what is asked."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from pydantic_core import from_json

from harness.models.scripted import artifacts
from harness.models.scripted.agent import Message, text_of, without_header

_SCHEMA_TITLE = re.compile(r'"title": "(\w+)"')
_FENCED_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n\s*\n")
_STATEMENT_ENDS = (".", "!", "\u3002", "\uff01")


def reply(messages: list[Message]) -> str:
    instructions = "\n".join(text_of(message) for message in messages if message["role"] == "system")
    if not (titles := _SCHEMA_TITLE.findall(instructions)):
        return "Ready."  # the server's health prompt
    request = next(message for message in messages if message["role"] == "user")
    return json.dumps(SCRIPTS[titles[-1]](json.loads(text_of(request))))


def _extract(request: Any) -> Any:
    """One fact for each full statement that a user or a shell command made. Questions and logs are left out."""
    cited: dict[str, list[str]] = {}
    for evidence in request["evidence"]:
        for statement in _statements(evidence["content"]["content"]):
            cited.setdefault(statement, []).append(evidence["evidence_id"])
    return {"candidates": [{"kind": "fact", "text": text, "evidence_ids": ids[:1]} for text, ids in cited.items()]}


def _statements(source: str) -> Iterator[str]:
    try:
        event = json.loads(source)
        if "payload_excerpt" in event:  # the plugin keeps only the start of a long event's JSON
            event = from_json(event["payload_excerpt"], allow_partial="trailing-strings")
        kind, payload = event["event"], event.get("payload", {})
    except (ValueError, LookupError, TypeError):
        text = source  # plain content, not one of Bub's events
    else:
        if kind == "user_prompt":
            text = _FENCED_BLOCK.sub("", without_header(payload.get("text", "")))
        else:
            is_shell = "command" in (payload.get("arguments") or {})  # the tool's name comes last, and may be cut off
            text = str(payload.get("result") or "").replace("\n", "\n\n") if is_shell else ""
    for sentence in _SENTENCE_END.split(text):
        if sentence.strip().endswith(_STATEMENT_ENDS):
            yield " ".join(sentence.split())


def _reconcile(request: Any) -> Any:
    """Keeps every proposal, unless the same text is already there."""
    proposal, related = request["proposal"], request["related"]
    decision = {"compared_ids": [item["item_id"] for item in related], "reason": "Scripted: compared by exact text."}
    if twins := [item["item_id"] for item in related if item["text"] == proposal["text"]]:
        return {**decision, "action": "noop", "target_ids": twins[:1]}
    content = {"kind": proposal["kind"], "text": proposal["text"]}
    return {**decision, "action": "create", "content": content, "evidence_ids": proposal["evidence_ids"]}


SCRIPTS: dict[str, Callable[[Any], Any]] = {
    "AtomicMemoryExtractionOutput": _extract,
    "AtomicMemoryReconciliationOutput": _reconcile,
    "DreamPlan": artifacts.dream,
    "ExperienceIncubationOutput": artifacts.incubate,
    "HandoffGenerationOutput": artifacts.handoff,
}
