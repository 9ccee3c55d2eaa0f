"""What the relay makes of a provider's reply and of the user's settings. PowerContext does not run here."""

import base64
import json
import os
import struct
import threading
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import scripted_model

from harness.config import Config
from harness.errors import InputError
from harness.evidence.redaction import MARKER, Redactor
from harness.hosts.bub.settings import BubSettings
from harness.models import wire
from harness.models.echoes import without_echoes
from harness.models.record import CallRecord
from harness.models.replies import reply_problem
from harness.models.server import server_routes
from harness.plumbing.local_http import Request, Response, json_response

KEY = "sk-4f9a1c7e2b8d6053a1f4c9e7b2d80635"
INFERENCE = "POWERCONTEXT_SERVER_INFERENCE_"


def stream(*events):
    return Response(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())


def chat(content, finish="stop", **message):
    return json_response({"choices": [{"message": {"content": content, **message}, "finish_reason": finish}]})


def chunk(content, finish=None):
    return {"choices": [{"index": 0, "delta": {"content": content}, "finish_reason": finish}]}


def response(text, status="completed", **fields):
    output = [{"type": "message", "content": [{"type": "output_text", "text": text}]}]
    return {"status": status, "output": output, "error": None, **fields}


def message(text, stop="end_turn"):
    return json_response({"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": stop})


def embeddings(*vectors):
    return json_response({"data": [{"embedding": vector} for vector in vectors]})


def request(path, retries=0, **body):
    return Request("POST", path, {"x-stainless-retry-count": str(retries)}, json.dumps(body).encode())


CHAT, CHAT_STREAM = request("/chat/completions"), request("/chat/completions", stream=True)
RESPONSES, RESPONSES_STREAM = request("/responses"), request("/responses", stream=True)
MESSAGES, MESSAGES_STREAM = request("/v1/messages?beta=true"), request("/v1/messages", stream=True)
EMBED = request("/embeddings", input=["a", "b"], dimensions=2)
TEXT_DELTA = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}}
TOOL_START = {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "input": {}}}
STARTED = {"type": "response.created", "response": {"status": "in_progress", "output": []}}


def stopped(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}}


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        (CHAT, chat("The error was a 429, at length.")),
        (CHAT, chat(None, "tool_calls", tool_calls=[{"id": "1"}])),
        (CHAT_STREAM, stream(chunk("Hi"), chunk("", "stop"), {"choices": [], "usage": {}})),
        (RESPONSES, json_response(response("Hi"))),
        (RESPONSES_STREAM, stream(STARTED, {"type": "response.completed", "response": response("Hi")})),
        (MESSAGES, message("Hi")),
        (MESSAGES_STREAM, stream(TEXT_DELTA, stopped("end_turn"), {"type": "message_stop"})),
        (MESSAGES_STREAM, stream(TOOL_START, stopped("tool_use"))),
        (EMBED, embeddings([1, 0], base64.b64encode(struct.pack("2f", 0, 1)).decode())),
    ],
)
def test_a_whole_reply_has_no_problem(asked, reply):
    assert reply_problem(asked, reply) is None


@pytest.mark.parametrize(
    ("asked", "reply", "problem"),
    [
        (CHAT, json_response({"error": "slow down"}, 429), "429"),
        (CHAT, Response(302, b""), "302"),
        (CHAT, Response(200, b""), "empty"),
        (CHAT, Response(200, b"<html>Sign in</html>"), "Sign in"),
        (CHAT, json_response({"error": {"message": "quota"}}), "quota"),
        (CHAT, json_response({"choices": []}), "empty"),
        (CHAT, chat(" \n"), "empty"),
        (CHAT, chat("Half", "length"), "cut off"),
        (CHAT, chat("", "content_filter"), "content_filter"),
        (CHAT, chat(None, refusal="No."), "refusal"),
        (CHAT_STREAM, json_response({"error": {"message": "quota"}}), "quota"),
        (CHAT_STREAM, chat("Hi"), "did not stream"),
        (CHAT_STREAM, stream(chunk("Half")), "stopped before"),
        (CHAT_STREAM, Response(200, stream(chunk("Half")).body[:-9]), "cut off"),
        (CHAT_STREAM, stream(chunk("Half"), {"error": {"message": "overloaded"}}), "overloaded"),
        (CHAT_STREAM, stream(chunk("", "stop")), "empty"),
        (RESPONSES, json_response(response("")), "empty"),
        (RESPONSES, json_response(response("H", "incomplete", incomplete_details={"reason": "max_tokens"})), "cut off"),
        (RESPONSES_STREAM, stream(STARTED), "in_progress"),
        (RESPONSES_STREAM, stream({"response": response("", "failed", error={"code": "boom"})}), "boom"),
        (MESSAGES, message("Half", "max_tokens"), "cut off"),
        (MESSAGES, message(""), "empty"),
        (MESSAGES, message("No", "refusal"), "refusal"),
        (MESSAGES_STREAM, stream(TEXT_DELTA), "stopped before"),
        (MESSAGES_STREAM, stream(TEXT_DELTA, {"type": "error", "error": {"type": "overloaded"}}), "overloaded"),
        (EMBED, embeddings([1, 0]), "1 embeddings for 2"),
        (EMBED, embeddings([1, 0], []), "1 embeddings for 2"),
        (EMBED, embeddings([1, 0], [1, 0, 0]), "3 dimensions"),
        (EMBED, embeddings([1, 0], [0, 0]), "zeros"),
    ],
)
def test_a_faulty_reply_is_named(asked, reply, problem):
    assert problem in reply_problem(asked, reply)


