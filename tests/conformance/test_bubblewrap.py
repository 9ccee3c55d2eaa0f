"""What only bubblewrap does: how it measures a step, what it leaves to a container, and what happens without it."""

import sys

import pytest
from support import Project, path_where_these_fail
from test_sandbox import COMPLETES, error, fill, hold, output

SMALL = "[environment]\nmemory_mb = 256\nstorage_mb = 100\ncpus = 1\n"


PAST_A_LIMIT = {
    "one-process": (SMALL, hold(400), "memory limit of 256 MB"),
    "together": (SMALL, f"for n in 1 2 3; do {hold(120)} & done; wait", "memory limit of 256 MB"),
    "shared-memory": ('[environment]\nmemory = "64M"\n', fill("/dev/shm/big", 100), "memory limit of 64 MB"),
    "reserved": (SMALL, "fallocate -l 700M big; rm big", "storage limit of 100 MB"),
    "two-places": (SMALL, f"{fill('big', 60)}; {fill('/usr/local/big', 60)}", "storage limit of 100 MB"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("limits"))

    def task(name, *steps, config="", **options):
        config += "[agent]\ntimeout_sec = 600\n"
        project.task(name, *(f",{step}" for step in steps), evaluation=COMPLETES, config=config, **options)

    task("home", "touch $HOME/note", "ls -A $HOME")
    task("privileges", "grep -h -e CapEff -e CapPrm -e NoNewPrivs /proc/[0-9]*/status | sort -u")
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
    project.task("endless", ",sleep 25", evaluation=COMPLETES)
    shortened = "from harness.sandboxes import limits; limits.DEFAULT_STEP_SECONDS = 2"
    program = (sys.executable, "-c", f"{shortened}; from harness.cli.main import main; raise SystemExit(main())")
    project.acceptance(program=program).expect(3)
    return project


def test_each_step_has_a_new_home(run):
    assert "note" not in output(run, "home")


def test_no_process_in_the_sandbox_has_a_privilege(run):
    assert output(run, "privileges").split() == ["CapEff:", "0" * 16, "CapPrm:", "0" * 16, "NoNewPrivs:", "1"]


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


def test_a_step_without_a_time_limit_gets_the_default(run):
    assert "timed out after 2 seconds" in error(run, "endless")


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
