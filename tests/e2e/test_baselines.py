"""The baselines that an experiment is measured against: `refine_experience`, `derive_skill` and incubation."""

import httpx
import pytest
from deployment import BETTER_EXPERIENCE, EXPERIENCE, Scope, account


@pytest.fixture
def scope(pinned, request):
    return Scope(pinned, request.node.name)


@pytest.fixture
def experience(scope):
    return scope.approve(scope.propose(EXPERIENCE, scope.capture("first-task", "It timed out, then passed.")))


def accounting(run):
    return run["attempt_count"], run["usage"]["model_calls"]


def test_refine_proposes_one_candidate_that_only_review_makes_a_revision(scope, experience, model):
    source = scope.capture(scope.id, account(BETTER_EXPERIENCE))
    cursor = scope.statistics()["inventory"]["sources"]

    run = scope.dream("refine_experience", [experience], [source], target=experience)

    assert (run["status"], run["outcome"], accounting(run)) == ("succeeded", "proposed", (1, 1))
    assert len(model.asked(scope.id)) == 1
    assert run["usage"]["input_tokens"] > 0
    roles = [(node["role"], (node["source"] or {}).get("source_id")) for node in run["input_manifest"]["nodes"]]
    assert set(roles) == {("target", None), ("root", "first-task"), ("root", scope.id)}
    [candidate] = scope.candidates()
    assert (candidate["candidate_id"], candidate["family"]) == (run["candidate"]["candidate_id"], "experience")
    assert (candidate["audit"]["operation"], candidate["target"]) == ("refine_experience", experience)
    assert (candidate["source_refs"], candidate["artifact_refs"]) == ([source], [experience])
    assert scope.statistics()["inventory"]["sources"] == cursor

    approval = {"scope_id": scope.id, "candidate_id": candidate["candidate_id"], "expected_version": 1}
    url = f"{scope.deployment.client.url}/v1/candidates/approve"
    assert httpx.post(url, json=approval, trust_env=False, timeout=120).status_code == 401
    assert scope.heads("experience") == [(experience["artifact_id"], 1)]
    revised = scope.post("/v1/experience/get", artifact=scope.approve(candidate))
    assert revised["artifact"] == {**experience, "revision": 2}
    assert revised["content"]["lesson"] == BETTER_EXPERIENCE["lesson"]
    assert (revised["source_refs"], revised["artifact_refs"]) == ([source], [experience])


@pytest.mark.parametrize(
    ("text", "turn", "ending"),
    [
        ("We like tidy migrations.", None, ("succeeded", "no_change", None)),
        ("Action: Built the index concurrently.", None, ("succeeded", "needs_evidence", None)),
        (
            account(BETTER_EXPERIENCE),
            lambda plan: {**plan, "evidence_ids": ["e_invented"]},
            ("failed", None, "invalid_generation_output"),
        ),
    ],
    ids=["no_change", "needs_evidence", "invented_citation"],
)
def test_refine_makes_no_candidate_without_grounds(scope, experience, model, text, turn, ending):
    model.turns[scope.id] = [turn]

    run = scope.dream("refine_experience", [experience], [scope.capture(scope.id, text)], target=experience)

    assert (run["status"], run["outcome"], run["error"]) == ending
    assert (accounting(run), run["candidate"], scope.candidates()) == ((1, 1), None, [])
    assert scope.heads("experience") == [(experience["artifact_id"], 1)]


def test_derive_skill_counts_its_retry_and_proposes_one_skill_for_review(scope, model):
    source = scope.capture(scope.id, "It timed out, then passed.")
    experience = scope.approve(scope.propose(EXPERIENCE, source))
    cursor = scope.statistics()["inventory"]["sources"]
    model.turns[scope.id] = [503]

    run = scope.dream("derive_skill", [experience])

    assert (run["outcome"], accounting(run), run["usage"]["input_tokens"]) == ("proposed", (2, 2), None)
    first, second = model.asked(scope.id)
    assert first == second
    [candidate] = scope.candidates()
    assert (candidate["family"], candidate["audit"]["operation"], candidate["target"]) == (
        "skill",
        "derive_skill",
        None,
    )
    assert (candidate["source_refs"], candidate["artifact_refs"]) == ([source], [experience])
    assert scope.statistics()["inventory"]["sources"] == cursor
    assert scope.heads("skill") == []
    skill = scope.post("/v1/skill/get", artifact=scope.approve(candidate))
    assert skill["content"]["instructions"].startswith(EXPERIENCE["action"])
    assert skill["artifact_refs"] == [experience]