def problems(role, *exchanges):
    record = CallRecord()
    for asked, reply in exchanges:
        record.call(role, lambda _, reply=reply: reply, asked)
    return [bool(call.problem) for call in record.calls]


def test_only_the_attempts_that_a_retry_made_good_are_overcome():
    busy, sound = json_response({}, 429), embeddings([1])
    first, retry = (request("/embeddings", retries, input=["a"]) for retries in (0, 1))
    assert problems("embedding", (first, busy), (retry, sound)) == [False, False]
    assert problems("embedding", (first, busy), (first, sound)) == [True, False]
    assert problems("embedding", (first, busy), (first, busy), (retry, sound)) == [True, False, False]


def test_the_server_needs_json_unless_it_only_checks_health():
    asking = [{"role": "system", "content": "Extract."}, {"role": "user", "content": "{}"}]
    first = request("/chat/completions", messages=asking, max_tokens=16)
    again = request("/chat/completions", messages=[*asking, {"role": "user", "content": "Fix it."}])
    health = request("/chat/completions", messages=asking[1:], max_completion_tokens=16)
    assert problems("generation", (first, chat("Sorry, I cannot."))) == [True]
    assert problems("generation", (first, chat("{}", "length"))) == [True]
    assert problems("generation", (first, chat("Sorry.")), (again, chat("```json\n{}\n```"))) == [False, False]
    assert problems("generation", (health, chat("O", "length"))) == [False]
    assert problems("agent", (health, chat("O", "length"))) == [True]


def test_a_call_under_way_is_a_problem_until_it_ends():
    record, asked, answered = CallRecord(), threading.Event(), threading.Event()

    def slow(_):
        asked.set()
        answered.wait()
        return chat("Hi")

    (calling := threading.Thread(target=record.call, args=("agent", slow, CHAT))).start()
    asked.wait()
    under_way = list(record.calls)
    answered.set()
    calling.join()
    assert "had not answered" in under_way[0].problem
    assert record.calls[0].problem is None


def test_a_scripted_reply_that_is_cut_off_or_has_no_script_is_a_problem():
    said, tools = [{"role": "user", "content": "Hello."}], [{"function": {"name": "bash"}}]
    record = CallRecord()
    record.call("agent", scripted_model, request("/chat/completions", messages=said, tools=tools, max_tokens=1))
    unknown = [{"role": "system", "content": '{"title": "Unknown"}'}, *said]
    record.call("generation", scripted_model, request("/chat/completions", messages=unknown))
    assert "cut off" in record.calls[0].problem
    assert "no script" in record.calls[1].problem


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sets(st.integers(1, 50)), st.sampled_from([KEY, KEY[:20], KEY[-18:], base64.b64encode(KEY.encode()).decode()])
)
def test_an_echo_is_removed_however_a_stream_splits_it(cuts, echo):
    text, ends = f"It is {echo}.", [0, *sorted(cuts), None]
    reply = stream(*(chunk(text[start:end]) for start, end in pairwise(ends)))
    cleaned = wire.documents(without_echoes(reply, Redactor().including(KEY)))
    assert "".join(each["choices"][0]["delta"]["content"] for each in cleaned) == f"It is {MARKER}."


def test_an_echo_is_removed_from_a_stream_that_breaks_off():
    reply = Response(200, stream(*map(chunk, KEY)).body + b'data: {"choi')
    *whole, _ = wire.documents(without_echoes(reply, Redactor().including(KEY)))
    assert "".join(each["choices"][0]["delta"]["content"] for each in whole) == MARKER


