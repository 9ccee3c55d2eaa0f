"""Sessions without an agent or with several turns, a workload's own server, restarts and upgrades."""

import json

import pytest
from campaign_support import Campaigns
from support import Project, replace_in

PORTO, WHERE = "The head office is in Porto.", "Where is the head office?"
AWKWARD = 'It\'s "big",\nand x=$HOME `ls` \\ 猫.'
STORED = {"before": [{"remember": PORTO}]}
RECALLED = {"query": WHERE, "expected_context": ["Porto"]}
RESTARTED = {"before": [{"restart": "kill"}], **RECALLED}
START_UP_BUGS = """
        data = b"".join(path.read_bytes() for path in Path().glob("powercontext.db*") if path.is_file())
        if b"cannot start" in data:
            raise RuntimeError("the journal is unreadable")
        if b"starts empty" in data:
            for path in Path().glob("powercontext.db*"):
                path.unlink()
"""


def add_workloads(project):
    project.scenario(
        "restarts",
        {"before": [{"remember": "My car is red."}, {"restart": "kill"}, {"capture": PORTO}, {"restart": "clean"}]},
        {"query": "automobile", "expected_context": ["red"], "expected_memory": ["Porto"]},
        server={"embeddings": "scripted"},
    )
    backlog = {"before": [{"remember": "Desk {n} is free.", "repeat": 2}, {"capture": PORTO}], **RECALLED}
    project.scenario("usual-window", backlog)
    project.scenario("narrow-window", backlog, server={"settings": {"RUNTIME_SOURCE_WINDOW_LIMIT": 1}})
    project.scenario("refused-setting", STORED, server={"settings": {"RUNTIME_NO_SUCH_THING": 2}})
    turns = [
        {"input": f"Remember: {PORTO}", "expected_output": ["Stored"], "expected_memory": ["Porto"]},
        {"input": WHERE, "expected_output": ["Porto"], "forbidden_output": ["Stored"]},
        {
            "before": [{"revise": {"old": "Porto", "new": "Ghent"}}, {"restart": "kill"}],
            "ask": WHERE,
            "expected_output": ["Ghent"],
            "forbidden_output": ["Porto"],
        },
        {"input": ",touch note; echo $POWERCONTEXT_BUB_MAX_BYTES$HARNESS_NEXT_TURN_URL"},
    ]
    project.scenario(
        "turns",
        {"before": [{"remember": "The printer is upstairs."}], "turns": turns},
        {"query": "printer", "expected_context": ["upstairs"]},
        {"turns": [{"tell": AWKWARD}, {"input": ",ls", "expected_memory": [AWKWARD]}]},
        plugin={"settings": {"MAX_BYTES": 4000}},
    )
    project.scenario("failing-turn", {"turns": [{"tell": PORTO}, {"input": ",exit 3"}, {"ask": WHERE}]}, RECALLED)


def test_memory_and_vectors_outlast_restarts_with_no_agent(shared_run):
    replay = shared_run.replay("restarts")
    assert shared_run.verdict("restarts") == "accepted"
    assert [(each["kind"], each["before"], each["after"]) for each in replay["restarts"]] == [
        ("kill", [], []),
        ("clean", [], []),
    ]
    assert (replay["environment"]["sandbox"], replay["harbor"]["job_id"]) == (None, None)
    (log,) = shared_run.target("restarts").glob("harbor-jobs/*/server.log")
    assert log.read_text().count("PowerContext Server is starting") == 3


def test_a_setting_reaches_its_own_server_alone(shared_run):
    def flushes(name):
        return [each["position"] for each in shared_run.replay(name)["gateway"] if each["operation"] == "flush"]

    assert (flushes("narrow-window"), flushes("usual-window")) == ([1, 2, 3], [3])


def test_a_refused_setting_is_the_workloads_error(shared_run):
    evaluation = shared_run.evaluation("refused-setting")
    assert evaluation["verdict"] == "error"
    assert "this workload's `server.settings` (RUNTIME_NO_SUCH_THING=2)" in evaluation["headline"]


def test_turns_share_one_agent_session_and_each_has_its_own_evidence(shared_run):
    assert shared_run.verdict("turns") == "accepted", shared_run.evaluation("turns")["headline"]
    steps = {step["id"]: step for step in shared_run.replay("turns")["steps"]}
    assert list(steps) == ["s1", "s1.1", "s1.2", "s1.3", "s1.4", "s2", "s3.1", "s3.2"]
    assert steps["s1.4"]["output"].strip() == "4000"
    assert "note" not in steps["s3.2"]["output"]
    (events,) = shared_run.target("turns").glob("harbor-jobs/*/*/steps/s1.1/agent/acp-events.jsonl")
    payloads = [json.loads(line)["payload"] for line in events.read_text().splitlines()]
    assert len({each["session_id"] for each in payloads if "session_id" in each}) == 1


