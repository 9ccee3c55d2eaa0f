"""`--scheduler`, on a real Dask scheduler and two worker processes on loopback."""

import json
import os
import socket
import threading

import psutil
import pytest
from support import BIN, ask, remember, scripted_model

from harness.config import Config
from harness.plumbing.local_http import serving
from harness.plumbing.processes import Supervisor

pytestmark = pytest.mark.long

KEY = "sk-only-the-workers-know"


@pytest.fixture
def provider():
    """The scripted model as a paid provider. It holds its first caller until the test lets go."""
    state = {"keys": [], "called": threading.Event(), "go": threading.Event()}

    def answer(request):
        state["keys"].append(request.headers["authorization"])
        state["called"].set()
        state["go"].wait(300)
        return scripted_model(request)

    with serving(answer) as url:
        yield state | {"env": {"BUB_MODEL": "openai:paid", "BUB_API_BASE": url}}


@pytest.fixture
def cluster(provider):
    with Supervisor(Config.from_environment()) as supervisor:
        file = supervisor.scratch / "scheduler.json"
        with socket.create_server(("127.0.0.1", 0)) as reserved:
            address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        loopback = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        ]
        scheduler = supervisor.start(
            "scheduler", [BIN / "dask", "scheduler", *loopback, "--port", address.split(":")[-1]]
        )
        scheduler.wait_until(file.exists, seconds=120)
        env = {**os.environ, **provider["env"], "BUB_API_KEY": KEY}
        command = [BIN / "dask", "worker", "--no-nanny", "--nthreads", "1", *loopback]
        workers = [supervisor.start("worker", command, env=env, cwd=supervisor.folder("worker")) for _ in range(2)]
        for worker in workers:
            worker.wait_until(lambda log=worker.log: "Registered to" in log.read_text(), seconds=120)
        yield address, workers


def kill_the_worker_that_runs(workers, word):
    def runs(worker):
        try:
            return any(word in " ".join(each.cmdline()) for each in psutil.Process(worker.popen.pid).children(True))
        except psutil.Error:
            return False

    workers[0].wait_until(lambda: any(map(runs, workers)), seconds=300)
    next(filter(runs, workers)).popen.kill()


def test_a_lost_worker_costs_no_result(project, cluster):
    address, workers = cluster
    recalled = {"input": ask("Where do deploys go to?"), "expected_context": ["Lisbon"]}
    project.scenario("slow", remember("Deploys go to Lisbon."), ",sleep 2.25", recalled)
    project.scenario("wrong", remember("Lisbon is sunny."), recalled)
    project.task(
        "task", remember("Deploys go to Lisbon."), evaluation={"probes": [{"id": "p", "query": "Deploys go to?"}]}
    )
    process = project.start("acceptance", "--manifest", project.catalog, "--scheduler", address)
    kill_the_worker_that_runs(workers, "sleep 2.25")
    text = process.communicate()[0]

    assert process.returncode == 1, text
    assert [project.verdict(name) for name in ("slow", "wrong", "task")] == ["accepted", "rejected", "accepted"]
    assert list(project.target("task").glob("harbor-jobs/*/*/steps/s1/agent/acp-summary.json"))
    assert set(project.status().values()) == {"nothing"}

    other = project.acceptance("--scheduler", address, env={"POWERCONTEXT_BUB_MAX_BYTES": "600"}).expect(3)
    assert "A worker differs from this machine in: plugin" in other.text


def test_a_paid_run_is_never_started_twice_and_its_key_stays_on_the_workers(project, cluster, provider):
    address, workers = cluster
    project.scenario("paid", "Remember this: deploys go to Lisbon.")
    project.env = provider["env"]
    process = project.start("acceptance", "--manifest", project.catalog, "--scheduler", address)
    assert provider["called"].wait(300)
    kill_the_worker_that_runs(workers, "launch.py bub")
    assert "not repeated" in process.communicate()[0]
    assert (process.returncode, provider["keys"]) == (3, [f"Bearer {KEY}"])

    provider["go"].set()
    project.acceptance("--scheduler", address).expect(0)
    assert KEY not in json.dumps(project.replay("paid"))
