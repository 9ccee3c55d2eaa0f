"""Servers that misbehave, commands that are killed, and files that are damaged."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support import BIN, Project, ask, checksum, fault_proxy, remember, replace_in

from harness.plumbing.local_http import Response, error_response, json_response, serving

FACT = "Builds are signed with Sigstore."


def recall(project, name, *sessions):
    asking = {"input": ask("What are builds signed with?"), "expected_context": ["Sigstore"]}
    return project.scenario(name, remember(FACT), *sessions, asking)


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def descendants(process, word):
    """Those of a command's processes whose command line holds `word`."""
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        try:
            found += [child] if word in " ".join(child.cmdline()) else []
        except psutil.Error:
            continue
    return found


def database_files(process):
    return {Path(file.path) for file in process.open_files() if file.path.endswith(".db")}


def assert_all_end(processes):
    def running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert processes
    wait_for(lambda: not any(map(running, processes)), seconds=30)


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("passed"))
    recall(project, "a")
    recall(project, "b")
    project.acceptance().expect(0)
    return project


@pytest.fixture
def copy(passed, tmp_path):
    return Project(shutil.copytree(passed.folder, tmp_path / "copy"))


def test_faults_of_the_users_server_are_errors_that_name_the_url(project, server):
    faults = {
        "lost-scope": lambda: error_response(404, "not_found", "No such Scope."),
        "error-body": lambda: json_response({"error": {"code": "boom"}}),
        "login-page": lambda: Response(200, b"<html>Sign in</html>"),
        "always-503": lambda: error_response(503, "unavailable", "Busy."),
    }
    for name in faults:
        project.scenario(name, remember(FACT), remember(f"Trigger {name}."), ",true")
    seen = Counter()

    def fault(request, forward):
        for name, response in faults.items():
            if "remember" in request.path and name.encode() in request.body:
                seen[name] += 1
                return response()
        return forward(request)

    with fault_proxy(server, fault) as env:
        finished = project.acceptance(env=env).expect(3)
    url = env["POWERCONTEXT_CLIENT_SERVER_URL"]
    assert finished.text.startswith(f"Using the server at {url}")
    assert seen == dict.fromkeys(faults, 1)
    for name in faults:
        assert project.verdict(name) == "error"
        assert f"{url}/v1/memory/remember" in project.report(name)
        assert [step["status"] for step in project.replay(name)["steps"]] == ["completed", "failed", "skipped"]
        assert project.replay(name)["memory_after"]["entries"][0]["text"] == FACT
    assert set(project.status(env=env).values()) == {"execute"}


def test_a_dead_server_fails_its_target_alone_and_the_complete_replay_is_kept(copy):
    complete = (copy.target("a") / "replay.json").read_bytes()
    recall(copy, "a", ",sleep 2.5")
    process = copy.start("acceptance", "--manifest", copy.catalog, "--force", "-n", "1")
    wait_for(lambda: descendants(process, "sleep 2.5"))
    for server in descendants(process, "server run"):
        server.kill()
    process.communicate()

    assert (process.returncode, copy.verdict("a"), copy.verdict("b")) == (3, "error", "accepted")
    assert "http://127.0.0.1:" in copy.evaluation("a")["headline"]
    assert copy.replay("a")["steps"][0]["status"] == "completed"
    assert copy.status() == {"sqlite/a": "execute", "sqlite/b": "nothing"}

    with serving(lambda _: error_response(500, "down", "Down.")) as url:
        for _ in range(4):
            copy.acceptance("--id", "a", env={"POWERCONTEXT_CLIENT_SERVER_URL": url}).expect(3)
    history = [path.read_bytes() for path in (copy.target("a") / "history").iterdir()]
    assert complete in history
    assert len(history) == 3


def test_each_target_has_a_database_of_its_own_and_a_kill_leaves_neither(project):
    for name in "ab":
        project.scenario(name, {"before": [{"remember": "A note."}], "input": ",sleep 600"})
    process = project.start("acceptance", "--manifest", project.catalog, "-n", "2")
    wait_for(lambda: len({each.ppid() for each in descendants(process, "sleep 600") if each.name() == "sleep"}) == 2)
    servers = descendants(process, "server run")
    files = set().union(*map(database_files, servers))
    assert len(files) == 2
    for file in files:
        with closing(sqlite3.connect(file)) as database:
            kept = "".join(database.iterdump())
        assert ("Test run: a" in kept) != ("Test run: b" in kept)
    process.kill()
    process.communicate()
    assert_all_end(servers)
    wait_for(lambda: not any(file.parent.parent.exists() for file in files), seconds=30)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_an_interrupted_run_leaves_no_process_and_no_earlier_pass(copy, number, code):
    earlier = (copy.target("b") / "replay.json").read_bytes()
    recall(copy, "a", ",true")
    recall(copy, "b", ",sleep 600")
    (scratch := copy.folder / "tmp").mkdir()
    process = copy.start("acceptance", "--manifest", copy.catalog, "-n", "1", env={"TMPDIR": str(scratch)})
    wait_for(lambda: descendants(process, "sleep 600"))
    started = descendants(process, "")
    process.send_signal(number)

    assert "Traceback" not in process.communicate()[0]
    assert process.returncode == code
    assert_all_end(started)
    assert not list(scratch.iterdir())
    assert not (copy.output / "report.md").exists()
    assert {path.name for path in copy.target("b").glob("[!.]*")} == {"replay.json", "harbor-jobs"}
    assert (copy.target("b") / "replay.json").read_bytes() == earlier
    assert copy.status() == {"sqlite/a": "nothing", "sqlite/b": "execute"}


