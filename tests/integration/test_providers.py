"""Real Bub and PowerContext, with a stand-in provider that misbehaves when a request holds a cue."""

import json
import threading
import time
from collections import Counter

import httpx
import pytest
from support import Project, ask, remember, scripted_model

from harness.models.record import CallRecord
from harness.plumbing.local_http import Request, Response, error_response, json_response, serving

AGENT_KEY, HEADER_KEY, SERVER_KEY = (
    "sk-4f9a1c7e2b8d6053a1f4c9e7",
    "hk-77c1d0e95ab34f8266d1e0aa",
    "sk-b03e6d19c4a7f2850d9b3c61",
)
INFERENCE = "POWERCONTEXT_SERVER_INFERENCE_"
QUERY_BUDGET = "POWERCONTEXT_SERVER_RUNTIME_RECALL_EMBEDDING_TIMEOUT_SECONDS"
CAR = "Priya drives a green sedan."


def events(*documents):
    text = "".join(f"event: {each.get('type', 'message')}\ndata: {json.dumps(each)}\n\n" for each in documents)
    return Response(200, text.encode(), {"content-type": "text/event-stream"})


def chunks(*pieces, finish):
    choices = [{"delta": {"role": "assistant", "content": piece}} for piece in pieces]
    choices += [{"delta": {}, "finish_reason": finish}] if finish else []
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return events(*({**head, "choices": [{"index": 0, **choice}]} for choice in choices))


def anthropic_message(text):
    usage = {"input_tokens": 1, "output_tokens": 1}
    started = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    return events(
        {"type": "message_start", "message": started},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    )


class StandIn:
    def __init__(self):
        self.requests, self.cues = [], Counter()

    def __call__(self, request):
        self.requests.append(request)
        asked = json.loads(request.body)
        if request.endpoint == "messages":
            return anthropic_message("Hello from the fallback.")
        if request.endpoint == "embeddings":
            return self.embed(asked["input"])
        return (self.misbehave_as_agent if asked.get("tools") else self.misbehave_as_generator)(request) or (
            scripted_model(request)
        )

    def is_cued(self, cue, text):
        self.cues[cue] += cue in str(text)
        return cue in str(text)

    def embed(self, texts):
        if self.is_cued("cue-throttled", texts):
            return error_response(429, "rate_limit", "Slow down.")
        time.sleep(1.5 * self.is_cued("cue-slow", texts))
        vectors = [[1.0, 0.0] if "sedan" in text or "automobile" in text else [0.0, 1.0] for text in texts]
        rows = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return json_response({"data": rows, "model": "m", "usage": {"prompt_tokens": 1, "total_tokens": 1}})

    def misbehave_as_agent(self, request):
        key = request.headers["authorization"].removeprefix("Bearer ")
        if self.is_cued("cue-echo", request.body):
            return chunks("It is ", *key, ".", finish="stop")
        if self.is_cued("cue-refused", request.body):
            return error_response(401, "bad_key", f"Wrong key: {key[:9]}***{key[-5:]}")
        if self.is_cued("cue-short", request.body):
            return chunks("Half", finish=None)
        if self.is_cued("cue-broken", request.body):
            return error_response(500, "oops", "Broken.")
        if self.is_cued("cue-busy", request.body) and self.cues["cue-busy"] == 1:
            return error_response(429, "rate_limit", "Slow down.")
        return None

    def misbehave_as_generator(self, request):
        return error_response(200, "quota", "Quota used up.") if self.is_cued("cue-quota", request.body) else None


def embedding_settings(url):
    names = {"MODEL": "openai:e", "BASE_URL": f"{url}/v1", "PROFILE_ID": "p", "DIMENSION": "2"}
    return {f"{INFERENCE}EMBEDDING_{name}": value for name, value in names.items()} | {"OPENAI_API_KEY": SERVER_KEY}


