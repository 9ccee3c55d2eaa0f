"""Campaigns through the real commands, against real PowerContext. The only stand-in is the fault proxy."""

import json
import random
import sqlite3
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from campaign_support import Campaigns, finishes, new_scope_of, seekdb_store, until
from support import BIN, ROOT, Project, fault_proxy, replace_in

from harness.plumbing.local_http import error_response

FAST = 86400  # the window passes in a second


@pytest.mark.long
def test_the_example_keeps_its_private_data_across_a_killed_scheduler_and_ends_with_a_report(project):
    campaigns, name = Campaigns(project), "day-in-a-minute"
    plan = project.folder / "plan.yaml"
    plan.write_bytes((ROOT / "examples/campaign/day-in-a-minute.yaml").read_bytes())
    replace_in(plan, "time_scale: 1440", "time_scale: 14400")
    project.run("campaign", "create", plan).expect(0)
    with campaigns.started("run") as first:
        until(lambda: {"completed", "failed"} & set(campaigns.statuses(name)))
        campaigns.pause(first)
        with campaigns.started("run", "--until-done") as second:
            until(lambda: any("Standing by" in line for line in second.lines))
            first.kill()
            second.wait(600)
            finishes(second, 3 * ("failed" in campaigns.statuses(name)))

    status = campaigns.status(name)
    accepted = [run for run in status["runs"] if run["verdict"] == "accepted"]
    assert (status["status"], status["analysis"]["status"]) == ("completed", "completed")
    assert len(status["runs"]) == 18
    assert len(accepted) >= 16
    assert all(run["interrupted"] for run in status["runs"] if run not in accepted)
    folder = campaigns.folder(name)
    scopes = {json.loads((folder / run["folder"] / "replay.json").read_bytes())["scope_id"] for run in accepted}
    (database,) = folder.glob("data-*/sqlite/powercontext.db")
    with closing(sqlite3.connect(database)) as connection:
        kept = "".join(connection.iterdump())
    assert len(scopes) == len(accepted)
    assert all(scope in kept for scope in scopes)
    assert f"Passed: {len(accepted)} of 18" in campaigns.report(name)
    assert (folder / "report.html").read_text().count("<svg") == 3
    assert all(ElementTree.parse(folder / f"{plot}.svg") for plot in ("trend", "latency", "capabilities"))

    project.run("-f", ROOT / "dodo.py", "-d", project.folder, "clean", program=[BIN / "doit"]).expect(0)
    assert campaigns.status(name) == status


@pytest.mark.long
@pytest.mark.parametrize(("kind", "seed"), [("sqlite", 1), ("seekdb", 2)])
def test_racing_schedulers_killed_at_random_never_double_a_run(project, executor, server, kind, seed):
    executions, chance = set(), random.Random(seed)

    def count(request, forward):
        if scope := new_scope_of(request):
            executions.add(scope)
        return forward(request)

    with ExitStack() as stack:
        project.env = stack.enter_context(fault_proxy(server, count))
        campaigns = Campaigns(project, stack.enter_context(seekdb_store(executor)) if kind == "seekdb" else None)
        names = [f"w{number}" for number in range(14)]
        for name in names:
            campaigns.workload(name)
        campaigns.create("race", time_scale=FAST, plan=[{"workload": name} for name in names])

        def start():
            return stack.enter_context(campaigns.started("run", "--until-done", "-n", 1))

        racers, kills = [start(), start()], 2
        for _ in range(kills):
            reached = len(executions) + chance.randint(1, 3)
            until(lambda reached=reached: len(executions) >= reached or "pending" not in campaigns.statuses("race"))
            time.sleep(chance.uniform(0, 0.5))
            racers.pop(chance.randrange(2)).kill()
            racers.append(start())
        for racer in racers:
            racer.wait(600)
            finishes(racer, 3 * ("failed" in campaigns.statuses("race")))
        status = campaigns.status("race")

    assert status["status"] == "completed"
    assert [(run["entry"], run["occurrence"]) for run in status["runs"]] == [(n, 0) for n in range(len(names))]
    failed = [run for run in status["runs"] if run["verdict"] != "accepted"]
    assert all(run["interrupted"] and run["status"] == "failed" for run in failed)
    assert len(failed) <= kills  # each scheduler had one run at a time, so no live run was failed
    times = Counter(name for name, _ in executions)
    assert all(times[run["workload"]] == 1 or (run in failed and not times[run["workload"]]) for run in status["runs"])


def test_a_paused_scheduler_keeps_its_run_and_a_killed_ones_is_never_sent_again(project, server):
    executions, release = [], threading.Event()

    def hold(request, forward):
        if scope := new_scope_of(request):
            executions.append(scope[0])
            if scope[0] == "held":
                release.wait(600)
        return forward(request)

    with fault_proxy(server, hold) as project.env, ExitStack() as stack:
        stack.callback(release.set)
        campaigns = Campaigns(project)
        for name in ("held", "next"):
            campaigns.workload(name)
        campaigns.create("pause", time_scale=FAST, plan=[{"workload": "held"}, {"workload": "next", "at": "1h"}])
        first = stack.enter_context(campaigns.started("run", "-n", 1))
        until(lambda: executions)
        campaigns.pause(first)
        second = stack.enter_context(campaigns.started("run", "--until-done"))
        until(lambda: campaigns.statuses("pause")[1] in ("completed", "failed"))
        assert campaigns.statuses("pause") == ["running", "completed"]
        first.kill()
        finishes(second, 3)

    assert campaigns.statuses("pause") == ["failed", "completed"]
    assert executions == ["held", "next"]
    assert "Passed: 1 of 2" in campaigns.report("pause")
    assert "1 came from a scheduler that stopped" in campaigns.report("pause")


