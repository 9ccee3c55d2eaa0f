"""Exploration through the patrol API, with real Bub and PowerContext. The agent's and judge's models are scripted."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from campaign_support import SEEDS, TOKEN, Campaigns, finishes, until
from support import Project, judge_response

from harness.campaign.store import lifecycle
from harness.plumbing.local_http import serving

OPENING = {"persona": "maintainer", "goal": "recall"}
WORKLOAD = "project-database-decision"


@pytest.fixture(scope="module")
def explored(tmp_path_factory, own_server):
    """Two API servers on one store."""
    campaigns = Campaigns(Project(tmp_path_factory.mktemp("explored"), own_server))
    with ExitStack() as stack:
        campaigns.api_clients = [stack.enter_context(campaigns.api()) for _ in range(2)]
        yield campaigns


@pytest.fixture
def api(explored):
    return explored.api_clients[0]


@pytest.fixture
def started(explored, server):
    """A running campaign that no scheduler serves, so that its turns stay queued."""
    names = []

    def start(name, **fields):
        explored.create(name, "--scripted-model", seeds=SEEDS, **fields)
        lifecycle.start(explored.store, name, server.client.url)
        names.append(name)
        return f"/v1/campaigns/{name}"

    yield start
    for name in names:
        lifecycle.cancel(explored.store, name)


def burst(explored, path, body):
    """Twenty requests at once, over both API servers."""
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda n: explored.api_clients[n % 2].post(path, json=body), range(20)))
    return Counter(each.json()["error"]["limit"] if each.is_error else "granted" for each in answers), answers


def test_sessions_are_thirty_minutes_apart_and_a_refusal_says_when_to_retry(explored, started):
    counts, answers = burst(explored, f"{started('apart')}/sessions", OPENING)
    assert counts == {"granted": 1, "interval": 19}
    refused = next(answer for answer in answers if answer.is_error)
    assert refused.status_code == 429
    assert 900 < int(refused.headers["retry-after"]) == refused.json()["error"]["retry_after"] <= 1800


def test_sessions_turns_and_derived_seeds_are_bounded(explored, api, started):
    campaign = started("bounded", guardrails={"interval": "0"})
    derived = {**OPENING, "variation": "In a hurry."}
    assert burst(explored, f"{campaign}/sessions", derived)[0] == {"granted": 2, "derived_seeds": 18}
    assert burst(explored, f"{campaign}/sessions", OPENING)[0] == {"granted": 6, "sessions": 14}
    assert burst(explored, f"{campaign}/sessions/1/turns?wait=0", {"message": "Hi."})[0] == {"granted": 12, "turns": 8}
    account = {"intent": "Nothing.", "outcome": "achieved"}
    assert burst(explored, f"{campaign}/sessions/1/close", account)[0] == {"turn_under_way": 20}
    assert burst(explored, f"{campaign}/sessions/2/close", account)[0] == {"granted": 1, "session_closed": 19}
    budget = api.get(campaign).json()["budget"]
    assert (budget["sessions_left"], budget["may_open"], budget["refusal"]["retry_after"]) == (0, False, None)
    assert [session["derived"] for session in explored.peek("bounded")["sessions"]] == [True] * 2 + [False] * 6


def test_an_accelerated_campaign_is_explored_only_by_hand(explored, api, started):
    campaign = started("fast", time_scale=2)
    assert burst(explored, f"{campaign}/sessions", OPENING)[0] == {"time_scale": 20}
    assert api.post(f"{campaign}/sessions", json={**OPENING, "manual": True}).status_code == 422
    explored.run("explore", "fast", "maintainer", "recall").expect(0)
    assert api.post(f"{campaign}/sessions/1/turns?wait=0", json={"message": "Hi."}).status_code == 202


def test_bad_requests_change_nothing(explored, api, started):
    campaign = started("strict")
    for headers in ({}, {"authorization": "Bearer wrong"}):
        assert httpx.get(api.base_url.join("/v1/patrol"), headers=headers, trust_env=False).status_code == 401
    assert "Did you mean 'recall'?" in api.post(f"{campaign}/sessions", json={**OPENING, "goal": "recal"}).text
    assert api.post("/v1/campaigns/none/sessions", json=OPENING).status_code == 404
    api.post(f"{campaign}/sessions", json=OPENING).raise_for_status()
    for message in (" ", "x" * 8001, " ,ls", "a\0b", "\ud800"):
        body, kind = json.dumps({"message": message}), {"content-type": "application/json"}
        assert api.post(f"{campaign}/sessions/1/turns?wait=0", content=body, headers=kind).status_code == 422
    assert api.get(f"{campaign}/sessions/1").json()["turns"] == []
    assert "POWERCONTEXT_E2E_PATROL_TOKEN" in explored.run("serve", "--port", 0).expect(2).text


def test_a_planned_and_explored_campaign_reports_findings_apart_from_its_pass_rate(explored, api):
    judged = []

    def scripted_judge(request):
        chat = json.loads(request.body)
        judged.append(json.dumps(chat["messages"]))
        return judge_response(chat, False, "Scripted verdict.")

    explored.create("talk", "--scripted-model", seeds=SEEDS, planner="openclaw", guardrails={"interval": "0"})
    campaign = "/v1/campaigns/talk"
    (briefing,) = api.get("/v1/patrol").json()["campaigns"]
    assert WORKLOAD in [workload["id"] for workload in briefing["workloads"]]
    assert api.put(f"{campaign}/plan", json={"plan": [{"workload": "none"}]}).status_code == 422
    assert [api.put(f"{campaign}/plan", json={"plan": [{"workload": WORKLOAD}]}).status_code for _ in "ab"] == [
        200,
        409,
    ]

    def say(session, message):
        return api.post(f"{campaign}/sessions/{session}/turns?wait=600", json={"message": message}).json()["reply"]

    with serving(scripted_judge) as url:
        judge = {
            "POWERCONTEXT_E2E_JUDGE_MODEL": "openai-chat:scripted",
            "OPENAI_BASE_URL": url,
            "OPENAI_API_KEY": "unused",
        }
        with explored.started("run", "--until-done", env=judge) as scheduler:
            assert until(lambda: api.get(campaign).json()["new_results"]["counts"]) == {"accepted": 1}
            for _ in range(2):
                api.post(f"{campaign}/sessions", json=OPENING).raise_for_status()
            assert api.get(campaign).json()["new_results"]["runs"] == []
            question = "Where does the invoice service keep its queue?"
            assert say(1, "Remember this: the invoice service keeps its queue in Redis.") == "Stored."
            assert "Redis" in say(1, question)
            assert "Redis" not in say(2, question)  # another session has another Scope
            account = {
                "intent": f"Use {TOKEN}.",
                "outcome": "partly_achieved",
                "problems": ["<i>Curt</i>"],
                "suggestions": ["Say more."],
            }
            api.post(f"{campaign}/sessions/1/close", json=account).raise_for_status()
            with explored.store.transaction() as connection:
                connection.exec_driver_sql("update campaigns set started_at = started_at - 86400 where id = 'talk'")
            finishes(scheduler)

    status, report = explored.status("talk"), explored.report("talk")
    assert (status["status"], [session["status"] for session in status["sessions"]]) == (
        "completed",
        ["closed", "expired"],
    )
    assert "Passed: 1 of 1" in report
    assert "Problem: &lt;i&gt;Curt" in report.partition("## Exploration findings")[2]
    assert "Problem: <i>Curt</i>" in status["analysis"]["findings"][0]
    assert len(judged) == sum(bool(session["review"]) for session in status["sessions"]) == 1
    assert "Curt" not in judged[0]
    assert "The judge failed it: Scripted verdict." in report
    assert TOKEN.encode() not in explored.store.file.read_bytes()
