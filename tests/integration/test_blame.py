"""Whose fault a failure is, on a real build with bugs put into it, and on a sound one that is set up wrongly."""

import json

import pytest
from support import Project, ask, remember, replace_in

from harness.plumbing.local_http import json_response, serving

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
START_OF_READINESS = "async def get_readiness(request: Request) -> JSONResponse:\n"
NOT_READY = """\
    import os
    if "77" in os.environ.values():
        return JSONResponse(content={}, status_code=503)
"""
START_OF_A_SCOPE = "    created = await scopes.create(\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory, new_checkout):
    project, checkout = Project(tmp_path_factory.mktemp("blame")), new_checkout()
    start_of_remember = "\n    if request.expected_revision is not None:\n        raise BaseOperationNotSupportedError"
    replace_in(checkout / "src/powercontext/server/app.py", start_of_remember, BUGS + start_of_remember)
    bug = '    1 / ("upload-limit" not in request.title)\n'
    replace_in(checkout / "src/powercontext/server/app.py", START_OF_A_SCOPE, bug + START_OF_A_SCOPE)
    asking = {"input": ask("What are builds signed with?"), "expected_context": ["Sigstore"]}
    for bug in ("divides", "exits", "refuses", "dawdles"):
        project.scenario(bug, remember(FACT), remember(f"The server {bug}."), asking)
    project.scenario("divides-for-the-harness", {"before": [{"remember": f"{FACT} It divides."}], **asking})
    project.scenario("sound", remember(FACT), asking)
    replace_in(checkout / "src/powercontext/server/app.py", START_OF_READINESS, START_OF_READINESS + NOT_READY)
    project.scenario(
        "never-ready", {"before": [{"remember": FACT}]}, server={"settings": {"RUNTIME_SOURCE_WINDOW_LIMIT": 77}}
    )
    project.options, project.env = ("--powercontext", checkout, "-n", "2"), {"POWERCONTEXT_BUB_TIMEOUT": "4"}
    project.finished = project.acceptance(*project.options)
    return project


@pytest.mark.long
@pytest.mark.parametrize("name", ["divides", "divides-for-the-harness"])
def test_a_500_is_a_rejection_with_the_request_and_the_traceback(run, name):
    assert run.verdict(name) == "rejected"
    assert "ZeroDivisionError" in run.evaluation(name)["headline"]
    fault = run.replay(name)["faults"][0]
    assert fault["request"].startswith("POST /v1/memory/remember {")
    assert "divides." in fault["request"]
    assert "in remember_memory" in fault["traceback"]
    assert "in remember_memory" in run.report(name)


@pytest.mark.long
def test_a_crash_is_a_rejection_of_its_own_target_alone(run):
    assert (run.verdict("exits"), run.verdict("sound")) == ("rejected", "accepted")
    assert "The PowerContext server exited with status 7." in run.replay("exits")["errors"]


@pytest.mark.long
def test_refusing_a_valid_request_is_a_rejection(run):
    assert run.verdict("refuses") == "rejected"
    assert "answered 422" in run.evaluation("refuses")["headline"]


@pytest.mark.long
def test_a_request_that_the_agent_stopped_waiting_for_is_an_error(run):
    assert run.verdict("dawdles") == "error"
    assert "still under way" in run.evaluation("dawdles")["headline"]


@pytest.mark.long
def test_a_server_that_is_never_ready_did_not_start(run):
    assert run.verdict("never-ready") == "error"
    assert "was not ready" in run.evaluation("never-ready")["headline"]


@pytest.mark.long
def test_a_broken_build_is_an_error_that_is_never_reused_in_the_off_arm(run):
    run.run("paired", "--id", "upload-limit", "--scripted-model", "--output", "arms", *run.options).expect(3)
    replays = [json.loads(path.read_bytes()) for path in run.folder.glob("arms/paired/*/*/replay.json")]
    assert {each["arm"]: each["failure"] for each in replays} == {"on": "build", "off": "infrastructure"}


@pytest.mark.long
def test_a_500_rejects_a_dream_fixture(run):
    fixture = run.folder / "fixture.yaml"
    fixture.write_text("schema: powercontext.dream-fixture/v1\nid: broken\nmemories: [It divides.]\n")
    finished = run.run("dream", "run", "--fixtures", fixture, "--output", "dreams", *run.options[:2]).expect(1)
    assert "ZeroDivisionError" in finished.text


@pytest.mark.long
def test_only_the_error_runs_again(run):
    assert run.finished.code == 3
    stale = {name for name, needs in run.status(*run.options).items() if needs != "nothing"}
    assert stale == {"sqlite/dawdles", "sqlite/never-ready"}


@pytest.mark.long
def test_each_run_keeps_the_log_of_its_own_server(run):
    logs = {name: next(run.target(name).glob("harbor-jobs/*/server.log")).read_text() for name in ("sound", "divides")}
    assert all(log.count("Started server process") == 1 for log in logs.values())
    assert "ZeroDivisionError" in logs["divides"]
    assert "ZeroDivisionError" not in logs["sound"]


@pytest.fixture(scope="module")
def misconfigured(tmp_path_factory):
    """The generation model talks nonsense, and the plugin is given a setting that it refuses."""
    project = Project(tmp_path_factory.mktemp("misconfigured"))
    project.scenario("extracts", {"before": [{"capture": FACT}], "input": ",true"})
    project.scenario("uses-the-plugin", remember(FACT))
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "not JSON"}}
    nonsense = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}
    with serving(lambda _: json_response(nonsense)) as url:
        env = {
            "POWERCONTEXT_SERVER_INFERENCE_GENERATION_MODEL": "openai-chat:scripted-nonsense",
            "POWERCONTEXT_SERVER_INFERENCE_GENERATION_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "unused",
            "POWERCONTEXT_BUB_MAX_BYTES": "3",
        }
        project.acceptance(env=env).expect(3)
    return project


def test_a_generation_model_that_talks_nonsense_is_not_the_builds_fault(misconfigured):
    replay, cause = misconfigured.replay("extracts"), "it was asked for JSON, and said: not JSON"
    assert (misconfigured.verdict("extracts"), replay["failure"]) == ("error", "provider")
    assert "answered 500" in replay["errors"][0]
    assert cause in replay["errors"][-1]
    assert cause in misconfigured.report("extracts")


def test_a_setting_that_the_plugin_refuses_is_not_the_builds_fault(misconfigured):
    assert misconfigured.verdict("uses-the-plugin") == "error"
    assert "max_bytes" in misconfigured.evaluation("uses-the-plugin")["headline"]
