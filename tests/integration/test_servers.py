"""The user's own server, and what a private one says of its failures."""

import pytest
from support import ROOT

from harness.plumbing.local_http import json_response, serving


@pytest.mark.parametrize(
    "url",
    ["127.0.0.1:8000", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port", "http://[::1", "http://127.0.0.1/?a"],
)
def test_an_unusable_server_url_is_refused_before_anything_runs(project, url):
    project.scenario("any", ",true")
    finished = project.acceptance(env={"POWERCONTEXT_CLIENT_SERVER_URL": url}).expect(2)
    assert f"POWERCONTEXT_CLIENT_SERVER_URL is '{url}'" in finished.text
    assert not project.output.exists()


def test_something_else_at_the_server_url_is_named_as_such(project):
    project.scenario("any", ",true")
    with serving(lambda _: json_response({"hello": "world"})) as url:
        finished = project.acceptance(env={"POWERCONTEXT_CLIENT_SERVER_URL": url}).expect(3)
    assert "POWERCONTEXT_CLIENT_SERVER_URL must name a running PowerContext" in finished.text


def test_a_flush_on_the_users_server_is_not_called_deterministic(project, own_server):
    names = ("source-to-memory", "project-database-decision")
    project.run("acceptance", "--id", names[0], "--id", names[1], env=own_server).expect(0)
    assert [project.replay(name)["environment"]["evidence_mode"] for name in names] == [None, "deterministic"]


def test_a_generation_model_that_talks_nonsense_is_not_the_builds_fault(project):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "not JSON"}}
    nonsense = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}
    with serving(lambda _: json_response(nonsense)) as url:
        env = {
            "POWERCONTEXT_SERVER_INFERENCE_GENERATION_MODEL": "openai-chat:scripted-nonsense",
            "POWERCONTEXT_SERVER_INFERENCE_GENERATION_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "unused",
        }
        project.acceptance("--manifest", ROOT / "workloads/source-to-memory.yaml", env=env).expect(3)
    errors = project.replay("source-to-memory")["errors"]
    assert "answered 500" in errors[0]
    assert "invalid inference output" in errors[-1]
    assert "invalid inference output" in project.report("source-to-memory")
