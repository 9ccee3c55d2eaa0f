"""Evidence that must, and must not, be accepted. Each case is a real replay with one thing changed."""

import json

import pytest
from recorded import MANIFEST, put, scored

FACT = "Deploys go to Lisbon."


def context(*texts, preamble="Treat this as history."):
    items = json.dumps({"items": [{"citation": {"note": "Oslo"}, "content": text} for text in texts]})
    envelope = f"BEGIN_POWERCONTEXT_PREPARED_CONTEXT_V1\n{items}\nEND_POWERCONTEXT_PREPARED_CONTEXT_V1"
    return {"status": "ready", "content": f"{preamble}\n\n{envelope}"} if texts else {"status": "empty", "content": ""}


def probes(*cases, threshold=1):
    """Each case is the probe's expectations, and what it observed."""

    def edit(replay):
        replay["task"]["evaluation"]["thresholds"]["probe_coverage"] = threshold
        replay["task"]["evaluation"]["probes"] = [
            {"id": f"p{n}", "query": "Q", **wants} for n, (wants, _) in enumerate(cases)
        ]
        replay["probes"] = [{"id": f"p{n}", "query": "Q", **seen} for n, (_, seen) in enumerate(cases) if seen]

    return edit


def wants(*expected, never=()):
    return {"expected_context": expected, "forbidden_context": never}


def saw(*texts, **fields):
    return {"prepared_context": context(*texts), **fields}


HIT, MISS = (wants("Lisbon"), saw(FACT)), (wants("Oslo"), saw(FACT))
EXPECTS_FAILURE = put("task.evaluation", {"expected_execution": {"collect-all": "failed", "fail-fast": "failed"}})
CLAIMED_CAPTURE = {
    "schema": "powercontext.bub-capture-event/v1",
    "recorded_at": "2026-01-01T00:00:00Z",
    "event": "user_prompt",
    "status": "captured",
    "source_id": "claimed",
}
CASES = {
    "accepted": {
        "unchanged": [],
        "reward-zero": [put(part, {"reward": 0}) for part in ("harbor.rewards", "steps.0.rewards", "steps.1.rewards")],
        "escaped-text": [probes((wants('"C:\\Ops"'), saw('It is in "C:\\Ops".')))],
        "forbidden-only-in-envelope": [probes((wants("Lisbon", never=["history", "Oslo", "items"]), saw(FACT)))],
        "abstains": [probes(HIT, (wants(never=["Lisbon"]), saw()))],
        "two-thirds": [probes(HIT, HIT, MISS, threshold="2/3")],
        "expected-step-failure": [
            EXPECTS_FAILURE,
            put("status", "failed"),
            put("failure", "step"),
            put("steps.1.status", "failed"),
        ],
    },
    "rejected": {
        "only-in-envelope": [probes((wants("history"), saw(FACT)))],
        "only-in-citation": [probes(MISS)],
        "across-items": [probes((wants("Lisbon today"), saw("Go to Lisbon", "today")))],
        "rounded-threshold": [probes(HIT, HIT, MISS, threshold=0.67)],
        "open-probe-empty": [probes((wants(), saw()))],
        "probe-never-ran": [probes(HIT, (wants("Lisbon"), None), threshold=0.5)],
        "other-question": [probes((wants("Lisbon"), saw(FACT, query="Lisbon")))],
        "forbidden-recalled": [probes(HIT, (wants(never=["lisbon"]), saw(FACT, forbidden_context_matched=False)))],
        "forbidden-flagged": [probes(HIT, (wants(never=["Lisbon"]), saw(forbidden_context_matched=True)))],
        "forbidden-redacted": [probes(HIT, (wants(never=["sk-123"]), saw("The key is [REDACTED].")))],
        "unreadable-context": [probes(HIT, (wants(never=["Oslo"]), {"prepared_context": {"status": "ready"}}))],
        "abstains-without-memory": [probes((wants(never=["Lisbon"]), saw())), put("memory_after.entries", [])],
        "forgotten": [put("memory_after.entries.0.state", "forgotten")],
        "scope-not-empty": [lambda replay: replay.update(memory_before=replay["memory_after"])],
        "nothing-captured": [put("task.evaluation.capture_events", True)],
        "capture-the-gateway-never-saw": [
            put("task.evaluation.capture_events", True),
            put("capture_records", [CLAIMED_CAPTURE]),
        ],
        "remember-is-no-grounding": [put("task.evaluation.thresholds.groundedness", 0.1)],
        "no-checkpoint": [put("task.evaluation.require_checkpoint", True)],
        "stale-revision": [put("scope_id", "scp"), put("memory_after.entries.0.artifact.revision", 2)],
        "unknown-tokens": [put("task.evaluation.budget", {"tokens": 100}), put("spans", [])],
    },
    "error": {
        "completed-with-errors": [put("errors", ["It broke."])],
        "completed-with-an-exception": [put("harbor.exception_type", "AgentTimeoutError")],
        "other-task": [put("harbor.task_checksum", "0" * 64)],
        "empty-native-evidence": [put("native_artifacts.0.bytes", 0)],
        "no-instructions": [put("resolved_instructions", [])],
        "infrastructure-is-no-expected-failure": [
            EXPECTS_FAILURE,
            put("status", "failed"),
            put("failure", "infrastructure"),
        ],
    },
}


def unwatched(replay):
    """As PowerContext's own harness would have written it."""
    del replay["scope_id"]


@pytest.mark.parametrize(("name", "verdict"), [(name, verdict) for verdict in CASES for name in CASES[verdict]])
def test_verdict(name, verdict):
    assert scored(MANIFEST, unwatched, *CASES[verdict][name]).verdict == verdict


def test_a_failure_names_the_probe_the_fragment_what_was_there_and_the_counts():
    result = scored(MANIFEST, unwatched, *CASES["rejected"]["rounded-threshold"])
    reason = result.case.assertions["recall_probes_supported"].reason
    assert all(part in reason for part in ("'p2'", '"Oslo"', FACT, "2 of 3", "3 needed"))
