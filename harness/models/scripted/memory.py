"""The scripts for Memory: extracting, reconciling, reranking and the write gate."""

import json
from typing import Any

from harness.models.scripted.statements import includes, kind_of, statements, supersedes
from harness.models.scripted.words import words


def extract(request: Any) -> Any:
    """One candidate for each statement of each Source. A repeat takes the later place, as it may undo a change."""
    candidates = []
    for evidence in request["evidence"]:
        latest_first = dict.fromkeys(reversed([*statements(evidence["content"]["content"])]))
        for text in reversed(latest_first):
            candidates.append({"kind": kind_of(text), "text": text, "evidence_ids": [evidence["evidence_id"]]})
    return {"candidates": candidates}


def reconcile(request: Any) -> Any:
    """The proposal takes the place of all that it supersedes or includes. Otherwise it is new, or a repeat."""
    proposal, related = request["proposal"], request["related"]
    text = proposal["text"]
    twins = [item for item in related if item["text"] == text]
    superseded = [item for item in related if supersedes(text, item["text"])]
    included = [item for item in related if item not in superseded and includes(text, item["text"])]
    decision = {"compared_ids": _ids(related), "reason": "Scripted: compared word by word."}
    if superseded or included:
        targets, supporting = [*superseded, *included, *twins], [proposal, *included, *twins]
        stored = {each["ref"]["artifact_id"] for item in (proposal, *targets) for each in item["original_refs"]}
        action = "revise" if len(targets) == len(stored) == 1 else "merge"
    elif twins and not proposal["original_refs"]:  # one that stands for a stored Memory by now may not be dropped
        return {**decision, "action": "noop", "target_ids": _ids(twins[:1])}
    else:
        action, targets, supporting = "create", [], [proposal]
    return {
        **decision,
        "action": action,
        "target_ids": _ids(targets),
        "content": {"kind": proposal["kind"], "text": text},
        "evidence_ids": list(dict.fromkeys(name for item in supporting for name in item["evidence_ids"])),
    }


def rerank(request: Any) -> Any:
    """Longest first, which no search would do by itself, and without those that say `irrelevant`."""
    kept = [each for each in request["candidates"] if "irrelevant" not in words(each["text"])]
    kept.sort(key=lambda each: -len(each["text"]))
    return {"selected_ranks": [each["rank"] for each in kept[: request["max_results"]]]}


def gate(request: Any) -> Any:
    """Answers whether a window's Memories lack support. They do if one says `allegedly`, or no evidence is shown."""
    if request["decision_kind"] != "memory.write-gate":
        raise LookupError(request["decision_kind"])
    is_hearsay = any("allegedly" in words(each["text"]) for each in json.loads(request["subject"]))
    return {"answer": "yes" if is_hearsay or not request["evidence"] else "no", "confidence": 1.0}


def _ids(items: list[Any]) -> list[str]:
    return [item["item_id"] for item in items]
