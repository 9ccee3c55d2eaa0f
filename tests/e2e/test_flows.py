"""One test for each complete flow of PowerContext."""

import json
import os
import re
import subprocess

import httpx
from deployment import BETTER_EXPERIENCE, EXPERIENCE, Scope, eventually

from harness.config import NO_CALLS_HOME


def test_a_captured_source_becomes_memory_that_is_recalled_in_its_scope_alone(scope, deployment):
    scope.capture("decision", "The ledger service stores its data in PostgreSQL.")
    assert "PostgreSQL" not in scope.recall("ledger service data")

    assert scope.post("/v1/memory/flush")["current_cursor"] == 1

    memory = next(each for each in deployment.client.memory(scope.id) if "PostgreSQL" in each.text)
    lineage = scope.get(f"/artifacts/atomic-memory/{memory.artifact.artifact_id}")["sources"]
    assert lineage == [{"source_type": "content", "source_id": "decision"}]
    assert "PostgreSQL" in scope.recall("ledger service data")
    assert Scope(deployment, "neighbour").recall("ledger service data") == ""
    assert scope.post("/v1/memory/flush")["status"] == "idle"


def test_a_committed_handoff_is_continued_with_its_evidence(scope):
    notes = scope.capture("notes", "The parser is merged.\nNext: Write the migration.")
    citation = {"kind": "source", "source_ref": notes}
    draft = scope.post("/v1/handoff/prepare", objective="Ship the importer", evidence=[citation])
    prepared = scope.post("/v1/handoff/finalize", draft=draft)
    assert scope.post("/v1/handoff/continue", selection="latest")["status"] == "empty"

    committed = scope.post("/v1/handoff/commit", handoff=prepared)

    continued = scope.post("/v1/handoff/continue", selection="latest")
    assert (continued["selected_revision"], continued["trust"]) == (committed["reference"], "untrusted_history")
    assert continued["content"]["objective"] == "Ship the importer"
    assert "migration" in continued["content"]["next_action"]["text"]
    assert continued["content"]["next_action"]["citations"] == [citation]
    assert {check["status"] for check in continued["evidence_checks"]} == {"available"}


def test_only_an_approved_candidate_becomes_an_artifact(scope):
    source = scope.capture("task", "The index migration timed out, then passed.")
    kept, dropped = scope.propose(EXPERIENCE, source), scope.propose(BETTER_EXPERIENCE, source)
    assert scope.heads("experience") == []
    assert scope.status_of("/v1/candidates/approve", candidate_id=kept["candidate_id"], expected_version=2) == 409

    artifact = scope.approve(kept)
    scope.post("/v1/candidates/reject", candidate_id=dropped["candidate_id"], expected_version=1, reason="Unproven.")

    assert scope.status_of("/v1/candidates/approve", candidate_id=dropped["candidate_id"], expected_version=1) == 409
    assert scope.heads("experience") == [(artifact["artifact_id"], 1)]
    stored = scope.post("/v1/experience/get", artifact=artifact)
    assert (stored["content"]["lesson"], stored["source_refs"]) == (EXPERIENCE["lesson"], [source])
    recalled = scope.recall("index migration")
    assert EXPERIENCE["lesson"] in recalled
    assert BETTER_EXPERIENCE["lesson"] not in recalled


def test_nothing_is_read_or_written_without_the_token(scope, deployment):
    scope.remember("The vault opens at dawn.")
    with httpx.Client(base_url=deployment.client.url, trust_env=False, timeout=120) as stranger:
        assert stranger.get("/health/live").status_code == 200
        for headers in ({}, {"authorization": "Bearer wrong"}):
            for path, body in {
                "/v1/context/prepare": {"scope_id": scope.id, "query": "vault"},
                "/v1/memory/remember": {"scope_id": scope.id, "kind": "fact", "text": "The vault is open."},
                "/mcp/": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
            }.items():
                assert stranger.post(path, json=body, headers=headers).status_code == 401

    assert [each.text for each in deployment.client.memory(scope.id)] == ["The vault opens at dawn."]


