"""What only Docker does, on a real engine that has, or can pull, python:3.12-slim."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import ROOT, Project, path_where_these_fail, remember
from test_sandbox import COMPLETES, output

from harness.plumbing.local_http import json_response, serving

pytestmark = pytest.mark.opt_in

IMAGE = "python:3.12-slim"
RECALLS = {"probes": [{"id": "queue", "query": "queue", "expected_context": ["Redis"]}]}
SERVICE = """
services:
  main:
    network_mode: none
    command: [sh, -c, 'while :; do sh -c "sleep 0.1; echo >> /beats" || touch /harmed; done']
"""


def dockerfile(*lines):
    return {"environment/Dockerfile": "\n".join([f"FROM {IMAGE}", "WORKDIR /workspace", *lines])}


def ours(kind="ps"):
    listing = ["ps", "--all", "--format", "{{.Names}}"] if kind == "ps" else [kind, "--format", "{{.Repository}}"]
    names = subprocess.run(["docker", *listing], check=True, capture_output=True, text=True).stdout.split()
    return [name for name in names if name.startswith("pc-e2e-")]


def eventually(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """`--sandbox auto`, over tasks that each need a container."""
    project = Project(tmp_path_factory.mktemp("docker"))

    def task(name, *steps, files=None, **options):
        files = dockerfile("RUN echo built > /added") | (files or {})
        project.task(name, *(f",{step}" for step in steps), evaluation=COMPLETES, files=files, **options)

    task(
        "adds",
        "cat /added copied",
        files=dockerfile("RUN echo built > /added", "COPY note copied") | {"environment/note": "copied"},
    )
    task("user", "id -un", config='[agent]\nuser = "nobody"\n')
    beating = "a=$(wc -l < /beats); sleep 2; [ $(wc -l < /beats) -gt $a ] && [ ! -e /harmed ] && echo unharmed"
    task("service", "true", beating, files={"environment/docker-compose.yaml": SERVICE})
    with serving(lambda _: json_response({})) as url:
        connect = (
            f"(bash -c ': </dev/tcp/127.0.0.1/{url.rpartition(':')[2]}') 2>/dev/null && echo reached || echo cut off"
        )
        task("no-network", f"{connect}; ls /sys/class/net | grep -c eth; true")
        task(
            "own-network", connect, files={"environment/docker-compose.yaml": "services: {main: {network_mode: host}}"}
        )
        project.acceptance().expect(0)
    return project


def test_a_task_sees_what_its_dockerfile_adds(run):
    assert output(run, "adds").split() == ["built", "copied"]
    assert run.replay("adds")["environment"]["sandbox"] == "docker, no network but the gateway"


def test_the_agent_runs_as_the_tasks_user(run):
    assert output(run, "user") == "nobody"


def test_the_tasks_own_services_outlast_a_step(run):
    assert output(run, "service") == "unharmed"


def test_the_network_is_there_only_when_the_task_asks(run):
    assert output(run, "no-network").splitlines() == ["cut off", "0"]
    assert output(run, "own-network") == "reached"


def test_nothing_is_left_on_the_engine(run):
    assert ours() == ours("images") == []


def test_docker_steps_in_where_bubblewrap_cannot_run(project):
    project.task("task", remember("The queue is in Redis."), evaluation=RECALLS)
    project.acceptance(env={"PATH": path_where_these_fail(project, "bwrap")}).expect(0)
    assert project.replay("task")["environment"]["sandbox"].startswith("docker")


def test_a_failed_build_is_an_error_with_its_cause(project):
    project.task("unbuilt", ",true", evaluation=COMPLETES, files=dockerfile("RUN echo no such luck && false"))
    project.acceptance("--sandbox", "docker").expect(3)
    assert "no such luck" in project.replay("unbuilt")["errors"][0]
    assert ours() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_containers_go_on_every_exit_and_no_command_line_holds_a_token(project, number):
    project.task("slow", ",sleep 600", evaluation=COMPLETES)
    harness = project.start("acceptance", "--manifest", project.catalog, "--sandbox", "docker")

    def agent_command():
        commands = (each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"]))
        return next(
            (each for each in commands if "compose" in each and "POWERCONTEXT_BUB_API_TOKEN" in str(each)), None
        )

    try:
        eventually(agent_command)
        assert "POWERCONTEXT_BUB_API_TOKEN" in agent_command()  # the name alone
        assert ours()
    finally:
        harness.send_signal(number)
        harness.communicate()
    if number == signal.SIGKILL:
        eventually(lambda: not ours("images"))
    assert ours() == ours("images") == []


@pytest.mark.parametrize(("health", "code", "said"), [("true", 2, "matches no workload"), ("false", 3, "last words")])
def test_the_compose_oceanbase_is_always_taken_down(project, health, code, said):
    """A plain container stands in for OceanBase, so this covers starting and removing it, and no more."""
    stand_in = {
        "network_mode": "none",
        "command": ["sh", "-c", "echo last words; sleep 600"],
        "healthcheck": {"test": health, "interval": "1s", "start_period": "1s"},
        "ulimits": {"nofile": 1024},
    }
    override = project.write("../stand-in.json", json.dumps({"services": {"oceanbase": stand_in}}))
    env = {
        "POWERCONTEXT_E2E_DATABASE": "oceanbase",
        "POWERCONTEXT_E2E_OCEANBASE_IMAGE": IMAGE,
        "COMPOSE_FILE": f"{ROOT / 'compose.yaml'}{os.pathsep}{override}",
    }
    program = (sys.executable, ROOT / "scripts/compose_acceptance.py")
    finished = project.run("--id", "nothing", env=env, program=program).expect(code)
    assert "Starting OceanBase" in finished.text
    assert said in finished.text
    assert ours() == []
