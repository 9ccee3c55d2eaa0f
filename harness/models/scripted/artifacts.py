"""The scripts for Experience, Skill, Profile, Dream and Handoff. They copy from the evidence, and add nothing to it.

A Source gives an *account* of a task in lines that start `Situation:`, `Action:`, `Outcome:` and `Lesson:`.
"""

import json
import re
from typing import Any

from harness.models.scripted.statements import content_of, kind_of, statements, still_standing, text_in

_FIELDS = ("situation", "action", "outcome", "lesson")
_LABELLED_LINE = re.compile(rf"^({'|'.join(_FIELDS)}): *(\S.*)$", re.IGNORECASE | re.MULTILINE)
_NEXT_ACTION = "Next: "


def incubate(request: Any) -> Any:
    """One Experience for each complete account."""
    accounts = {evidence["evidence_id"]: _account(evidence["content"]) for evidence in request["evidence"]}
    complete = {name: account for name, account in accounts.items() if len(account) == len(_FIELDS)}
    return {"candidates": [{"proposal": account, "evidence_ids": [name]} for name, account in complete.items()]}


def experience(request: Any) -> Any:
    """The account that the evidence gives, taken together, if that is complete. Sources overrule Artifacts."""
    account: dict[str, str] = {}
    for evidence in sorted(request["evidence"], key=lambda each: each["kind"] == "source"):
        content = content_of(evidence["content"])
        is_experience = isinstance(content, dict) and content.keys() >= set(_FIELDS)
        account |= {field: content[field] for field in _FIELDS} if is_experience else _account(text_in(content))
    return {"proposal": account if len(account) == len(_FIELDS) else None}


def skill(request: Any) -> Any:
    account = experience(request)["proposal"]
    return {"proposal": account and _skill_from(account)}


def profile(request: Any) -> Any:
    """Adds each preference as a line of the Profile, in place of those that it supersedes."""
    lines = (request["previous_content"] or "").splitlines()
    said = (text for source in request["sources"] for text in statements(content_of(source)))
    preferences = [text for text in said if kind_of(text) == "preference"]
    updated = still_standing([*lines, *preferences])
    return {"content": "\n".join(updated) if preferences and updated != lines else None}


def dream(request: Any) -> Any:
    evidence = {item["evidence_id"]: item for item in request["evidence"]["evidence"]}
    if request["operation"] == "refine_experience":
        return _refine(evidence, evidence.get(request["target_evidence_id"]))
    if request["operation"] == "derive_skill":
        return _derive(next(item for item in evidence.values() if item["kind"] == "experience"))
    raise LookupError(request["operation"])


def handoff(request: Any) -> Any:
    """Each line of the evidence is state, except that the last to start `Next:` is the next action."""
    lines: list[Any] = [
        {"text": line.strip(), "evidence_ids": [item["evidence_id"]]}
        for item in request["evidence"]
        for line in text_in(item["content"]["content"]).splitlines()
        if line.strip()
    ]
    state = [each for each in lines if not each["text"].startswith(_NEXT_ACTION)]
    if not (steps := [each for each in lines if each not in state]):
        return {"state": state, "disposition": "complete"}
    next_action = {**steps[-1], "text": steps[-1]["text"].removeprefix(_NEXT_ACTION)}
    return {"state": state, "disposition": "continuable", "next_action": next_action}


def _refine(evidence: dict[str, Any], target: Any) -> Any:
    """Proposes the first complete account that the target does not already rest on. Half an account needs evidence."""
    used = target["root_group_ids"] if target else []
    sources = [item for item in evidence.values() if item["kind"] == "source" and item["root_group_ids"][0] not in used]
    accounts = {item["evidence_id"]: _account(json.loads(item["text"])["content"]) for item in sources}
    for name, account in accounts.items():
        if len(account) == len(_FIELDS):
            memories = [other for other, item in evidence.items() if item["kind"] == "memory"]
            return _proposed("refine" if target else "create", account, [name, *memories])
    if any(accounts.values()):
        return {"outcome": "needs_evidence", "reason": "Scripted: the account of the task is incomplete."}
    return {"outcome": "no_change", "reason": "Scripted: no new Source gives an account of a task."}


def _derive(item: Any) -> Any:
    return _proposed("derive", _skill_from(json.loads(item["text"])), [item["evidence_id"]])


def _skill_from(account: dict[str, str]) -> Any:
    return {
        "name": "-".join(re.findall("[a-z0-9]{1,12}", account["lesson"].lower())[:4]) or "skill",
        "description": account["situation"],
        "instructions": account["action"],
        "validation": [account["outcome"]],
    }


def _proposed(intent: str, proposal: Any, cited: list[str]) -> Any:
    reason = "Scripted: copied from the evidence."
    return {"outcome": "proposed", "reason": reason, "intent": intent, "proposal": proposal, "evidence_ids": cited}


def _account(text: str) -> dict[str, str]:
    return {label.lower(): value.strip() for label, value in _LABELLED_LINE.findall(text)}
