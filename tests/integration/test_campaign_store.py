"""The store's guarantees, on SQLite and seekdb, and the plans that get into it. Results here are synthetic."""

import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from campaign_support import SEEDS, Campaigns, seekdb_store, until
from sqlalchemy import select, update

from harness.campaign.exploration import sessions as exploration
from harness.campaign.exploration.sessions import Opening, Refusal, Speech
from harness.campaign.plan import checked_plan
from harness.campaign.scheduling.exit_code import judge_campaign
from harness.campaign.scheduling.heartbeat import Heartbeat
from harness.campaign.store import lifecycle, tables
from harness.campaign.store.campaign import Setup, read_campaign
from harness.campaign.store.claims import claim, finish_run
from harness.campaign.store.database import LOCK_TABLE, VERSION_TABLE, open_store, store_url
from harness.campaign.store.records import status_of
from harness.catalog.documents.yaml_text import Document
from harness.catalog.loading import load_catalog
from harness.config import Config, default_catalog
from harness.errors import InputError
from harness.hosts.dialects import DIALECTS

WORKLOAD = "project-database-decision"
OPENING = Opening(persona="maintainer", goal="recall")


@pytest.fixture(scope="module", params=["sqlite", "seekdb"])
def url(request, tmp_path_factory):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db"
    else:
        with seekdb_store(request.getfixturevalue("executor")) as address:
            yield address


@pytest.fixture(scope="module")
def store(url):
    return open_store(store_url(url), create=True)


@pytest.fixture
def running(store, tmp_path):
    workloads = {workload.id: workload for workload in load_catalog(default_catalog(), DIALECTS)}
    folders = {"manifest": default_catalog(), "output": tmp_path, "data": tmp_path}
    setup = Setup(**folders, database="sqlite", powercontext=None, scripted_agent=True, sandbox="auto")

    def start(**fields):
        written = {"schema": "powercontext.campaign/v1", "id": secrets.token_hex(4), "window": "24h", **fields}
        plan = checked_plan(Document(Path("plan"), written))
        lifecycle.create(store, plan, setup, "http://127.0.0.1", workloads)
        assert lifecycle.start(store, plan.id, "http://127.0.0.1")
        return read_campaign(store, plan.id)

    return start


def at_once(*calls):
    gate = threading.Barrier(len(calls))

    def call(function):
        gate.wait()
        try:
            return function()
        except InputError as refusal:
            return refusal

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(call, calls))


def now(store, campaign):
    return status_of(store, read_campaign(store, campaign.id))


def key(campaign, occurrence=0):
    return {"campaign_id": campaign.id, "entry": 0, "occurrence": occurrence}


def past_its_window(store, campaign):
    store.change(update(tables.campaigns).filter_by(id=campaign.id).values(started_at=time.time() - 90_000))
    return read_campaign(store, campaign.id)


