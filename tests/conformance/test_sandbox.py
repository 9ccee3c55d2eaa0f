"""What an agent with a shell can and cannot reach. Every path and server here is the test's own."""

import os
from pathlib import Path

import pytest
from support import Project

from harness.plumbing.local_http import json_response, serving

COMPLETES = {"expected_execution": {"collect-all": "completed", "fail-fast": "completed"}}

# Sends one request as the agent, and prints the status.
REQUEST = """
import json, os, sys, urllib.error, urllib.request
url, body = sys.argv[1:]
headers = {"authorization": "Bearer " + os.environ["POWERCONTEXT_BUB_API_TOKEN"], "content-type": "application/json"}
try:
    print(urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers)).status)
except urllib.error.HTTPError as error:
    print(error.code)
except urllib.error.URLError:
    print("unreachable")
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sandbox"))
    home = project.folder / "home"
    home.mkdir()
    (home / "diary.txt").write_text("private")
    cache = os.environ.get("POWERCONTEXT_E2E_CACHE") or str(Path.home() / ".cache/powercontext-harness")
    project.env = {"HOME": str(home), "POWERCONTEXT_E2E_CACHE": cache, "HARNESS_ONLY": "harness-only-value"}

    def task(name, *steps, **options):
        project.task(name, *(f",{step}" for step in steps), evaluation=COMPLETES, **options)

    def requests(name, *calls, **options):
        steps = " && ".join(f'python3 request.py "{url}" "{body}"' for url, body in calls)
        task(name, steps, files={"steps/s1/workdir/request.py": REQUEST}, **options)

    task("looks", f"ls -d {project.catalog} {home} /tests/* 2>&1; env; cat /proc/*/environ 2>/dev/null | tr '\\0' ' '")
    task("privileges", "grep -h -e CapEff -e CapPrm -e NoNewPrivs /proc/[0-9]*/status | sort -u")
    links = f"ln -s {home}/written /logs/agent/trajectory.json; ln -s {home}/diary.txt /logs/agent/diary"
    task("links", f"{links}; ln -s {home} /tests")
    task(
        "leftovers",
        "touch $HOME/note $BUB_HOME/note kept; "
        "setsid sh -c 'while :; do cat /tests/test.sh >> seen; sleep 0.01; done' >/dev/null 2>&1 &",
        "ls -A . $HOME /tests; ls $BUB_HOME; cat seen",
        verifier="sleep 0.2; : the verifier; echo 1",
    )
    own, base = "$POWERCONTEXT_BUB_SCOPE_ID", "$POWERCONTEXT_BUB_BASE_URL"
    requests(
        "scopes",
        (f"{base}/v1/atomic-memory/list", f'{{\\"scope_id\\": \\"{own}\\"}}'),
        (f"{base}/v1/atomic-memory/list", '{\\"scope_id\\": \\"scp_neighbour\\"}'),
        (f"{base}/v1/atomic-memory/list", f'{{\\"scope_id\\": \\"{own}\\", \\"scope_id\\": \\"scp_neighbour\\"}}'),
        (f"{base}/v1/scopes", f'{{\\"scope_id\\": \\"{own}\\"}}'),
    )
    with serving(lambda _: json_response({})) as url:
        requests("no-network", (url, "{}"))
        project.acceptance().expect(0)
    return project


def output(run, name):
    return run.replay(name)["steps"][-1]["output"]


def test_the_agent_sees_no_manifest_verifier_home_or_harness_setting(run):
    seen = output(run, "looks")
    assert seen.count("No such file") == 3
    assert "POWERCONTEXT_BUB_SCOPE_ID" in seen
    assert "harness-only-value" not in seen


def test_no_process_in_the_sandbox_has_a_privilege(run):
    assert output(run, "privileges").split() == ["CapEff:", "0" * 16, "CapPrm:", "0" * 16, "NoNewPrivs:", "1"]


def test_links_made_inside_lead_nowhere(run):
    assert [path.name for path in (run.folder / "home").iterdir()] == ["diary.txt"]
    assert not [path for path in run.output.rglob("*") if path.is_symlink() or path.name == "diary"]


def test_only_the_workspace_lasts_from_step_to_step(run):
    seen = output(run, "leftovers")
    assert "kept" in seen
    assert "note" not in seen
    assert "the verifier" not in seen
    assert "test.sh" not in seen


def test_a_request_for_another_scope_is_refused_and_recorded(run):
    assert output(run, "scopes").split() == ["200", "403", "403", "403"]
    assert [each["outcome"] for each in run.replay("scopes")["gateway"]] == ["passed", "refused", "refused", "refused"]
    assert "scp_neighbour is not this run's own" in run.report("scopes")


def test_the_hosts_loopback_is_out_of_reach(run):
    assert output(run, "no-network") == "unreachable"


def path_where_these_fail(project, *programs):
    for name in programs:
        project.write(f"../bin/{name}", f"#!/bin/sh\necho '{name}: Permission denied' >&2; exit 1\n").chmod(0o755)
    return f"{project.folder}/bin:{os.environ['PATH']}"


@pytest.mark.parametrize("sandbox", ["auto", "bubblewrap"])
def test_without_a_working_sandbox_nothing_runs(project, own_server, sandbox):
    project.scenario("any", f",touch {project.folder}/ran")
    env = own_server | {"PATH": path_where_these_fail(project, "bwrap", "docker")}
    finished = project.acceptance("--sandbox", sandbox, env=env).expect(3)
    assert "allow user namespaces" in finished.text
    assert ("Docker" in project.replay("any")["errors"][0]) == (sandbox == "auto")
    assert not (project.folder / "ran").exists()


NEEDS = {
    "the Dockerfile line `RUN touch /added`": {"files": {"environment/Dockerfile": "FROM debian\nRUN touch /added\n"}},
    "the image example/own:1": {"config": '[environment]\ndocker_image = "example/own:1"\n'},
    "a public network": {"config": '[environment]\nnetwork_mode = "public"\n'},
    "the user nobody": {"config": '[agent]\nuser = "nobody"\n'},
    "docker-compose.yaml": {"files": {"environment/docker-compose.yaml": "services: {}\n"}},
    "its network policy (no-network, public)": {"config": '[agent]\nnetwork_mode = "no-network"\n'},
}


@pytest.mark.parametrize(("sandbox", "fix"), [("auto", "Compose plugin"), ("bubblewrap", "--sandbox docker")])
def test_a_task_that_needs_a_container_is_never_run_without_one(project, own_server, sandbox, fix):
    for number, options in enumerate(NEEDS.values()):
        project.task(f"task-{number}", ",true", evaluation=COMPLETES, **options)
    env = own_server | {"PATH": path_where_these_fail(project, "docker")}
    project.acceptance("--sandbox", sandbox, env=env).expect(3)
    for number, need in enumerate(NEEDS):
        replay = project.replay(f"task-{number}")
        assert not replay["steps"]
        assert need in replay["errors"][0]
        assert fix in replay["errors"][0]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "docker"])
def test_a_verdict_counts_only_for_the_sandbox_that_was_asked_for(run, sandbox):
    assert set(run.status().values()) == {"nothing"}
    assert set(run.status("--sandbox", sandbox).values()) == {"execute"}
