"""The user's own server: a real one behind the fault proxy. The scripted model plays the user's provider."""

import json
from collections import Counter

import pytest
from support import Project, fault_proxy, remember, scripted_model

from harness.plumbing.local_http import Response, error_response, json_response, serving

FACT = "Builds are signed with Sigstore."
FAULTS = {
    "lost-scope": error_response(404, "not_found", "No such Scope."),
    "error-body": json_response({"error": {"code": "boom"}}),
    "login-page": Response(200, b"<html>Sign in</html>"),
    "always-503": error_response(503, "unavailable", "Busy."),
}
PUT_OFF = error_response(503, "artifact_owner_pending", "Busy.")
# The answers to the first writes that hold a cue. Later writes are passed on.
ANSWERS = {
    **{name: [response] for name, response in FAULTS.items()},
    "agent-put-off": [PUT_OFF] * 2,
    "harness-put-off": [PUT_OFF] * 2,
    "harness-refused": [FAULTS["always-503"]] * 2,
    "dropped": [json_response({"changed": True, "records": []})] * 2,
}


class Faults:
    def __init__(self):
        self.writes, self.scopes_without_a_model, self.stuck_scope = Counter(), set(), None

    def __call__(self, request, forward):
        if b"no-generation" in request.body and "sources" in request.path:
            self.scopes_without_a_model.add(json.loads(request.body)["scope_id"])
        if "flush" in request.path and json.loads(request.body)["scope_id"] in self.scopes_without_a_model:
            return error_response(503, "unavailable", "No model.")
        if b"stuck-flush" in request.body and "sources" in request.path:
            self.stuck_scope = json.loads(request.body)["scope_id"]
        if "flush" in request.path and json.loads(request.body)["scope_id"] == self.stuck_scope:
            self.writes["stuck-flush"] += 1
            return json_response(
                {"previous_cursor": 0, "current_cursor": 0, "high_watermark": 1, "remaining_work": True}
            )
        for cue, answers in ANSWERS.items():
            if "remember" in request.path and cue.encode() in request.body:
                self.writes[cue] += 1
                if self.writes[cue] <= len(answers):
                    return answers[self.writes[cue] - 1]
        return forward(request)


@pytest.fixture(scope="module")
def run(tmp_path_factory, server):
    project = Project(tmp_path_factory.mktemp("own-server"))
    for name in FAULTS:
        project.scenario(name, remember(FACT), remember(f"Trigger {name}."), ",true")
    project.scenario("agent-put-off", remember("Trigger agent-put-off."))
    for name in ("harness-put-off", "harness-refused"):
        project.scenario(name, {"before": [{"remember": f"Trigger {name}."}], "input": ",true"})
    for name in ("flushes", "no-generation", "stuck-flush"):
        project.scenario(name, {"before": [{"capture": f"The trigger is {name}."}], "input": ",true"})
    project.scenario("dropped", {"input": "Remember this: Redis was dropped.", "expected_memory": ["Redis"]})
    project.faults, project.keys = Faults(), set()

    def provider(request):
        project.keys.add(request.headers["authorization"])
        return scripted_model(request)

    with serving(provider) as url, fault_proxy(server, project.faults) as env:
        project.env = {**env, "BUB_MODEL": "openai:mine", "BUB_API_BASE": url, "BUB_API_KEY": "sk-mine-12345"}
        project.terminal = project.acceptance().expect(3).text
    project.url = env["POWERCONTEXT_CLIENT_SERVER_URL"]
    return project


def test_the_server_is_named_and_no_result_on_it_is_reused(run):
    assert run.terminal.startswith(f"Using the server at {run.url}")
    assert run.replay("flushes")["environment"]["shared_server"]
    assert set(run.status().values()) == {"execute"}


@pytest.mark.parametrize("name", FAULTS)
def test_its_faults_are_errors_that_name_the_url_and_keep_the_evidence_so_far(run, name):
    assert (run.verdict(name), run.faults.writes[name]) == ("error", 1)
    assert f"{run.url}/v1/memory/remember" in run.report(name)
    assert [step["status"] for step in run.replay(name)["steps"]] == ["completed", "failed", "skipped"]
    assert run.replay(name)["memory_after"]["entries"][0]["text"] == FACT


@pytest.mark.parametrize("name", ["agent-put-off", "harness-refused"])
def test_the_agents_request_or_a_refused_one_is_sent_once(run, name):
    assert (run.verdict(name), run.faults.writes[name]) == ("error", 1)


def test_the_harness_repeats_its_own_request_that_was_put_off_and_records_each_attempt(run):
    assert (run.verdict("harness-put-off"), run.faults.writes["harness-put-off"]) == ("accepted", 3)
    writes = [each["outcome"] for each in run.replay("harness-put-off")["gateway"] if "remember" in each["path"]]
    assert writes == ["retried", "retried", "passed"]


def test_a_flush_on_it_is_not_called_deterministic(run):
    assert run.verdict("flushes") == "accepted"
    modes = [run.replay(name)["environment"]["evidence_mode"] for name in ("flushes", "harness-put-off")]
    assert modes == [None, "deterministic"]


def test_a_flush_without_a_generation_model_is_an_error_that_says_so(run):
    assert run.verdict("no-generation") == "error"
    assert "needs a server with a working generation model" in run.evaluation("no-generation")["headline"]


def test_a_flush_that_gets_no_further_is_an_error_and_is_not_repeated_blindly(run):
    assert (run.verdict("stuck-flush"), run.faults.writes["stuck-flush"]) == ("error", 2)
    assert "stays at Source 0" in run.evaluation("stuck-flush")["headline"]


def test_the_agents_own_settings_are_used(run):
    assert run.keys == {"Bearer sk-mine-12345"}
    assert run.replay("dropped")["environment"]["agent_model"] == "openai:mine"


def test_a_write_that_it_acknowledges_and_drops_is_lost_at_storage(run):
    assert (run.verdict("dropped"), run.evaluation("dropped")["facts"][0]["lost_at"]) == ("rejected", "stored")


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