@pytest.mark.long
def test_a_killed_build_is_redone_and_a_second_builder_waits(project, executor):
    """Only the dependency layer is shared with the other tests, so the runtime and the seekdb template are new."""
    recall(project, "a")
    (cache := project.folder / "cache").mkdir()
    (cache / "dependencies").symlink_to(executor.runtime().dependencies.parents[3])
    project.env = {"POWERCONTEXT_E2E_CACHE": str(cache)}

    def kill_during(word, *options):
        process = project.start("acceptance", "--manifest", project.catalog, *options)
        wait_for(lambda: descendants(process, word))
        started = descendants(process, "")
        process.kill()
        process.communicate()
        assert_all_end(started)

    kill_during("pip install")
    assert not list(cache.glob("runtimes/*/.ready"))
    racers = [project.start("acceptance", "--manifest", project.catalog, "--output", name) for name in ("one", "two")]
    text = "".join(racer.communicate()[0] for racer in racers)
    assert [racer.returncode for racer in racers] == [0, 0]
    assert (text.count("Building the runtime"), text.count("Waiting for another run")) == (1, 1)

    kill_during("server run", "--database", "seekdb")
    assert not list(cache.glob("seekdb-templates/*/.ready"))


def test_a_second_run_on_one_folder_waits_and_then_reuses(project):
    recall(project, "a")
    racers = [project.start("acceptance", "--manifest", project.catalog) for _ in range(2)]
    text = "".join(racer.communicate()[0] for racer in racers)
    assert [racer.returncode for racer in racers] == [0, 0]
    assert (text.count("Waiting for another run"), text.count("(1 executed)"), text.count("(0 executed)")) == (1, 1, 1)


def test_a_task_edited_during_its_run_is_not_fresh_and_its_checksum_is_refused(project):
    probes = {"probes": [{"id": "p", "query": "What are builds signed with?"}]}
    project.task("a", ",sleep 1.5", remember(FACT), evaluation=probes)
    process = project.start("acceptance", "--manifest", project.catalog)
    wait_for(lambda: descendants(process, "sleep 1.5"))
    replace_in(project.catalog / "tasks/a/steps/s2/instruction.md", "Sigstore", "GPG")
    process.communicate()

    assert project.replay("a")["memory_after"]["entries"][0]["text"] == FACT
    assert project.status() == {"sqlite/a": "execute"}
    refused = project.acceptance().expect(2)
    assert checksum(project.catalog / "tasks/a") in refused.text
    assert not refused.work("executing")


def test_a_truncated_replay_is_named_left_alone_and_rebuilt(copy):
    replay = copy.target("a") / "replay.json"
    replay.write_bytes(truncated := replay.read_bytes()[:3000])
    assert str(replay) in copy.run("rescore", replay).expect(2).text
    assert "sqlite/a/replay.json: not complete JSON" in copy.run("rescore").expect(3).text
    assert replay.read_bytes() == truncated
    assert copy.acceptance().expect(0).work("executing") == {"sqlite/a"}


def test_an_unknown_schema_or_an_edit_is_refused_and_new_white_space_is_not(copy):
    path = copy.target("a") / "replay.json"
    replay = json.loads(path.read_text())
    path.write_text(json.dumps(replay, indent=4))
    copy.run("rescore", path).expect(0)
    path.write_text(json.dumps(replay | {"run_id": "another"}))
    assert "changed after it was written" in copy.run("rescore", path).expect(2).text
    path.write_text(json.dumps(replay | {"schema": "powercontext.e2e-evidence/v9"}))
    assert "powercontext.e2e-evidence/v9" in copy.run("rescore", path).expect(2).text


def test_a_full_disk_loses_nothing(copy):
    """The output lies on a small file system of the test's own, inside a user namespace."""
    before = {path.name: path.read_bytes() for path in copy.target("a").glob("*.*")}
    script = f"""
        cp -r artifacts/. small; cat /dev/zero > small/filler 2>/dev/null
        {BIN}/powercontext-e2e acceptance --manifest catalog --output small --id a --force; echo "exit $?"
        cp -r small/sqlite/a after
    """
    bwrap = shutil.which("bwrap", path=f"{os.environ['PATH']}:{BIN}")
    (copy.folder / "small").mkdir()
    command = [bwrap, "--dev-bind", "/", "/", "--size", "2000000", "--tmpfs", copy.folder / "small", "sh", "-c", script]
    text = subprocess.run(command, cwd=copy.folder, capture_output=True, text=True)
    assert "exit 3" in text.stdout
    assert "No space left on device" in text.stdout + text.stderr
    assert set(before.values()) <= {path.read_bytes() for path in (copy.folder / "after").glob("*.*")}
    assert (copy.folder / "after/replay.json").read_bytes() == before["replay.json"]


def test_many_replays_are_rescored_in_order_and_a_bad_one_fails_alone(copy):
    for number in range(100):
        shutil.copytree(
            copy.target("a"), copy.folder / f"many/{number:03}", ignore=shutil.ignore_patterns("harbor-jobs")
        )
    (copy.folder / "many/077/replay.json").write_text("{")
    rows = [line.split() for line in copy.run("rescore", "many").expect(3).text.splitlines() if line[:3].isdecimal()]
    assert [(row[0], row[2]) for row in rows] == [(f"{n:03}", "error" if n == 77 else "accepted") for n in range(100)]


def test_rescoring_one_target_takes_away_a_summary_that_it_contradicts(copy):
    copy.run("rescore", copy.target("a")).expect(0)
    assert (copy.output / "report.md").exists()
    replace_in(copy.catalog / "a.yaml", "- Sigstore", "- GPG")
    copy.run("rescore", copy.target("a")).expect(1)
    assert not list(copy.output.glob("[!.]*.*"))
