"""What lasts from step to step in a sandbox, how much a step may use, and what bubblewrap sends to a container."""

import json
import platform
import sys

import pytest
from support import Project, ask, remember

from harness.hosts.registry import DEFAULT_HOST
from harness.sandboxes.limits import Limits
from harness.sandboxes.needs import task_needs

COMPLETES = {"expected_execution": {"collect-all": "completed", "fail-fast": "completed"}}
PLACES = ". / /tmp /var/tmp /dev/shm /home /root /run /etc /logs /logs/artifacts /logs/verifier /usr/local/bin /usr/src"
LEAVE_NOTES = (
    f"for place in {PLACES} /dev/mqueue; do touch $place/note || exit; done; echo note >> /etc/hosts; "
    "mkdir -p /tests/note/shut && chmod 0 /tests/note/shut /srv && ipcmk -M 4096 -Q -S 1"
)
LOOK = f"ls -A {PLACES} /dev/mqueue /tests /srv 2>&1; cat /etc/hosts; ipcs | grep -c ^0x; true"
SMALL = "[environment]\nmemory_mb = 256\nstorage_mb = 100\ncpus = 1\n"


def hold(megabytes):
    return f"""python3 -c 'import time; x = b"x" * ({megabytes} << 20); time.sleep(2)'"""


def fill(path, megabytes):
    return f"head -c {megabytes}M /dev/zero > {path}"


