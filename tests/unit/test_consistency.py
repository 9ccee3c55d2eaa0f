"""A replay that contradicts itself is an error. Each case is a real replay, which is accepted as it stands."""

import hashlib

import pytest
from recorded import MANIFEST, SCENARIO, failed_checks, put, scored

LONG_AGO = "2020-01-01T00:00:00Z"


def twice(name):
    return lambda replay: replay[name].append(replay[name][-1])


def judged_both_ways(replay):
    replay["judgements"] = [{"subject": "s", "model": "m", "passed": each, "reason": ""} for each in (False, True)]


def gains_an_entry(replay):
    entries = replay["memory_after"]["entries"]
    entries.append(entries[0] | {"artifact": entries[0]["artifact"] | {"artifact_id": "art_new"}})


UNWATCHED = put("scope_id", None)
CASES = {
    "completed-step-with-an-error": [MANIFEST, put("steps.0.error", "It broke.")],
    "fault-without-a-failure": [MANIFEST, put("faults", [{"blame": "build", "message": "It answered 500."}])],
    "failed-request": [MANIFEST, put("gateway.0.outcome", "failed")],
    "failed-model-call": [MANIFEST, put("model_calls", [{"role": "embedding", "seconds": 1, "problem": "429"}])],
    "message-without-an-exception": [MANIFEST, put("harbor.exception_message", "Timed out.")],
    "failure-of-no-step": [
        MANIFEST,
        put("task.evaluation", {"expected_execution": {"collect-all": "failed", "fail-fast": "failed"}}),
        put("status", "failed"),
        put("failure", "step"),
    ],
    "skipped-though-it-ran": [
        MANIFEST,
        put("task.evaluation", {"expected_execution": {"collect-all": "completed", "fail-fast": "skipped"}}),
        put("status", "skipped"),
    ],
    "run-ends-before-it-starts": [MANIFEST, put("environment.finished_at", LONG_AGO)],
    "span-ends-before-it-starts": [MANIFEST, put("spans.0.end_timestamp", LONG_AGO)],
    "trial-of-another-time": [MANIFEST, put("harbor.started_at", LONG_AGO)],
    "probe-twice": [MANIFEST, twice("probes")],
    "native-file-twice": [MANIFEST, twice("native_artifacts")],
    "judged-both-ways": [SCENARIO, judged_both_ways],
    "request-in-no-step": [MANIFEST, put("gateway.0.step", "other")],
    "instruction-with-another-digest": [MANIFEST, put("resolved_instructions.0.sha256", "0" * 64)],
    "instruction-that-was-not-sent": [MANIFEST, put("steps.0.input", ",false")],
    "bytes-with-an-empty-digest": [MANIFEST, put("native_artifacts.0.sha256", hashlib.sha256().hexdigest())],
    "reward-that-no-step-earned": [MANIFEST, *(put(f"steps.{n}.rewards.reward", 0) for n in (0, 1))],
    "empty-with-content": [SCENARIO, put("steps.1.recall.prepared_context", {"status": "empty", "content": "Rye."})],
    "memory-that-no-session-added": [SCENARIO, UNWATCHED, gains_an_entry],
    "memory-that-no-session-removed": [SCENARIO, UNWATCHED, lambda replay: replay["memory_after"]["entries"].pop()],
    "memory-that-no-session-changed": [SCENARIO, UNWATCHED, put("memory_after.entries.0.text", "Other.")],
}


@pytest.mark.parametrize("name", CASES)
def test_a_contradiction_is_an_error(name):
    result = scored(*CASES[name])
    assert (result.verdict, failed_checks(result)) == ("error", ["evidence_consistent"])


def test_memory_that_a_watched_server_loses_at_the_end_is_a_rejection():
    assert scored(SCENARIO, lambda replay: replay["memory_after"]["entries"].pop()).verdict == "rejected"