@pytest.fixture(scope="module")
def troubled(tmp_path_factory, server):
    """One scheduler, and a target that is down for runs 2 and 3 of `outage`, and recalls nothing in runs 5 and 6."""
    campaigns, seen = Campaigns(Project(tmp_path_factory.mktemp("troubled"))), []

    def fault(request, forward):
        if (scope := new_scope_of(request)) and scope not in seen:
            seen.append(scope)
            if len(seen) == 7:
                campaigns.workload("queue", expected="queue")
        if len(seen) in (3, 4) and scope:
            return error_response(502, "down", "The <b>target</b> is down.")
        if len(seen) in (6, 7) and request.path == "/v1/context/prepare":
            return forward(replace(request, body=request.body.replace(b"Where is the queue?", b"unrelated")))
        return forward(request)

    with fault_proxy(server, fault) as campaigns.project.env:
        campaigns.workload("queue")
        campaigns.create("outage", time_scale=FAST, plan=[{"workload": "queue", "every": "3h"}])
        campaigns.run("run", "--until-done", "-n", 1).expect(3)
        yield campaigns


def test_an_outage_shows_in_the_trend_and_errors_count_against_the_rate(troubled):
    report = troubled.report("outage")
    for row in ("3h | 1 of 1 | 0 | 0", "6h | 0 of 1 | 0 | 1", "9h | 0 of 1 | 0 | 1", "12h | 1 of 1 | 0 | 0"):
        assert f"| {row} |" in report
    assert "| recall | 4 of 8 (50%; 22% to 78%) | 2 | 2 | 0 |" in report
    assert "2 runs ended in an error, and it passed again at 12h" in report
    for page in (report, (troubled.folder("outage") / "report.html").read_text()):
        assert "&lt;b&gt;target" in page


def test_the_analysis_names_when_and_at_which_stage_facts_were_lost(troubled):
    _, forgetting = troubled.status("outage")["analysis"]["findings"]
    assert forgetting.startswith("recall (queue) began to fail at 15h")
    assert "Facts were lost at the stage: retrieved (2)" in forgetting


def test_an_edit_of_the_expectations_starts_a_new_series(troubled):
    versions = [run["version"] for run in troubled.status("outage")["runs"]]
    assert sorted(Counter(versions).values()) == [1, 7]
    assert all(f"| queue | {version[:8]} |" in troubled.report("outage") for version in versions)


def test_a_scheduler_that_starts_during_an_outage_shows_missed_and_late_runs_and_recovers(project, server):
    down = threading.Event()

    def fault(request, forward):
        return error_response(502, "down", "Down.") if down.is_set() else forward(request)

    with fault_proxy(server, fault) as project.env:
        campaigns = Campaigns(project)
        campaigns.workload("queue")
        times = ["0h", "150m", "3h", "4h"]
        campaigns.create("gap", plan=[{"workload": "queue", "at": at} for at in times])

        def move_clock_to(minutes):
            with campaigns.store.transaction() as connection:
                started_at = time.time() - minutes * 60
                connection.exec_driver_sql(f"update campaigns set status = 'running', started_at = {started_at}")

        move_clock_to(160)
        down.set()
        with campaigns.started("run", "--until-done") as scheduler:
            until(lambda: campaigns.statuses("gap") == ["missed", "failed", "pending", "pending"])
            down.clear()
            move_clock_to(185)
            until(lambda: campaigns.statuses("gap")[2] not in ("pending", "running"))
            campaigns.run("cancel", "gap").expect(0)
            finishes(scheduler, 3)

    status = campaigns.status("gap")
    assert status["status"] == "cancelled"
    assert [run["status"] for run in status["runs"]] == ["missed", "failed", "completed", "cancelled"]
    assert status["runs"][2]["late_seconds"] >= 300
    assert "| 0h | n/a | 0 | 0 | 1 |" in campaigns.report("gap")


def test_a_scheduler_for_another_server_leaves_a_campaign_alone(project, server):
    campaigns = Campaigns(project)
    project.env = {"POWERCONTEXT_CLIENT_SERVER_URL": server.client.url}
    campaigns.create("theirs", plan=[{"workload": "project-database-decision"}])
    project.env = {}
    assert f"it watches {server.client.url}" in campaigns.run("run", "--until-done").expect(2).text
    assert campaigns.peek("theirs")["status"] == "pending"


@pytest.mark.long
def test_on_dask_the_worker_claims_and_a_lost_workers_run_is_not_repeated(project, server):
    import psutil
    from distributed import Client, LocalCluster

    executions, release = [], threading.Event()

    def hold(request, forward):
        if scope := new_scope_of(request):
            executions.append(scope[0])
            if scope[0] == "lost":
                release.wait(600)
        return forward(request)

    with (
        fault_proxy(server, hold) as project.env,
        LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=project.env
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        campaigns = Campaigns(project)
        for name in ("lost", "kept"):
            campaigns.workload(name)
        campaigns.create("dask", time_scale=FAST, plan=[{"workload": "lost"}, {"workload": "kept", "at": "1h"}])
        with campaigns.started("run", "--until-done", "-n", 1, "--scheduler", cluster.scheduler_address) as scheduler:
            until(lambda: executions)
            (worker,) = client.run(lambda: psutil.Process().pid).values()
            psutil.Process(worker).kill()
            release.set()
            finishes(scheduler, 3)

    runs = campaigns.status("dask")["runs"]
    assert [(run["verdict"], run["on_cluster"]) for run in runs] == [("error", True), ("accepted", True)]
    assert executions == ["lost", "kept"]