PAST_A_LIMIT = {
    "one-process": (SMALL, hold(400), "memory limit of 256 MB"),
    "together": (SMALL, f"for n in 1 2 3; do {hold(120)} & done; wait", "memory limit of 256 MB"),
    "shared-memory": ('[environment]\nmemory = "64M"\n', fill("/dev/shm/big", 100), "memory limit of 64 MB"),
    "one-file": (SMALL, f"{fill('/tmp/big', 300)}; true", "storage limit of 100 MB"),
    "reserved": (SMALL, "fallocate -l 700M big; rm big", "storage limit of 100 MB"),
    "two-places": (SMALL, f"{fill('big', 60)}; {fill('/usr/local/big', 60)}", "storage limit of 100 MB"),
    "logs": ("", fill("/logs/artifacts/big", 200), "output limit of 128 MB"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("limits"))

    def task(name, *steps, **options):
        project.task(name, *(f",{step}" for step in steps), evaluation=COMPLETES, **options)

    project.scenario(
        "sessions",
        f",{LEAVE_NOTES}",
        f",{LOOK}",
        remember("The bell is blue."),
        {"input": ask("bell"), "expected_context": ["blue"]},
    )
    task("steps", LEAVE_NOTES, "ls note /tmp/note /usr/local/bin/note")
    for name, (config, command, _) in PAST_A_LIMIT.items():
        task(name, command, config=config)
    forks = """python3 -c 'import os, time; x = b"x" * (150 << 20); os.fork(); os.fork(); time.sleep(0.5)'"""
    task("within", f"{fill('big', 90)} && {forks} && nproc", config=SMALL)
    task("verifier-hogs", "true", config=SMALL, verifier=f"{hold(400)}; echo 1")
    task("setup-prints", "true", files={"steps/s1/workdir/setup.sh": "yes\n"})
    task(
        "setup-hangs",
        "true",
        config="[environment]\nbuild_timeout_sec = 3\n",
        files={"steps/s1/workdir/setup.sh": "sleep 99\n"},
    )
    task("usr-src", "touch made /usr/local/bin/made && pwd", config='[environment]\nworkdir = "/usr/src/app"\n')
    task("step-writes", "top=usr; touch /$top/share/made; true")
    task("verifier-writes", "true", verifier='top=usr; mkdir "/$top/lib/made" && echo 1 || echo 0')
    project.acceptance().expect(3)
    return project


def output(run, name, step=-1):
    assert run.verdict(name) == "accepted", run.report(name)
    return run.replay(name)["steps"][step]["output"]


def error(run, name):
    assert run.verdict(name) == "error"
    return run.replay(name)["errors"][0]


def test_nothing_outlasts_a_session(run):
    seen = output(run, "sessions", 1)
    assert "note" not in seen
    assert "denied" not in seen
    assert seen.split()[-2:] == ["localhost", "0"]


def test_a_harbor_task_keeps_its_files(run):
    assert len(output(run, "steps").split()) == 3


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_step_past_a_limit_fails_and_names_it(run, name):
    assert PAST_A_LIMIT[name][2] in error(run, name)


def test_verifiers_and_setup_scripts_have_limits_too(run):
    assert "memory limit of 256 MB" in error(run, "verifier-hogs")
    assert "output limit of 128 MB" in error(run, "setup-prints")
    assert "more than 3 s" in error(run, "setup-hangs")


def test_the_agent_shared_pages_and_files_do_not_count_as_the_tasks_memory(run):
    assert output(run, "within") == "1"


def test_a_task_has_its_own_usr_local_and_usr_src(run):
    assert output(run, "usr-src") == "/usr/src/app"


@pytest.mark.parametrize(("name", "path"), [("step-writes", "/usr/share/made"), ("verifier-writes", "/usr/lib/made")])
def test_a_refused_write_is_an_error_and_no_reward_of_0(run, name, path):
    assert f"needs a container, for its write to {path}" in error(run, name)


def test_only_the_working_folder_outlasts_a_step_of_a_paired_task(project):
    project.task(
        "notes",
        f",{LEAVE_NOTES}",
        f",echo $(ls); cd /mnt; {LOOK}",
        evaluation={"recall_step": "s2"},
        categories=["paired"],
        files={"steps/s2/workdir/given": ""},
    )
    project.run("paired", "--manifest", project.catalog)
    replays = [json.loads(path.read_bytes()) for path in project.output.glob("paired/sqlite/*/replay.json")]
    assert {replay["arm"] for replay in replays} == {"on", "off"}
    for replay in replays:
        working_folder, elsewhere = replay["steps"][-1]["output"].split("\n", 1)
        assert working_folder == "given note"
        assert "note" not in elsewhere


def test_a_stock_agent_is_a_plain_process(project):
    look = ",cat /proc/[0-9]*/cmdline | tr '\\0' ' '"
    project.task("plain", look, evaluation=COMPLETES, config=SMALL)
    project.acceptance("--stock").expect(0)
    assert "plain.py" in output(project, "plain")
    assert "forkserver" not in output(project, "plain")


def test_a_step_without_a_time_limit_gets_the_default(project):
    project.task("endless", ",sleep 25", evaluation=COMPLETES)
    shortened = "from harness.execution import sandbox_limits; sandbox_limits.DEFAULT_STEP_SECONDS = 2"
    program = (sys.executable, "-c", f"{shortened}; from harness.cli.main import main; raise SystemExit(main())")
    project.acceptance(program=program).expect(3)
    assert "timed out after 2 seconds" in error(project, "endless")


def needs_of(folder, files):
    for name, text in {"task.toml": "", "tests/test.sh": "#!/bin/sh\n", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return task_needs(folder, DEFAULT_HOST.dialect)


@pytest.mark.parametrize(
    ("name", "text", "need"),
    [
        ("environment/Dockerfile", "FROM python:3.99-slim", "the image python:3.99-slim"),
        ("environment/Dockerfile", "FROM python:3", "the image python:3"),
        ("environment/Dockerfile", "FROM python:3.12-alpine", "the image python:3.12-alpine"),
        ("task.toml", '[environment]\ndocker_image = "python:3.99"', "the image python:3.99"),
        ("environment/Dockerfile", "FROM debian\nWORKDIR /usr/share/app", "the working folder /usr/share/app"),
        ("task.toml", '[environment]\nnetwork_mode = "public"', "a public network"),
        ("task.toml", "[environment]\nallow_internet = true", "a public network"),
        ("task.toml", "[environment]\ncpus = 0.5", "a part of a core (cpus = 0.5)"),
        ("tests/test.sh", "cp a /usr/bin/ 2>/dev/null", "/usr/bin/ in tests/test.sh"),
        ("tests/check.py", "open('/lib/made', 'w')", "/lib/made in tests/check.py"),
        ("tests/test.sh", "true && apt-get -qq install curl", "`apt-get -qq install` in tests/test.sh"),
        ("steps/a/workdir/setup.sh", "python3 -m pip install six", "`pip install` in steps/a/workdir/setup.sh"),
        ("instruction.md", ",echo a 2>/dev/null > /usr/bin/env", "its write to /usr/bin/env in instruction.md"),
        ("instruction.md", ",mkdir -p /lib/a; true", "its write to /lib/a in instruction.md"),
        ("instruction.md", ",cp /tmp/a /usr/bin/ 2>/dev/null", "its write to /usr/bin/ in instruction.md"),
        ("instruction.md", ",pip install six", "`pip install` in instruction.md"),
    ],
)
def test_what_needs_a_container(tmp_path, name, text, need):
    assert need in needs_of(tmp_path, {name: text}).container_for


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("environment/Dockerfile", f"FROM python:{platform.python_version()}-slim-bookworm\nWORKDIR /usr/src/app"),
        ("environment/Dockerfile", f"FROM python:3.{sys.version_info.minor}"),
        ("tests/test.sh", "PATH=/usr/bin:/bin /usr/bin/env sh ./bin/x $HOME/lib/y /usr/local/z >/dev/null # /usr/lib"),
        ("instruction.md", "Remember: pip install six puts it in /usr/lib/six."),
        ("instruction.md", remember("Run make; pip install six.")),
        ("instruction.md", ",cp /usr/bin/env /tmp/a; ls /usr/lib > /dev/null"),
        ("instruction.md", ",echo 'first; pip install six'"),
    ],
)
def test_what_needs_none(tmp_path, name, text):
    assert not needs_of(tmp_path, {name: text}).container_for


def test_a_system_path_may_be_the_fact_to_remember(tmp_path):
    files = {"instruction.md": "The fonts are in /usr/share/fonts.", "tests/test.sh": "grep /usr/share/fonts answer"}
    assert not needs_of(tmp_path, files).container_for


def test_limits_in_each_spelling():
    assert Limits.of({"memory": "1.5g", "storage": "512M"}) == Limits.of({"memory_mb": 1536, "storage_mb": 512})
    assert Limits.of({"memory_mb": 256}).in_bytes == {"memory": 256 << 20, "storage": 2 << 30, "output": 128 << 20}
