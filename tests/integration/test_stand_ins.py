"""A real server accepts what the scripted models say, on every path that they serve."""

import json
import secrets
import sys
from contextlib import contextmanager

import pytest
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from harness.catalog.settings import ServerSetup
from harness.errors import SetupError
from harness.models import minilm
from harness.models.scripted.generation import SCRIPTS

ACCOUNT = "Situation: The kiln cracked.\nAction: Cool it slowly.\nOutcome: It held.\nLesson: Never rush a kiln."
SETTINGS = {
    "RUNTIME_MEMORY_RERANK_ENABLED": "true",
    "RUNTIME_MEMORY_WRITE_GATE_ENABLED": "true",
    "RUNTIME_MEMORY_WRITE_GATE_MODE": "enforcing",
    "RUNTIME_MEMORY_WRITE_GATE_PRIVACY_BOUNDARY": "local_only",
    "INFERENCE_GENERATION_MODEL_CONTEXT_WINDOW_TOKENS": "12000",
}


class Scope:
    def __init__(self, client):
        self.client, self.id = client, client.create_scope(secrets.token_hex(4))

    def post(self, path, **body):
        return self.client.call("POST", f"/v1/{path}", {"scope_id": self.id, **body})

    def capture(self, *texts):
        return [self.post("sources/content", source_id=secrets.token_hex(4), content=text)["source"] for text in texts]

    def tell(self, *texts):
        self.capture(*texts)
        return self.post("memory/flush")

    def found(self, query, mode="text"):
        return [hit["memory"]["text"] for hit in self.post("atomic-memory/search", query=query, mode=mode)["hits"]]

    def artifacts(self, family):
        path = f"/v1/scopes/{self.id}/artifacts/{family}"
        return [
            self.client.call("GET", f"{path}/{each['artifact_id']}") for each in self.client.call("GET", path)["items"]
        ]

    def topics_after(self, *texts):
        self.capture(*texts)
        self.post("topic-memory/flush")
        waiting = Retrying(
            retry=retry_if_result(lambda answer: answer["state"] != "idle"),
            stop=stop_after_delay(90),
            wait=wait_fixed(0.3),
        )
        waiting(self.post, "topic-memory/processing/status")
        return {
            each["content"]["title"]: each["content"]["detail"].splitlines() for each in self.artifacts("topic-memory")
        }


@contextmanager
def client_of(executor, embeddings, settings):
    with executor.servers.for_one_run(
        "sqlite", setup=ServerSetup(embeddings=embeddings, settings=settings or {})
    ) as running:
        yield running.server.client
    assert [call.problem for call in running.model_record.calls if call.problem] == []


@pytest.fixture(scope="module")
def client(executor):
    with client_of(executor, "scripted", SETTINGS) as running:
        yield running


@pytest.fixture
def scope(client):
    return Scope(client)


def test_a_synonym_is_found_only_above_the_floor(scope):
    above, below = (f"car {' '.join(f'w{n}' for n in range(count))}" for count in (10, 11))
    for text in (above, below):
        scope.post("memory/remember", text=text, kind="fact")
    assert (scope.found("automobile"), scope.found("automobile", "vector")) == ([], [above])


def test_later_statements_supersede_and_merge(scope):
    scope.tell("The team lunch is on Monday.", "The team lunch is on Friday.", "The team room is warm.")
    assert sorted(scope.found("team")) == ["The team lunch is on Friday.", "The team room is warm."]
    scope.tell("The team lunch is on Sunday.", "The team room is warm.")
    assert sorted(scope.found("team")) == ["The team lunch is on Sunday.", "The team room is warm."]
    scope.tell(both := "The team lunch is on Sunday and the team room is warm.")
    assert scope.found("team") == [both]


def test_the_reranker_reorders_and_drops(scope):
    scope.tell("The kiln glows.", "The old kiln by the north door needs bricks.", "An irrelevant kiln.")
    assert scope.found("kiln") == ["The old kiln by the north door needs bricks.", "The kiln glows."]


def test_the_write_gate_holds_hearsay(scope):
    assert scope.tell("The kiln allegedly cracked.")["held_count"] == 1
    assert scope.found("kiln") == []


def test_an_account_becomes_an_experience_and_a_skill(scope):
    sources = scope.capture(ACCOUNT)
    candidate = scope.post("experience/generate", source_refs=sources, artifact_refs=[])["candidate"]
    assert candidate["proposal"]["lesson"] == "Never rush a kiln."
    approved = scope.post("candidates/approve", candidate_id=candidate["candidate_id"], expected_version=1)
    experience = [approved["result_artifact"]]
    skill = scope.post("skill/generate", origin="experience", source_refs=[], artifact_refs=experience)["candidate"]
    assert skill["proposal"]["instructions"].startswith("Cool it slowly.")
    better = {"source_refs": scope.capture("Lesson: Wait a day."), "artifact_refs": experience, "target": experience[0]}
    revised = scope.post("experience/generate", **better)["candidate"]["proposal"]
    assert (revised["action"], revised["lesson"]) == ("Cool it slowly.", "Wait a day.")
    cited = [{"kind": "artifact", "artifact_ref": experience[0]}]
    assert "Cool it slowly." in json.dumps(scope.post("handoff/prepare", objective="Fire", evidence=cited))


def test_preferences_make_the_profile(scope):
    policy = {"generation_enabled": True, "expected_version": 0}
    scope.client.call("PUT", f"/v1/scopes/{scope.id}/profile-policy", policy)
    for text in ("I prefer tea. It rains. Anna prefers jazz.", "I prefer coffee."):
        scope.capture(text)
        assert scope.post("profile/flush")["status"] == "updated"
    (profile,) = scope.artifacts("profile")
    assert profile["content"]["content"].splitlines() == ["Anna prefers jazz.", "I prefer coffee."]


@pytest.mark.long
def test_topics_pass_through_every_stage(scope, monkeypatch):
    waiting = {title for title in SCRIPTS if title.startswith("TopicMemory")}
    for title in waiting:
        monkeypatch.setitem(SCRIPTS, title, lambda asked, t=title, run=SCRIPTS[title]: waiting.discard(t) or run(asked))
    first = scope.topics_after("About Kiln: The door is red.", "About Kilns: The door sticks.", "About Clay: It dries.")
    assert first == {"Kiln": ["The door is red.", "The door sticks."], "Clay": ["It dries."]}
    second = scope.topics_after("About Kiln: The door is blue. This is ambiguous.")
    assert second == first | {"Kiln": ["The door sticks.", "The door is blue."]}
    rooms = [" ".join(f"About Room{part}x{n}: Lamp{part}x{n} glows." for n in range(11)) for part in (1, 2)]
    third = scope.topics_after(f"{rooms[0]} {'Dust settles. ' * 4000}{rooms[1]}")
    assert sum(line.startswith("Lamp") for lines in third.values() for line in lines) == 22
    assert not waiting


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(SetupError, match=r"onnxruntime.*\[local-embeddings\]"):
        minilm.require_extra()


@pytest.mark.opt_in
def test_local_embeddings_recall_by_meaning(executor):
    with client_of(executor, "local", {}) as client:
        scope = Scope(client)
        scope.tell("Maria commutes by bicycle.", "The invoices are stored in PostgreSQL.")
        assert scope.found("Which database holds our bills?", "vector") == ["The invoices are stored in PostgreSQL."]