def test_statistics_count_what_happened_in_the_scope(scope, deployment):
    source = scope.capture("decision", "Invoices are sent on Mondays.")
    assert scope.statistics()["inventory"]["sources"] == {"total": 1, "memory_processed": 0, "memory_pending": 1}

    scope.post("/v1/memory/flush")
    scope.propose(EXPERIENCE, source)
    scope.recall("invoices")

    eventually(lambda: scope.statistics()["usage"]["totals"]["generation"]["requests"], seconds=60)
    eventually(lambda: scope.statistics()["recall"]["totals"]["ready_preparations"] == 1, seconds=60)
    inventory = scope.statistics()["inventory"]
    assert inventory["sources"] == {"total": 1, "memory_processed": 1, "memory_pending": 0}
    assert inventory["memory"]["entries"]["active"] == len(list(deployment.client.memory(scope.id))) > 0
    assert (inventory["candidates"]["pending"], inventory["candidates"]["approved"]) == (1, 0)


def test_a_request_shows_in_the_metrics_and_the_log_but_its_content_does_not(scope, deployment):
    client, log = deployment.client, deployment.server.process.log

    def remembered():
        counter = r'transport_requests_total\{operation="remember_memory",outcome="success",transport="http"\} (\S+)'
        return sum(map(float, re.findall(counter, client.send("GET", "/metrics").text)))

    before = remembered()
    answer = client.send(
        "POST", "/v1/memory/remember", {"scope_id": scope.id, "kind": "fact", "text": "Call it quokka."}
    )

    eventually(lambda: remembered() == before + 1, seconds=60)
    eventually(lambda: answer.headers["x-powercontext-request-id"] in log.read_text(), seconds=60)
    assert client.call("GET", "/health/ready")["status"] == "ready"
    for private in ("quokka", client.token):
        assert private not in log.read_text() + client.send("GET", "/metrics").text


def test_the_cli_approves_a_candidate(scope, deployment, tmp_path):
    candidate = scope.propose(EXPERIENCE, scope.capture("task", "The index migration passed."))
    program = [deployment.servers.runtime.python, "-I", "-c", "from powercontext.cli.app import main; main()"]
    server = ["--server-url", deployment.client.url, "--timeout", "120", "--json"]
    command = ["candidate", "approve", "--scope-id", scope.id, "--expected-version", "1", candidate["candidate_id"]]
    env = {"PATH": os.defpath, "HOME": str(tmp_path), "POWERCONTEXT_CLIENT_API_TOKEN": deployment.client.token}

    finished = subprocess.run([*program, *server, *command], env=env | NO_CALLS_HOME, cwd=tmp_path, capture_output=True)

    assert finished.returncode == 0, finished.stderr
    assert scope.heads("experience") == [(json.loads(finished.stdout)["result_artifact"]["artifact_id"], 1)]


def test_mcp_tools_share_memory_with_http(scope, deployment):
    headers = {"accept": "application/json, text/event-stream"}

    def mcp(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = deployment.client.send("POST", "/mcp/", request, headers)
        headers.update({name: value for name, value in answer.headers.items() if name == "mcp-session-id"})
        return json.loads(answer.text.partition("data: ")[2])["result"]

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "suite", "version": "1"}}
    assert "tools" in mcp("initialize", **hello)["capabilities"]
    fact = {"scope_id": scope.id, "kind": "fact", "text": "Releases leave on Thursdays."}
    assert not mcp("tools/call", name="remember_memory", arguments=fact)["isError"]
    scope.remember("Releases need two reviewers.")

    found = mcp("tools/call", name="search_memory", arguments={"scope_id": scope.id, "query": "releases"})
    assert "two reviewers" in found["content"][0]["text"]
    assert "Thursdays" in scope.recall("releases")


def test_memory_review_and_unfinished_work_survive_a_restart(scope, deployment):
    scope.capture("done", "The archive lives in Lisbon.")
    scope.post("/v1/memory/flush")
    candidate = scope.propose(EXPERIENCE, scope.capture("waiting", "The archive is copied every night."))

    deployment.restart()

    assert "Lisbon" in scope.recall("archive")
    flushed = scope.post("/v1/memory/flush")
    assert (flushed["previous_cursor"], flushed["current_cursor"]) == (1, 2)
    assert "night" in scope.recall("archive")
    assert scope.approve(candidate)["revision"] == 1
