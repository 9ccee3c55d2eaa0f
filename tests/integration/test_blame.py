"""Whose fault a failure is, on a real build with bugs put into it."""

from collections import Counter

import pytest
from support import Project, ask, fault_proxy, remember, replace_in

from harness.plumbing.local_http import error_response

FACT = "Builds are signed with Sigstore."
BUGS = """
    import os
    if "divides" in request.text:
        1 / 0
    if "exits" in request.text:
        os._exit(7)
    if "refuses" in request.text:
        raise BaseOperationNotSupportedError("artifact_family", "memory", "this text")
    if "dawdles" in request.text:
        await asyncio.sleep(8)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, new_checkout):
    project, checkout = Project(tmp_path_factory.mktemp("blame")), new_checkout()
    start_of_remember = "\n    if request.expected_revision is not None:\n        raise BaseOperationNotSupportedError"
    replace_in(checkout / "src/powercontext/server/app.py", start_of_remember, BUGS + start_of_remember)
    asking = {"input": ask("What are builds signed with?"), "expected_context": ["Sigstore"]}
    for bug in ("divides", "exits", "refuses", "dawdles"):
        project.scenario(bug, remember(FACT), remember(f"The server {bug}."), asking)
    project.scenario("divides-for-the-harness", {"before": [{"remember": f"{FACT} It divides."}], **asking})
    project.scenario("sound", remember(FACT), asking)
    project.options, project.env = ("--powercontext", checkout, "-n", "2"), {"POWERCONTEXT_BUB_TIMEOUT": "4"}
    project.finished = project.acceptance(*project.options)
    return project


@pytest.mark.parametrize("name", ["divides", "divides-for-the-harness"])
def test_a_500_is_a_rejection_with_the_request_and_the_traceback(run, name):
    assert run.verdict(name) == "rejected"
    assert "ZeroDivisionError" in run.evaluation(name)["headline"]
    fault = run.replay(name)["faults"][0]
    assert fault["request"].startswith("POST /v1/memory/remember {")
    assert "divides." in fault["request"]
    assert "in remember_memory" in fault["traceback"]
    assert "in remember_memory" in run.report(name)


def test_a_crash_is_a_rejection_of_its_own_target_alone(run):
    assert (run.verdict("exits"), run.verdict("sound")) == ("rejected", "accepted")
    assert "The PowerContext server exited with status 7." in run.replay("exits")["errors"]


def test_refusing_a_valid_request_is_a_rejection(run):
    assert run.verdict("refuses") == "rejected"
    assert "answered 422" in run.evaluation("refuses")["headline"]


def test_a_request_that_the_agent_stopped_waiting_for_is_an_error(run):
    assert run.verdict("dawdles") == "error"
    assert "still under way" in run.evaluation("dawdles")["headline"]


def test_only_the_error_runs_again(run):
    assert run.finished.code == 3
    assert {name for name, needs in run.status(*run.options).items() if needs != "nothing"} == {"sqlite/dawdles"}


def test_each_run_keeps_the_log_of_its_own_server(run):
    logs = {name: next(run.target(name).glob("harbor-jobs/*/server.log")).read_text() for name in ("sound", "divides")}
    assert all(log.count("Started server process") == 1 for log in logs.values())
    assert "ZeroDivisionError" in logs["divides"]
    assert "ZeroDivisionError" not in logs["sound"]


def test_the_agents_request_is_sent_once_and_each_of_the_harnesss_attempts_is_recorded(project, server):
    project.scenario("agent", remember("The agent is put off."))
    project.scenario("harness", {"before": [{"remember": "The harness is put off."}], "input": ",true"})
    project.scenario("unavailable", {"before": [{"remember": "The server is down."}], "input": ",true"})
    seen = Counter()

    def put_off_twice(request, forward):
        for word in (b"agent", b"harness", b"down"):
            if "remember" in request.path and word in request.body:
                seen[word] += 1
                if seen[word] < 3:
                    return error_response(503, "unavailable" if word == b"down" else "artifact_owner_pending", "Busy.")
        return forward(request)

    with fault_proxy(server, put_off_twice) as env:
        project.acceptance(env=env).expect(3)
    assert seen == {b"agent": 1, b"harness": 3, b"down": 1}
    assert list(map(project.verdict, ("agent", "harness", "unavailable"))) == ["error", "accepted", "error"]
    writes = [each["outcome"] for each in project.replay("harness")["gateway"] if "remember" in each["path"]]
    assert writes == ["retried", "retried", "passed"]
    assert project.replay("harness")["environment"]["shared_server"]
