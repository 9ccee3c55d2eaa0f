"""What every sandbox must do. Each case runs on each kind, and every path and server here is the test's own."""

import json
import os
from pathlib import Path

import pytest
from support import Project, ask

from harness.config import Config
from harness.evidence.replay import NATIVE_ACP_FILES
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


PLACES = ". / /tmp /var/tmp /dev/shm /home /root /run /etc /logs /logs/artifacts /logs/verifier /usr/local/bin /usr/src"
LEAVE_NOTES = (
    f"for place in {PLACES} /dev/mqueue; do touch $place/note || exit; done; echo note >> /etc/hosts; "
    "mkdir -p /tests/note/shut && chmod 0 /tests/note/shut /srv && ipcmk -M 4096 -Q -S 1"
)
LOOK = f"ls -A {PLACES} /dev/mqueue /tests /srv 2>&1; cat /etc/hosts; ipcs | grep -c ^0x; true"
SMALL = "[environment]\nmemory_mb = 64\nstorage_mb = 100\n"


def hold(megabytes):
    return f"""python3 -c 'import time; x = b"x" * ({megabytes} << 20); time.sleep(2)'"""


def fill(path, megabytes):
    return f"head -c {megabytes}M /dev/zero > {path}"


PAST_A_LIMIT = {
    "memory": (hold(900), "memory limit of 64 MB"),
    "storage": (f"{fill('/tmp/big', 300)}; true", "storage limit of 100 MB"),
    "output": (fill("/logs/artifacts/big", 200), "output limit of 128 MB"),
}


@pytest.fixture(scope="module", params=["bubblewrap", pytest.param("docker", marks=pytest.mark.opt_in)])
def sandbox(request):
    return request.param


@pytest.fixture(scope="module")
def run(sandbox, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp(sandbox))
    home = project.folder / "home"
    home.mkdir()
    (home / "diary.txt").write_text("private")
    project.env = {
        "HOME": str(home),
        "POWERCONTEXT_E2E_CACHE": str(Config.from_environment().cache_folder),
        "DOCKER_CONFIG": os.environ.get("DOCKER_CONFIG") or str(Path.home() / ".docker"),
        "HARNESS_ONLY": "harness-only-value",
    }

    def task(name, *steps, **options):
        project.task(name, *(f",{step}" for step in steps), evaluation=COMPLETES, **options)

    def requests(*calls):
        return " && ".join(f'python3 request.py "{url}" "{body}"' for url, body in calls)

    links = f"ln -s {home}/written /logs/agent/trajectory.json; ln -s {home}/diary.txt /logs/agent/diary"
    task("links", f"{links}; ln -s {home} /tests")
    task(
        "leftovers",
        "touch $BUB_HOME/note kept /tmp/kept /usr/local/bin/kept; "
        "(setsid sh -c 'while :; do cat /tests/test.sh >> seen; sleep 0.01; done' >/dev/null 2>&1 &)",
        "ls -A . /tmp /usr/local/bin /tests $BUB_HOME; cat seen; true",
        verifier="sleep 0.2; : the verifier; echo 1",
    )
    recall = {"input": ask("bell"), "expected_context": ["blue"]}
    project.scenario("sessions", f",{LEAVE_NOTES}", f",{LOOK}", "Remember: the bell is blue.", recall)
    for name, (command, _) in PAST_A_LIMIT.items():
        task(name, command, config=SMALL)
    task("slow", "sleep 25", config="[agent]\ntimeout_sec = 3\n")
    own, base = "$POWERCONTEXT_BUB_SCOPE_ID", "$POWERCONTEXT_BUB_BASE_URL"
    with serving(lambda _: json_response({})) as url:
        task(
            "reach",
            f"ls -d {project.catalog} {home} /tests/* 2>&1; env; cat /proc/*/environ 2>/dev/null | tr '\\0' ' '",
            "touch /opt/harness/dependencies/written 2>&1 | cut -d: -f3 | tr -d ' '",
            requests((url, "{}")),
            requests(
                (f"{base}/v1/atomic-memory/list", f'{{\\"scope_id\\": \\"{own}\\"}}'),
                (f"{base}/v1/atomic-memory/list", '{\\"scope_id\\": \\"scp_neighbour\\"}'),
                (
                    f"{base}/v1/atomic-memory/list",
                    f'{{\\"scope_id\\": \\"{own}\\", \\"scope_id\\": \\"scp_neighbour\\"}}',
                ),
                (f"{base}/v1/scopes", f'{{\\"scope_id\\": \\"{own}\\"}}'),
            ),
            files={"steps/s1/workdir/request.py": REQUEST},
        )
        project.acceptance("--sandbox", sandbox, "--scripted-model").expect(3)
    return project


