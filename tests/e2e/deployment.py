"""A real PowerContext, seen only through its public interfaces."""

import json
import secrets
import time
from contextlib import ExitStack

from support import scripted_model

from harness.config import scripted_generation
from harness.plumbing.local_http import error_response, json_response

EXPERIENCE = {
    "situation": "The index migration timed out.",
    "action": "Raised the statement timeout.",
    "outcome": "The migration passed.",
    "lesson": "Give index migrations a longer timeout.",
}
BETTER_EXPERIENCE = {
    "situation": "The index migration blocked writes.",
    "action": "Built the index concurrently.",
    "outcome": "No write waited.",
    "lesson": "Build indexes on busy tables concurrently.",
}


def account(experience):
    return "\n".join(f"{label.title()}: {text}" for label, text in experience.items())


def eventually(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return result


class Model:
    """A stand-in: the scripted model, which also notes what it is asked and can be told to misbehave.

    `turns[word]` lists what to do for the next requests that hold the word: answer with an HTTP status, pass the
    scripted answer through a function, or (None) leave it alone.
    """

    def __init__(self):
        self.url = None
        self.turns = {}
        self._asked = []

    @property
    def settings(self):
        return {**scripted_generation(f"{self.url}/v1"), "OPENAI_API_KEY": "unused"}

    def asked(self, word=""):
        return [json.loads(text) for text in self._asked if word in text and text.startswith("{")]

    def __call__(self, request):
        self._asked.append(text := json.loads(request.body)["messages"][-1]["content"])
        turn = next((turns.pop(0) for word, turns in self.turns.items() if word in text and turns), None)
        if isinstance(turn, int):
            return error_response(turn, "fault", "The test asked for this.")
        response = scripted_model(request)
        if not turn:
            return response
        body = json.loads(response.body)
        message = body["choices"][0]["message"]
        message["content"] = json.dumps(turn(json.loads(message["content"])))
        return json_response(body)


class Deployment(ExitStack):
    def __init__(self, servers, database, settings=None):
        super().__init__()
        (self.servers, configured), self.database = servers, database
        self._settings = {**configured, **(settings or {})}
        self._folder = self.servers.supervisor.folder(database)
        self.restart()

    def restart(self, **settings):
        """Kills the server and its database, and starts both again on the same data."""
        self.close()
        self.server = self.enter_context(self.servers.on(self.database, self._settings | settings, self._folder))
        self.client = self.server.client


class Scope:
    def __init__(self, deployment, name):
        self.deployment = deployment
        self.id = deployment.client.create_scope(name)

    def post(self, path, **body):
        return self.deployment.client.call("POST", self._spelled(path), {"scope_id": self.id, **body})

    def status_of(self, path, **body):
        return self.deployment.client.send("POST", self._spelled(path), {"scope_id": self.id, **body}).status_code

    def _spelled(self, path):
        is_older = self.deployment.server.version.startswith("1.3.")
        return path.replace("/candidates/", "/artifact-candidates/") if is_older else path

    def get(self, path):
        return self.deployment.client.send("GET", f"/v1/scopes/{self.id}{path}").raise_for_status().json()

    def capture(self, name, text, **metadata):
        return self.post("/v1/sources/content", source_id=name, content=text, metadata=metadata)["source"]

    def remember(self, text):
        return self.post("/v1/memory/remember", kind="fact", text=text)["records"][0]["artifact"]

    def recall(self, query):
        return self.post("/v1/context/prepare", query=query)["content"] or ""

    def candidates(self, status="pending"):
        return self.post("/v1/candidates/list", status=status)["candidates"]

    def heads(self, family):
        return [(item["artifact_id"], item["revision"]) for item in self.get(f"/artifacts/{family}")["items"]]

    def propose(self, experience, source):
        return self.post("/v1/experience/propose", proposal=experience, source_refs=[source], artifact_refs=[])

    def approve(self, candidate):
        version = {"candidate_id": candidate["candidate_id"], "expected_version": candidate["version"]}
        return self.post("/v1/candidates/approve", **version)["result_artifact"]

    def statistics(self):
        return self.deployment.client.call(
            "POST", "/v1/stats", {"selection": {"mode": "exact", "scope_ids": [self.id]}}
        )

    def dream(self, operation, artifacts, sources=(), target=None):
        request = {
            "operation": operation,
            "artifacts": artifacts,
            "sources": [{"source_type": each["name"], "source_id": each["source_id"]} for each in sources],
            "target": target,
            "idempotency_key": secrets.token_hex(8),
        }
        path = f"/dream/{self.deployment.client.call('POST', f'/v1/scopes/{self.id}/dream', request)['run_id']}"
        eventually(lambda: self.get(path)["status"] in ("succeeded", "failed"))
        return self.get(path)