def test_a_failure_is_put_down_to_its_own_turn(shared_run):
    evaluation = shared_run.evaluation("failing-turn")
    assert evaluation["verdict"] == "error"
    assert evaluation["headline"].startswith("Step 's1.2' failed")
    assert evaluation["steps"][0]["status"] == "completed"


@pytest.mark.long
def test_a_run_with_no_agent_loads_no_harbor_and_takes_embeddings_from_the_option(project):
    project.scenario(
        "a", {"before": [{"remember": "My car is red."}]}, {"query": "automobile", "expected_context": ["red"]}
    )
    finished = project.acceptance("--embeddings", "scripted", env={"PYTHONPROFILEIMPORTTIME": "1"}).expect(0)
    assert " harness.execution.collector" in finished.text
    assert " harbor" not in finished.text
    assert project.status("--embeddings", "scripted") == {"sqlite/a": "nothing"}
    assert project.status() == {"sqlite/a": "execute"}


@pytest.fixture(scope="module")
def on_a_faulty_build(tmp_path_factory, new_checkout):
    project, checkout = Project(tmp_path_factory.mktemp("restarts")), new_checkout()
    starting = '        _log_lifecycle("server.starting", "PowerContext Server is starting")\n'
    replace_in(checkout / "src/powercontext/server/factory.py", starting, starting + START_UP_BUGS)
    project.scenario("cannot-start", {"before": [{"remember": f"{PORTO} It cannot start."}]}, RESTARTED)
    project.scenario("starts-empty", {"before": [{"remember": f"{PORTO} It starts empty."}]}, RESTARTED)
    project.scenario(
        "upgrade",
        {"input": f"Remember: {PORTO}"},
        {
            "before": [
                {"capture": "Lunch is on Monday."},
                {"remember": "Gone."},
                {"forget": "Gone"},
                {"restart": "upgrade"},
            ]
        },
        {"ask": WHERE, "expected_output": ["Porto"], "expected_memory": ["Monday"], "forbidden_memory": ["Gone"]},
        server={"starts_on": "1.3.0"},
        execution={"model": "scripted"},
    )
    project.acceptance("--powercontext", checkout)
    return project


@pytest.mark.long
def test_a_server_that_does_not_come_back_is_rejected(on_a_faulty_build):
    evaluation = on_a_faulty_build.evaluation("cannot-start")
    assert evaluation["verdict"] == "rejected"
    assert "did not come back on its own data" in evaluation["headline"]
    assert "the journal is unreadable" in evaluation["headline"]


@pytest.mark.long
def test_a_server_that_comes_back_empty_is_rejected(on_a_faulty_build):
    assert on_a_faulty_build.verdict("starts-empty") == "rejected"


@pytest.mark.long
def test_an_upgrade_migrates_and_names_both_builds(on_a_faulty_build):
    assert on_a_faulty_build.verdict("upgrade") == "accepted", on_a_faulty_build.evaluation("upgrade")["headline"]
    assert "| Upgraded from | 1.3.0 |" in on_a_faulty_build.report("upgrade")
    assert on_a_faulty_build.replay("upgrade")["environment"]["build"].startswith("checkout")


def test_what_cannot_have_its_own_server_is_skipped(project, executor):
    project.scenario("restarts", STORED, RESTARTED)
    project.scenario("upgrade", STORED, {"before": [{"restart": "upgrade"}]}, server={"starts_on": "1.4.1"})
    assert "is no later" in project.acceptance("--id", "upgrade").expect(2).text
    project.scenario("plain", STORED, RECALLED)
    client = executor.server("sqlite").client
    yours = {"POWERCONTEXT_CLIENT_SERVER_URL": client.url, "POWERCONTEXT_CLIENT_API_TOKEN": client.token}
    finished = project.acceptance(env=yours).expect(0)
    assert "1 accepted, 2 skipped" in finished.text
    assert "POWERCONTEXT_CLIENT_SERVER_URL names yours" in finished.text


@pytest.mark.long
def test_a_campaign_skips_what_needs_its_own_server(project):
    project.scenario("restarts", STORED, RESTARTED)
    project.scenario("plain", STORED, RECALLED)
    campaigns, plan = Campaigns(project), [{"workload": name, "at": "0s"} for name in ("restarts", "plain")]
    assert "a campaign shares one" in campaigns.try_to_create("none", plan=plan[:1]).expect(2).text
    campaigns.create("both", plan=plan, time_scale=86400)
    assert "1 accepted, 1 skipped" in campaigns.run("run", "--until-done").expect(0).text
    assert "began to fail" not in campaigns.report("both")
