"""A pass needs something that was checked, and ordinary text or an empty Scope is no reason to reject."""

import json
import shlex

import pytest
from recorded import MANIFEST, SCENARIO, failed_checks, put, scored, session_becomes

from harness.catalog.lint.review import cannot_check_anything
from harness.catalog.scenario import Scenario
from harness.evidence.replay import Step, judged_subject
from harness.hosts.dialects import lowered

SEARCH = ",powercontext.search query=office"
NO_PROBES = put("task.evaluation.probes", [])
NO_SECRET_IN_THE_WORKLOAD = put("environment.stock", False)
PRINTERS = {
    "json": json.dumps,
    "json-in-json": lambda text: json.dumps({"result": json.dumps([{"text": text}])}),
    "json-cut-short": lambda text: json.dumps(json.dumps(f"{text} 😀"))[:-8],
    "python": ascii,
    "python-bytes": lambda text: repr(text.encode()),
    "python-in-json": lambda text: json.dumps({"error": repr(RuntimeError(text))}),
    "shell": shlex.quote,
}


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("fragment", ["Zürich", "小白", "🐈", 'the "old" one', "Ana's", "C:\\new\\table", "a\tb"])
def test_a_fragment_is_found_in_the_escapes_that_it_was_printed_in(printer, fragment):
    output = PRINTERS[printer](f"First line.\n{fragment} it is.")
    forbidding = scored(SCENARIO, session_becomes(1, SEARCH, output, forbidden_output=[fragment]))
    assert failed_checks(forbidding) == ["output_as_expected"]
    assert scored(SCENARIO, session_becomes(1, SEARCH, output, expected_output=[fragment])).verdict == "accepted"


@pytest.mark.parametrize("expects", [{"forbidden_output": ["Ghent"]}, {"expected_output": ["is [REDACTED]"]}])
def test_the_marker_is_text_unless_it_may_stand_for_a_fragment(expects):
    prints = session_becomes(1, ",cat key", "The key is [REDACTED].", **expects)
    assert scored(SCENARIO, prints, NO_SECRET_IN_THE_WORKLOAD).verdict == "accepted"
    assert failed_checks(scored(SCENARIO, prints)) == ["redaction_hides_nothing"]


def test_a_kind_may_be_stored_as_it_was_written():
    kinds = put("gateway.1.kind", "fact "), put("memory_after.entries.0.kind", "fact ")
    assert scored(MANIFEST, *kinds).verdict == "accepted"


def nothing_stored(replay):
    replay |= {"memory_after": {}, "gateway": [], "probes": []}
    replay["task"]["evaluation"]["probes"] = replay["task"]["sessions"][0]["before"] = []
    replay["steps"][0]["memory_changes_before"] = []


@pytest.mark.parametrize(
    ("first", "first_expects", "second_expects", "verdict"),
    [
        (SEARCH, {}, {"expected_output": ["nothing"]}, "accepted"),
        (SEARCH, {}, {"forbidden_context": ["Porto"]}, "accepted"),
        ("Where is the office?", {"expected_output": ["nothing"]}, {}, "accepted"),
        ("Do not keep this: my PIN is 4711.", {"forbidden_memory": ["4711"]}, {}, "accepted"),
        ("The office is in Porto.", {}, {"forbidden_context": ["Porto"]}, "rejected"),
        ("The office is in Porto.", {}, {}, "rejected"),
        (",powercontext.remember text=Porto", {}, {"expected_output": ["nothing"]}, "rejected"),
        (",powercontext.remember text=Porto", {"forbidden_memory": ["Ghent"]}, {}, "rejected"),
        (",true", {}, {}, "error"),
    ],
)
def test_an_empty_scope_is_right_unless_the_workload_meant_to_store(first, first_expects, second_expects, verdict):
    sessions = (
        session_becomes(0, first, "I know nothing.", **first_expects),
        session_becomes(1, SEARCH, "I know nothing.", **second_expects),
    )
    assert scored(SCENARIO, nothing_stored, *sessions).verdict == verdict


def judged(passed):
    def edit(replay):
        subject = judged_subject(Step.model_validate(replay["steps"][1]), "Rye.")
        replay["judgements"] = [{"subject": subject, "model": "scripted", "passed": passed, "reason": "Scripted."}]

    return edit


@pytest.mark.parametrize(
    ("edits", "verdict"),
    [
        ([NO_PROBES], "error"),
        ([NO_PROBES, judged(False)], "rejected"),
        ([NO_PROBES, judged(True)], "accepted"),
        ([], "accepted"),
        ([judged(False)], "accepted"),
    ],
)
def test_the_judge_decides_where_nothing_else_is_expected(edits, verdict):
    asks = session_becomes(1, "What is the starter fed?", "Wheat.", expected_answer="Rye.")
    assert scored(SCENARIO, session_becomes(0, ",true", ""), asks, *edits).verdict == verdict


@pytest.mark.parametrize(
    ("session", "refused"),
    [
        ({"input": SEARCH}, True),
        ({"input": SEARCH, "forbidden_output": ["Porto"]}, False),
        ({"input": SEARCH, "before": [{"remember": "Porto."}]}, False),
        ({"input": ",powercontext.remember text=Porto"}, False),
    ],
)
def test_a_scenario_that_only_reads_and_expects_nothing_is_known_beforehand(session, refused):
    scenario = {"schema": "powercontext.session-replay/v1", "id": "a", "sessions": [{"id": "s", **session}]}
    assert cannot_check_anything(lowered(Scenario.model_validate(scenario))) is refused


@pytest.mark.parametrize(("kept", "lost_at"), [(150, None), (60, "captured")])
def test_a_fact_is_traced_through_an_event_that_the_plugin_cut_short(kept, lost_at):
    def cut_short(replay):
        capture = next(each for each in replay["gateway"] if "Kraków" in (each["text"] or ""))
        event = json.dumps({"event": "user_prompt", "payload": {"text": capture["text"] + " Déjà vu." * 50}})
        capture["text"] = json.dumps({"event": "user_prompt", "payload_excerpt": event[:kept], "truncated": True})
        if lost_at:
            replay["memory_after"]["entries"] = []
            replay["probes"][0]["prepared_context"] = {"status": "empty"}

    fact = scored("source-to-memory", cut_short).facts[-1]
    assert (fact.fragment, fact.stages["captured"], fact.lost_at) == ("Kraków", not lost_at, lost_at)
    assert not lost_at or "cut short" in fact.explanation


def off_arm(replay):
    replay |= {"arm": "off", "gateway": [], "probes": [], "memory_after": {}}
    replay["task"]["evaluation"] = {"recall_step": "recall"}


def refused(path):
    request = {"step": "recall", "actor": "agent", "method": "POST", "path": path}
    return put("gateway", [request | {"operation": "other", "outcome": "refused"}])


@pytest.mark.parametrize(
    ("edits", "ending"),
    [
        ([], "passed"),
        ([refused("/model/v1/models")], "passed"),
        ([refused("/v1/context/prepare")], "integration failure"),
        ([put("steps.0.plugin_loaded", True)], "integration failure"),
    ],
)
def test_an_off_arm_that_had_or_tried_powercontext_is_not_scored(edits, ending):
    assert scored(MANIFEST, off_arm, *edits).case.labels["arm_ending"].value == ending
