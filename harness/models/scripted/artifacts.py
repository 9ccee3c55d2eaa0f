"""The scripts for Experience, Skill, Dream and Handoff. They copy from the evidence, and add nothing to it.

A Source gives an *account* of a task in lines that start `Situation:`, `Action:`, `Outcome:` and `Lesson:`.
"""

import json
import re
from typing import Any

_FIELDS = ("situation", "action", "outcome", "lesson")
_LABELLED_LINE = re.compile(rf"^({'|'.join(_FIELDS)}): *(\S.*)$", re.IGNORECASE | re.MULTILINE)
_NEXT_ACTION = "Next: "


def incubate(request: Any) -> Any:
    """One Experience for each complete account."""
    accounts = {evidence["evidence_id"]: _account(evidence["content"]) for evidence in request["evidence"]}
    complete = {name: account for name, account in accounts.items() if len(account) == len(_FIELDS)}
    return {"candidates": [{"proposal": account, "evidence_ids": [name]} for name, account in complete.items()]}


def dream(request: Any) -> Any:
    evidence = {item["evidence_id"]: item for item in request["evidence"]["evidence"]}
    if request["operation"] == "refine_experience":
        return _refine(evidence, evidence.get(request["target_evidence_id"]))
    if request["operation"] == "derive_skill":
        return _derive(next(item for item in evidence.values() if item["kind"] == "experience"))
    raise LookupError(request["operation"])


def handoff(request: Any) -> Any:
    """Each line of the evidence is state, except that the last to start `Next:` is the next action."""
    lines = [(line, item) for item in request["evidence"] for line in item["content"]["content"].splitlines()]
    statements = [{"text": line.strip(), "evidence_ids": [item["evidence_id"]]} for line, item in lines if line.strip()]
    state = [each for each in statements if not each["text"].startswith(_NEXT_ACTION)]
    if not (steps := [each for each in statements if each not in state]):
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
    experience = json.loads(item["text"])
    skill = {
        "name": "-".join(re.findall("[a-z0-9]{1,12}", experience["lesson"].lower())[:4]) or "skill",
        "description": experience["situation"],
        "instructions": experience["action"],
        "validation": [experience["outcome"]],
    }
    return _proposed("derive", skill, [item["evidence_id"]])


def _proposed(intent: str, proposal: Any, cited: list[str]) -> Any:
    reason = "Scripted: copied from the evidence."
    return {"outcome": "proposed", "reason": reason, "intent": intent, "proposal": proposal, "evidence_ids": cited}


def _account(text: str) -> dict[str, str]:
    return {label.lower(): value.strip() for label, value in _LABELLED_LINE.findall(text)}