def output(run, name, step=-1):
    assert run.verdict(name) == "accepted", run.report(name)
    return run.replay(name)["steps"][step]["output"]


def error(run, name):
    assert run.verdict(name) == "error"
    return run.replay(name)["errors"][0]


def test_the_agent_sees_no_manifest_verifier_home_or_harness_setting(run):
    seen = output(run, "reach", 0)
    assert seen.count("No such file") == 3
    assert "POWERCONTEXT_BUB_SCOPE_ID" in seen
    assert "harness-only-value" not in seen


def test_the_cached_runtime_cannot_be_changed(run):
    assert output(run, "reach", 1) == "Read-onlyfilesystem"


def test_the_hosts_loopback_is_out_of_reach(run):
    assert output(run, "reach", 2) == "unreachable"


def test_a_request_for_another_scope_is_refused_and_recorded(run):
    assert output(run, "reach", 3).split() == ["200", "403", "403", "403"]
    assert [each["outcome"] for each in run.replay("reach")["gateway"]] == ["passed", "refused", "refused", "refused"]
    assert "scp_neighbour is not this run's own" in run.report("reach")


def test_links_made_inside_lead_nowhere(run):
    assert run.replay("links")["steps"][0]["status"] != "skipped"
    assert {path.name: path.read_text() for path in (run.folder / "home").iterdir()} == {"diary.txt": "private"}
    assert not [path for path in run.output.rglob("*") if path.is_symlink() or path.name == "diary"]


def test_a_task_keeps_its_files_and_loses_the_agents_state_processes_and_verifier(run):
    seen = output(run, "leftovers")
    assert seen.split().count("kept") == 3
    assert not [word for word in ("note", "the verifier", "test.sh") if word in seen]


def test_nothing_but_memory_outlasts_a_session(run):
    seen = output(run, "sessions", 1)
    assert "note" not in seen
    assert "denied" not in seen
    assert "localhost" in seen
    assert seen.split()[-1] == "0"


def test_the_evidence_is_whole_and_names_the_sandbox(run, sandbox):
    replay = run.replay("sessions")
    assert replay["environment"]["sandbox"] == f"{sandbox}, no network but the gateway"
    assert [each["name"] for each in replay["native_artifacts"]] == [
        f"steps/s{number}/agent/{name}" for number in range(1, 5) for name in NATIVE_ACP_FILES
    ]


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_step_past_a_limit_fails_and_names_it(run, name):
    assert PAST_A_LIMIT[name][1] in error(run, name)


def test_a_step_past_its_time_fails(run):
    assert "AgentTimeoutError" in error(run, "slow")


def test_a_verdict_counts_only_for_the_sandbox_that_was_asked_for(run, sandbox):
    needed = {kind: run.status("--sandbox", kind, "--scripted-model") for kind in ("auto", "bubblewrap", "docker")}
    assert needed.pop(sandbox)["sqlite/reach"] == "nothing"
    assert {work for each in needed.values() for work in each.values()} == {"execute"}


def test_a_paired_task_keeps_only_its_working_folder_and_its_off_arm_has_no_plugin(project, sandbox):
    plugin = "ls /opt/harness/*/ | grep -ci powercontext; env | grep -c POWERCONTEXT"
    project.task(
        "notes",
        f",{LEAVE_NOTES}",
        f",echo $(ls); {plugin}; cd /mnt; {LOOK}",
        evaluation={"recall_step": "s2"},
        categories=["paired"],
        files={"steps/s2/workdir/given": ""},
    )
    project.run("paired", "--manifest", project.catalog, "--sandbox", sandbox)
    replays = [json.loads(path.read_bytes()) for path in project.output.glob("paired/sqlite/*/replay.json")]
    assert {replay["arm"] for replay in replays} == {"on", "off"}
    for replay in replays:
        assert not replay["errors"]
        working_folder, packages, variables, elsewhere = replay["steps"][-1]["output"].split("\n", 3)
        assert working_folder == "given note"
        assert (packages == "0") == (variables == "0") == (replay["arm"] == "off")
        assert "note" not in elsewhere


def test_a_stock_agent_is_a_plain_process(project, sandbox):
    project.task("plain", ",cat /proc/[0-9]*/cmdline | tr '\\0' ' '", evaluation=COMPLETES, config=SMALL)
    project.acceptance("--stock", "--sandbox", sandbox).expect(0)
    assert "plain.py" in output(project, "plain")
    assert not [name for name in ("forkserver", "quick_imports") if name in output(project, "plain")]