@pytest.mark.filterwarnings("ignore:Unknown schema content")
def test_commands_that_meet_an_empty_store_at_once_migrate_it_to_the_tables_in_the_code(project, url):
    campaigns = Campaigns(project, url)
    creations = (lambda n=n: campaigns.try_to_create(f"c{n}", plan=[{"workload": WORKLOAD}]) for n in range(3))
    for finished in at_once(*creations):
        finished.expect(0)
    with campaigns.store.transaction() as connection:
        options = {"version_table": VERSION_TABLE, "include_name": lambda name, *_: name != LOCK_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        differences = compare_metadata(context, tables.metadata)
        if not campaigns.store.file:  # SQLAlchemy cannot read OceanBase's keys back, so ask for this one
            assert [kind for kind, _ in differences] == ["add_constraint"]
            assert differences.pop()[1].name in str(connection.exec_driver_sql("show index from campaign_runs").all())
        assert differences == []
        connection.exec_driver_sql(f"delete from {VERSION_TABLE}")  # as a kill in mid-migration would leave it
    assert "already has" in campaigns.try_to_create("c0", plan=[{"workload": WORKLOAD}]).expect(2).text


def test_one_of_many_claims_wins_and_only_the_winner_can_finish(store, running):
    campaign = running(plan=[{"workload": WORKLOAD}])
    won = at_once(*(lambda n=n: claim(store, tables.runs, key(campaign), f"s{n}") for n in range(12)))
    assert sorted(won) == [False] * 11 + [True]
    assert [finish_run(store, key(campaign), f"s{n}", verdict="accepted", headline="猫 🐈") for n in range(12)] == won
    assert now(store, campaign)["runs"][0]["headline"] == "猫 🐈"


def test_after_a_cancel_nothing_is_claimed_and_a_started_run_may_finish(store, running):
    campaign = running(plan=[{"workload": WORKLOAD, "count": 2}], seeds=SEEDS)
    exploration.open_session(store, campaign, OPENING, manual=False)
    assert claim(store, tables.runs, key(campaign), "s")
    lifecycle.cancel(store, campaign.id)
    assert not claim(store, tables.runs, key(campaign, 1), "s")
    assert finish_run(store, key(campaign), "s", verdict="accepted")
    assert not lifecycle.complete(store, past_its_window(store, campaign))
    status = now(store, campaign)
    assert (status["status"], status["sessions"][0]["status"]) == ("cancelled", "cancelled")
    assert [run["status"] for run in status["runs"]] == ["completed", "cancelled"]


def test_a_cancel_that_reports_success_is_never_overwritten(store, running):
    for _ in range(10):
        campaign = past_its_window(store, running(seeds=SEEDS))
        refused, completed = at_once(
            lambda c=campaign: lifecycle.cancel(store, c.id), lambda c=campaign: lifecycle.complete(store, c)
        )
        assert now(store, campaign)["status"] == ("completed" if refused else "cancelled")
        assert completed == bool(refused)
        assert len(store.rows(select(tables.analyses).filter_by(campaign_id=campaign.id))) == 1


def test_an_ending_that_fails_halfway_leaves_the_campaign_and_its_session_running(store, running, monkeypatch):
    campaign = running(seeds=SEEDS)
    exploration.open_session(store, campaign, OPENING, manual=False)
    campaign = past_its_window(store, campaign)
    with monkeypatch.context() as broken, suppress(TypeError):
        broken.setattr(lifecycle, "_queue_analysis", None)
        lifecycle.complete(store, campaign)
    assert (now(store, campaign)["status"], now(store, campaign)["sessions"][0]["status"]) == ("running", "running")
    assert lifecycle.complete(store, campaign)
    status = now(store, campaign)
    assert (status["sessions"][0]["status"], status["analysis"]["status"]) == ("expired", "queued")


def test_a_scheduler_on_another_machine_lives_as_long_as_its_heartbeat(store, running, tmp_path, monkeypatch):
    campaign = running(plan=[{"workload": WORKLOAD}])
    monkeypatch.setenv("POWERCONTEXT_E2E_CACHE", str(tmp_path / "there"))
    with Heartbeat(store, Config.from_environment(), lease=0) as there:
        monkeypatch.setenv("POWERCONTEXT_E2E_CACHE", str(tmp_path / "here"))
        with Heartbeat(store, Config.from_environment(), lease=0.2) as here:
            assert claim(store, tables.runs, key(campaign), there.id)
            for _ in range(4):
                there.beat()
                assert here.recover() == 0
                time.sleep(0.15)
            assert until(here.recover) == 1
        assert not finish_run(store, key(campaign), there.id, verdict="accepted")
    assert now(store, campaign)["runs"][0]["interrupted"]


def test_guardrails_hold_under_concurrency(store, running):
    def opened(campaign, opening):
        return at_once(*[lambda: exploration.open_session(store, campaign, opening, manual=False)] * 16)

    def outcomes(answers):
        limits = {answer.limit for answer in answers if isinstance(answer, Refusal)}
        return sorted(answer for answer in answers if isinstance(answer, int)), limits

    assert outcomes(opened(running(seeds=SEEDS), OPENING)) == ([1], {"interval"})
    campaign = running(seeds=SEEDS, guardrails={"interval": "0"})
    derived = OPENING.model_copy(update={"variation": "In a hurry."})
    assert outcomes(opened(campaign, derived)) == ([1, 2], {"derived_seeds"})
    assert outcomes(opened(campaign, OPENING)) == ([3, 4, 5, 6, 7, 8], {"sessions"})
    turns = at_once(*[lambda: exploration.add_turn(store, campaign, 1, Speech(message="Hello."))] * 16)
    assert outcomes(turns) == (list(range(1, 13)), {"turns"})


def test_an_interrupted_analysis_fails_without_touching_the_campaign_and_can_be_queued_again(project, monkeypatch):
    campaigns = Campaigns(project)
    for name in ("halfway", "queued"):
        campaigns.create(name, plan=[{"workload": WORKLOAD}])
        lifecycle.cancel(campaigns.store, name)
    (locks := project.folder / "cache/schedulers").mkdir(parents=True)
    (locks / "dead").touch()
    job = update(tables.analyses).filter_by(campaign_id="halfway")
    campaigns.store.change(job.values(status="generating", owner="dead"))
    campaigns.run("run", "--until-done", env={"POWERCONTEXT_E2E_CACHE": str(locks.parent)}).expect(0)
    endings = [(each["status"], each["analysis"]["status"]) for each in map(campaigns.peek, ("halfway", "queued"))]
    assert endings == [("cancelled", "failed"), ("cancelled", "completed")]
    campaigns.run("analyse", "halfway").expect(0)
    assert campaigns.peek("halfway")["analysis"]["status"] == "queued"


def test_compare_finds_a_regression_among_thousands_of_runs_and_only_between_like_versions(project):
    campaigns = Campaigns(project)
    for name, expected, passes in (("old", "Redis", 10_000), ("new", "Redis", 9000), ("edited", "queue", 0)):
        campaigns.workload("queue", expected)
        campaigns.create(name, plan=[{"workload": "queue", "every": "8s", "count": 10_000}])
        mine = update(tables.runs).filter_by(campaign_id=name)
        campaigns.store.change(mine.values(status="completed", verdict="rejected"))
        campaigns.store.change(mine.where(tables.runs.c.occurrence < passes).values(verdict="accepted"))
    assert "worse" in campaigns.run("compare", "old", "new").expect(1).text
    assert "other expectations" in campaigns.run("compare", "old", "edited").expect(2).text
    campaigns.run("report", "new").expect(0)
    assert "began to fail at 20h" in campaigns.report("new")
    assert len(campaigns.report("new").splitlines()) < 100


def ended(campaigns, name, *outcomes):
    campaign = campaigns.create(name, plan=[{"workload": WORKLOAD, "count": len(outcomes)}])
    for number, outcome in enumerate(outcomes):
        values = {"status": "missed"} if outcome == "missed" else {"status": "completed", "verdict": outcome}
        campaigns.store.change(update(tables.runs).filter_by(campaign_id=name, occurrence=number).values(**values))
    return campaign


def test_a_gate_fails_when_its_campaign_does(project):
    campaigns = Campaigns(project)
    for name, code, outcomes in (
        ("good", 0, ["accepted", "missed"]),
        ("absent", 3, ["missed", "missed"]),
        ("broken", 3, ["accepted", "error"]),
        ("forgetful", 1, ["accepted", "rejected"]),
    ):
        campaign = ended(campaigns, name, *outcomes)
        assert judge_campaign(campaigns.store, campaign)[0] == code
        if name != "forgetful":
            campaigns.store.change(update(tables.campaigns).filter_by(id=name).values(status="completed", ended_at=1))
    lifecycle.cancel(campaigns.store, "forgetful")
    for _ in ("analyses it", "has nothing left to do"):
        assert "forgetful: 1 accepted, 1 rejected." in campaigns.run("run", "--until-done").expect(1).text
    assert "worse" in campaigns.run("compare", "good", "forgetful").expect(1).text
    campaigns.run("compare", "good", "broken").expect(3)
    campaigns.run("compare", "forgetful", "good").expect(0)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"window": 24}, "bad.yaml:3: window: must be a duration with a unit"),
        ({"plan": [{"workload": "project-database-decison"}]}, f"Did you mean '{WORKLOAD}'?"),
        ({"plan": [{"workload": WORKLOAD, "every": "2h", "count": 14}]}, "bad.yaml:5: plan[0]: its last run"),
        ({"plan": [{"workload": WORKLOAD, "every": "0.001s"}]}, "past the limit of 100,000"),
        ({"seeds": SEEDS}, "exploring needs the agent's model"),
        ({}, "nothing would happen"),
    ],
)
def test_a_bad_plan_is_refused_and_leaves_nothing(project, fields, message):
    assert message in Campaigns(project).try_to_create("bad", **fields).expect(2).text
    assert not project.output.exists()


def test_a_stores_password_is_never_printed(project):
    url = f"mysql+pymysql://me:hunter2-hunter2@localhost/db?unix_socket={project.folder}/none.sock"
    assert "hunter2" not in Campaigns(project, url).run("status", "any").expect(3).text