def by_meaning(query):
    return {"before": [{"remember": CAR}], "input": ask(query), "expected_context": ["green sedan"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("providers"))
    told = {"input": f"Remember this: {CAR}", "expected_memory": ["sedan"]}
    for cue in ("echo", "refused", "short", "broken", "busy"):
        project.scenario(cue, {"before": [{"remember": CAR}], "input": f"Say cue-{cue}.", "expected_memory": ["sedan"]})
    files = (
        ",python3 -c \"import json, os, urllib.request as u; base = json.loads(os.environ['BUB_API_BASE'])['openai']; "
        "u.urlopen(u.Request(base + '/files', b'{}', {'authorization': 'Bearer ' + os.environ['BUB_API_KEY']}))\" "
        "2>&1 | tail -1"
    )
    project.scenario("sound", told, ",env | rev", files)
    project.scenario("slow", by_meaning("Which automobile, cue-slow?"))
    project.scenario("throttled", by_meaning("Which automobile, cue-throttled?"))
    project.scenario("quota", {"before": [{"capture": "It is cue-quota."}], "input": remember(CAR)})
    project.provider = StandIn()
    with serving(project.provider) as url:
        project.env = {
            "BUB_MODEL": "openai:m",
            "BUB_API_BASE": f"{url}/v1",
            "BUB_API_KEY": AGENT_KEY,
            "BUB_CLIENT_ARGS": json.dumps({"default_headers": {"X-Gate": HEADER_KEY}}),
            f"{INFERENCE}GENERATION_MODEL": "openai-chat:g",
            "OPENAI_BASE_URL": f"{url}/v1",
            **embedding_settings(url),
        }
        project.terminal = project.acceptance().expect(3).text
    return project


@pytest.mark.parametrize("name", ["sound", "slow", "busy", "echo"])
def test_a_provider_that_answers_in_the_end_gives_a_verdict(run, name):
    assert run.verdict(name) == "accepted"


@pytest.mark.parametrize(
    ("name", "role", "cause"),
    [
        ("refused", "agent", "401"),
        ("short", "agent", "stopped before"),
        ("broken", "agent", "500"),
        ("throttled", "embedding", "429"),
        ("quota", "generation", "Quota used up"),
    ],
)
def test_a_providers_fault_is_an_error_that_is_never_reused(run, name, role, cause):
    assert run.verdict(name) == "error"
    assert [error for error in run.replay(name)["errors"] if f"{role} model" in error and cause in error]
    assert run.status("--id", name) == {f"sqlite/{name}": "execute"}


def test_only_a_call_that_was_turned_away_is_repeated_and_the_replay_says_so(run):
    assert (run.provider.cues["cue-broken"], run.provider.cues["cue-busy"]) == (1, 2)
    assert "429" in next(call["overcome"] for call in run.replay("busy")["model_calls"] if call.get("overcome"))


def test_the_provider_gets_the_keys_and_the_sandbox_does_not(run):
    sent = {(each.headers["authorization"], each.headers.get("x-gate")) for each in run.provider.requests}
    assert sent == {(f"Bearer {AGENT_KEY}", HEADER_KEY), (f"Bearer {SERVER_KEY}", None)}
    _, reversed_environment, other_call = (step["output"] for step in run.replay("sound")["steps"])
    assert "BUB_API_KEY" in reversed_environment[::-1]
    assert not [key for key in (AGENT_KEY, HEADER_KEY, SERVER_KEY) if key in reversed_environment[::-1]]
    assert "403" in other_call
    assert {each.path for each in run.provider.requests} == {"/v1/chat/completions", "/v1/embeddings"}


def test_no_piece_of_an_echoed_key_is_kept(run):
    kept = run.terminal + "".join(path.read_text() for path in run.output.rglob("*") if path.is_file())
    assert AGENT_KEY[:9] not in kept
    assert AGENT_KEY[-5:] not in kept
    assert run.replay("echo")["steps"][0]["output"].strip() == "It is [REDACTED]."


def test_the_limits_chosen_for_real_models_are_recorded(run):
    chosen = run.replay("slow")["environment"]["harness_settings"]
    assert (chosen[QUERY_BUDGET], chosen[f"{INFERENCE}GENERATION_TIMEOUT_SECONDS"]) == ("30", "120")
    assert chosen["POWERCONTEXT_BUB_TIMEOUT"] == "300"


def test_a_fallback_to_keywords_or_to_another_model_is_an_error(project):
    """Each provider is behind a proxy, which is the stand-in itself, and the user sets the query's limit."""
    project.scenario("late", by_meaning("Which automobile, cue-slow?"))
    project.scenario("fallback", {"before": [{"remember": CAR}], "input": "cue-broken", "expected_memory": ["sedan"]})
    with serving(provider := StandIn()) as url:
        fallback = {"type": "anthropic", "api_key": HEADER_KEY, "api_base": "http://fallback.invalid"}
        agent = {
            "BUB_MODEL": "openai:m",
            "BUB_OPENAI_API_BASE": "http://first.invalid/v1",
            "BUB_OPENAI_API_KEY": AGENT_KEY,
            "BUB_FALLBACK_MODELS": '["spare:m"]',
            "BUB_PROVIDERS": json.dumps({"spare": fallback}),
            "POWERCONTEXT_E2E_AGENT_PROXY_URL": url,
        }
        generation = {f"{INFERENCE}GENERATION_MODEL": "ollama:g", "OLLAMA_BASE_URL": "http://ollama.invalid/v1"}
        server = embedding_settings("http://embeddings.invalid") | generation | {QUERY_BUDGET: "0.5", "http_proxy": url}
        project.acceptance(env=agent | server).expect(3)
    late = project.replay("late")
    assert {call["role"] for call in late["model_calls"] if call.get("problem")} == {"embedding"}
    assert QUERY_BUDGET not in late["environment"]["harness_settings"]
    assert "http://ollama.invalid/v1/chat/completions" in {each.path for each in provider.requests}
    assert project.verdict("fallback") == "error"
    assert "Hello from the fallback" in project.replay("fallback")["steps"][0]["output"]
    (spare,) = (each for each in provider.requests if each.endpoint == "messages")
    assert (spare.path, spare.headers["x-api-key"]) == ("http://fallback.invalid/v1/messages", HEADER_KEY)


@pytest.mark.parametrize("is_abandoned", [False, True])
def test_a_call_under_way_counts_on_a_shared_server_only_once_its_caller_gave_up(is_abandoned):
    record, seen = CallRecord(), []

    def model(_):
        seen.extend(record.settled_since(0))
        return json_response({"data": [{"embedding": [1]}]})

    record.call("embedding", model, Request("POST", "/embeddings", {}, b'{"input": "a"}', lambda: is_abandoned))
    assert [bool(call.problem) for call in seen] == [True] * is_abandoned
    assert [bool(call.problem) for call in record.settled_since(0)] == [is_abandoned]


def test_a_reply_that_its_caller_did_not_wait_for_is_a_problem():
    record, hung_up, recorded = CallRecord(), threading.Event(), threading.Event()

    def handler(asked):
        hung_up.wait()
        reply = record.call("embedding", lambda _: json_response({"data": [{"embedding": [1]}]}), asked)
        recorded.set()
        return reply

    with serving(handler) as url:
        with pytest.raises(httpx.ReadTimeout):
            httpx.post(f"{url}/embeddings", json={"input": "a"}, timeout=httpx.Timeout(10, read=0.05), trust_env=False)
        hung_up.set()
        assert recorded.wait(10)
    assert "longer than its caller waited" in record.calls[0].problem