@pytest.mark.parametrize("status", [200, 401])
def test_the_ends_of_a_key_that_an_error_quotes_are_removed(status):
    reply = json_response({"error": {"message": f"Wrong key: {KEY[:7]}****{KEY[-4:]}. See {KEY[9:19]}"}}, status)
    cleaned = json.loads(without_echoes(reply, Redactor().including(KEY)).body)
    assert cleaned["error"]["message"] == f"Wrong key: {MARKER}****{MARKER}. See {MARKER}"


def test_an_answer_that_shares_a_word_with_the_key_stays_as_it_came():
    reply = chat("Local development is in Porto.")
    assert without_echoes(reply, Redactor().including("my-development-key")) == reply


@pytest.mark.parametrize(
    "variables",
    [
        {"BUB_API_KEY": KEY},
        {"BUB_API_KEY": json.dumps({"openai": KEY})},
        {"BUB_OPENAI_API_KEY": KEY, "BUB_GROQ_API_KEY": KEY, "BUB_TELEGRAM_TOKEN": KEY},
        {"BUB_MODEL": "mine:m", "BUB_PROVIDERS": json.dumps({"mine": {"type": "openai", "api_key": KEY}})},
        {"BUB_API_BASE": f"https://me:{KEY}@models.invalid/v1"},
        {"BUB_CLIENT_ARGS": json.dumps({"default_headers": {"X-Pass-Me": KEY}, "timeout": 5})},
        {"BUB_CLIENT_ARGS": json.dumps({"default_query": {"code": KEY}})},
        {"BUB_MODEL": "anthropic:m", "BUB_CLIENT_ARGS": json.dumps({"auth_token": KEY})},
        {"BUB_COMPLETION_ARGS": json.dumps({"extra_headers": {"Authorization": KEY}})},
        {"BUB_COMPLETION_ARGS": json.dumps({"extra_body": {"api_key": KEY}})},
        {"BUB_FALLBACK_MODELS": '["deepseek:m"]', "BUB_DEEPSEEK_API_KEY": KEY},
    ],
)
def test_a_key_stays_with_the_relay_wherever_it_is_set(variables):
    bub = BubSettings(Config({"BUB_MODEL": "openai:m", **variables}))
    assert KEY not in json.dumps(bub.for_sandbox("http://gateway", "token"))
    assert KEY in repr(bub.providers())


def test_each_of_the_agents_providers_has_its_own_address_and_key(monkeypatch):
    monkeypatch.setenv("POWERCONTEXT_E2E_AGENT_PROXY_URL", "http://proxy.invalid")
    variables = {"BUB_MODEL": "openrouter:a/b", "BUB_FALLBACK_MODELS": '["vllm:c"]', "BUB_OPENROUTER_API_KEY": KEY}
    assert [
        (each.address, each.key, each.proxy) for each in BubSettings(Config({**os.environ, **variables})).providers()
    ] == [
        ("https://openrouter.ai/api/v1", KEY, "http://proxy.invalid"),
        ("http://localhost:8000/v1", "", None),
    ]


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"BUB_MODEL": "nobody:m"}, "nobody"),
        ({"BUB_API_BASE": "localhost:80"}, "BUB_API_BASE"),
        ({"BUB_CLIENT_ARGS": "{"}, "BUB_CLIENT_ARGS"),
        ({"BUB_CLIENT_ARGS": '{"default_headers": "x"}'}, "default_headers"),
        ({"BUB_PROVIDERS": '{"mine": {}}'}, "BUB_PROVIDERS"),
    ],
)
def test_an_unusable_setting_is_refused_by_name(variables, named):
    with pytest.raises(InputError, match=named):
        BubSettings(Config({"BUB_MODEL": "openai:m", **variables})).providers()


def test_every_provider_of_the_server_is_led_through_the_relay(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    monkeypatch.setenv("OLLAMA_BASE_URL", "http://localhost:11434/v1")
    models = {"GENERATION": "deepseek:d", "EMBEDDING": "ollama:e", "RERANK": "openai:r"}
    generation, embedding, reranker = server_routes(
        Config(os.environ | {f"{INFERENCE}{role}_MODEL": each for role, each in models.items()})
    )
    assert (generation.provider.address, generation.provider.key) == ("https://api.deepseek.com", KEY)
    assert generation.renamed == {f"{INFERENCE}GENERATION_MODEL": "openai-chat:d"}
    assert embedding.through("http://127.0.0.1:1") == {"OLLAMA_BASE_URL": "http://127.0.0.1:1/v1"}
    assert reranker.through("http://127.0.0.1:1") == {f"{INFERENCE}RERANK_BASE_URL": "http://0.0.0.0:1/v1"}
    with pytest.raises(InputError, match="GENERATION_BASE_URL"):
        server_routes(Config(os.environ | {f"{INFERENCE}GENERATION_MODEL": "nobody:m"}))
