"""A step that fails is seen to fail, at once and with its cause."""

import pytest
from support import remember

FACT = "The kiln is fired on Sundays."
LIMIT = 60
FAILING = {
    "exits": (",echo cracked; exit 7", "exited with code 7"),
    "killed": (",bash command='sleep 500; exit 1' timeout_seconds=1", "Bub killed the shell command"),
    "left-running": (",bash command='sleep 2; exit 1' background=true", "left the shell command running"),
    "mistyped-argument": (",bash cmd=true", "Unexpected keyword argument"),
    "invalid-plugin-argument": (",powercontext.search query=kiln limit=0", "limit"),
    "too-long-for-the-plugin": (remember("word " * 3000), "text"),
}
PASSING = {
    "error-phrase": ",echo \"An error occurred at stage 'turn': boom\"",
    "timeout-phrase": ",echo 'command timed out after 30 seconds and was terminated'",
    "model-carries-on": "```sh\nexit 1\n```",
}


def add_workloads(project):
    inputs = {name: command for name, (command, _) in FAILING.items()} | PASSING
    # The plugin asks for context with the whole prompt, and raises above PowerContext's limit for a query.
    inputs["plugin-raises"] = "Hello there. " * 700
    for name, text in inputs.items():
        first = {"before": [{"remember": FACT}], "input": text, "expected_memory": ["Sundays"]}
        project.scenario(name, first, *([] if name in PASSING else [",true"]), session_timeout_seconds=LIMIT)
    project.scenario(
        "cut-short",
        {"input": "The kiln is in Zürich. " + "Très bien, " * 100, "expected_memory": ["Zürich"]},
        evaluation={"capture_events": True, "max_event_bytes": 512},
    )
    # After a shell command, only a run shows what Memory holds.
    project.scenario("no-target", ",true", {"before": [{"remember": FACT}, {"forget": "Ash"}], "input": ",true"})


@pytest.mark.parametrize("name", FAILING)
def test_a_failed_command_ends_its_step_and_the_run(shared_run, name):
    replay = shared_run.replay(name)
    assert (shared_run.verdict(name), replay["failure"]) == ("error", "step")
    assert [step["status"] for step in replay["steps"]] == ["failed", "skipped"]
    assert FAILING[name][1] in replay["steps"][0]["error"]
    assert shared_run.evaluation(name)["cases"][0]["metrics"]["seconds"] < LIMIT


@pytest.mark.parametrize("name", PASSING)
def test_what_only_looks_like_a_failure_is_none(shared_run, name):
    assert shared_run.verdict(name) == "accepted"


def test_an_exception_that_bub_swallows_in_the_plugins_hook_rejects_the_build(shared_run):
    assert shared_run.verdict("plugin-raises") == "rejected"
    assert "8192 characters" in shared_run.evaluation("plugin-raises")["headline"]
    assert "in _prepare_context" in shared_run.report("plugin-raises")


def test_a_fact_in_an_event_that_the_plugin_cut_short_is_kept(shared_run):
    assert any("payload_excerpt" in (each["text"] or "") for each in shared_run.replay("cut-short")["gateway"])
    assert shared_run.verdict("cut-short") == "accepted"
    assert shared_run.evaluation("cut-short")["facts"][0]["stages"]["captured"]


def test_an_action_that_finds_no_target_is_a_rejection(shared_run):
    assert shared_run.verdict("no-target") == "rejected"
    assert "an active Memory that holds 'Ash', and none does" in shared_run.evaluation("no-target")["headline"]
