"""Servers that die, commands that are killed, and files that are damaged."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support import BIN, ask, checksum, remember, replace_in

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


def test_a_dead_server_or_an_edit_during_a_run_spoils_that_target_alone(passed):
    complete = (passed.target("a") / "replay.json").read_bytes()
    recall(passed, "a", ",sleep 2.5")
    probes = {"probes": [{"id": "p", "query": "What are builds signed with?"}]}
    passed.task("edited", ",sleep 1.5", remember(FACT), evaluation=probes)
    process = passed.start("acceptance", "--manifest", passed.catalog, "--force", "-n", "1")
    wait_for(lambda: descendants(process, "sleep 2.5"))
    for server in descendants(process, "server run"):
        server.kill()
    wait_for(lambda: descendants(process, "sleep 1.5"))
    replace_in(passed.catalog / "tasks/edited/steps/s2/instruction.md", "Sigstore", "GPG")
    process.communicate()

    assert (process.returncode, passed.verdict("a"), passed.verdict("b")) == (3, "error", "accepted")
    assert "http://127.0.0.1:" in passed.evaluation("a")["headline"]
    assert passed.replay("a")["steps"][0]["status"] == "completed"
    assert [path.read_bytes() for path in (passed.target("a") / "history").iterdir()] == [complete]
    assert passed.replay("edited")["memory_after"]["entries"][0]["text"] == FACT
    assert passed.status() == {"sqlite/a": "execute", "sqlite/b": "nothing", "sqlite/edited": "execute"}
    refused = passed.acceptance().expect(2)
    assert checksum(passed.catalog / "tasks/edited") in refused.text
    assert not refused.work("executing")


def test_each_target_has_a_database_of_its_own_and_a_kill_leaves_only_finished_work(passed):
    earlier = (passed.target("b") / "replay.json").read_bytes()
    passed.scenario("a", remember(FACT))
    for name in "bc":
        passed.scenario(name, {"before": [{"remember": "A note."}], "input": ",sleep 600"})
    process = passed.start("acceptance", "--manifest", passed.catalog, "-n", "2")
    wait_for(lambda: len({each.ppid() for each in descendants(process, "sleep 600") if each.name() == "sleep"}) == 2)
    servers = descendants(process, "server run")
    files = set().union(*map(database_files, servers))
    assert len(files) == 2
    for file in files:
        with closing(sqlite3.connect(file)) as database:
            kept = "".join(database.iterdump())
        assert ("Test run: c" in kept) != ("Test run: b" in kept)
    wait_for(lambda: (passed.target("a") / "report.md").exists())
    started = descendants(process, "")
    process.kill()
    process.communicate()
    assert_all_end(started)
    wait_for(lambda: not any(file.parent.parent.exists() for file in files), seconds=30)
    assert not (passed.output / "report.md").exists()
    assert {path.name for path in passed.target("b").glob("[!.]*")} == {"replay.json", "harbor-jobs"}
    assert (passed.target("b") / "replay.json").read_bytes() == earlier
    assert passed.status() == {"sqlite/a": "nothing", "sqlite/b": "execute", "sqlite/c": "execute"}


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_no_process_and_no_earlier_pass(passed, number, code):
    earlier = (passed.target("b") / "replay.json").read_bytes()
    passed.scenario("a", remember(FACT))
    recall(passed, "b", ",sleep 600")
    (scratch := passed.folder / "tmp").mkdir()
    process = passed.start("acceptance", "--manifest", passed.catalog, "-n", "1", env={"TMPDIR": str(scratch)})
    wait_for(lambda: descendants(process, "sleep 600"))
    started = descendants(process, "")
    process.send_signal(number)

    assert "Traceback" not in process.communicate()[0]
    assert process.returncode == code
    assert_all_end(started)
    assert not list(scratch.iterdir())
    assert not (passed.output / "report.md").exists()
    assert {path.name for path in passed.target("b").glob("[!.]*")} == {"replay.json", "harbor-jobs"}
    assert (passed.target("b") / "replay.json").read_bytes() == earlier
    assert passed.status() == {"sqlite/a": "nothing", "sqlite/b": "execute"}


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

    assert not (cache / "seekdb").exists()
    assert "`--database seekdb` installs it" in project.run("doctor").text
    kill_during("seekdb --base-dir", "--database", "seekdb")
    assert not list(cache.glob("seekdb-templates/*/.ready"))


def test_a_truncated_replay_is_left_alone_by_rescore_and_rebuilt_once_by_two_racing_commands(passed):
    replay = passed.target("a") / "replay.json"
    replay.write_bytes(truncated := replay.read_bytes()[:3000])
    assert str(replay) in passed.run("rescore", replay).expect(2).text
    assert "sqlite/a/replay.json: not complete JSON" in passed.run("rescore").expect(3).text
    assert replay.read_bytes() == truncated
    racers = [passed.start("acceptance", "--manifest", passed.catalog) for _ in range(2)]
    text = "".join(racer.communicate()[0] for racer in racers)
    assert [racer.returncode for racer in racers] == [0, 0]
    assert (text.count("Waiting for another run"), text.count("(1 executed)"), text.count("(0 executed)")) == (1, 1, 1)
    assert "executing  sqlite/a" in text


def test_an_unknown_schema_or_an_edit_is_refused_and_new_white_space_is_not(passed):
    path = passed.target("a") / "replay.json"
    replay = json.loads(path.read_text())
    path.write_text(json.dumps(replay, indent=4))
    passed.run("rescore", path).expect(0)
    path.write_text(json.dumps(replay | {"run_id": "another"}))
    assert "changed after it was written" in passed.run("rescore", path).expect(2).text
    path.write_text(json.dumps(replay | {"schema": "powercontext.e2e-evidence/v9"}))
    assert "powercontext.e2e-evidence/v9" in passed.run("rescore", path).expect(2).text


def test_a_full_disk_loses_nothing(passed):
    """The output lies on a small file system of the test's own, inside a user namespace."""
    before = {path.name: path.read_bytes() for path in passed.target("a").glob("*.*")}
    script = f"""
        cp -r artifacts/. small; cat /dev/zero > small/filler 2>/dev/null
        {BIN}/powercontext-e2e acceptance --manifest catalog --output small --id a --force; echo "exit $?"
        cp -r small/sqlite/a after
    """
    bwrap = shutil.which("bwrap", path=f"{os.environ['PATH']}:{BIN}")
    (passed.folder / "small").mkdir()
    command = [
        bwrap,
        "--dev-bind",
        "/",
        "/",
        "--size",
        "2000000",
        "--tmpfs",
        passed.folder / "small",
        "sh",
        "-c",
        script,
    ]
    text = subprocess.run(command, cwd=passed.folder, capture_output=True, text=True)
    assert "exit 3" in text.stdout
    assert "No space left on device" in text.stdout + text.stderr
    assert set(before.values()) <= {path.read_bytes() for path in (passed.folder / "after").glob("*.*")}
    assert (passed.folder / "after/replay.json").read_bytes() == before["replay.json"]


def test_many_replays_are_rescored_in_order_and_a_bad_one_fails_alone(passed):
    for number in range(100):
        shutil.copytree(
            passed.target("a"), passed.folder / f"many/{number:03}", ignore=shutil.ignore_patterns("harbor-jobs")
        )
    (passed.folder / "many/077/replay.json").write_text("{")
    rows = [line.split() for line in passed.run("rescore", "many").expect(3).text.splitlines() if line[:3].isdecimal()]
    assert [(row[0], row[2]) for row in rows] == [(f"{n:03}", "error" if n == 77 else "accepted") for n in range(100)]


def test_rescoring_one_target_takes_away_a_summary_that_it_contradicts(passed):
    passed.run("rescore", passed.target("a")).expect(0)
    assert (passed.output / "report.md").exists()
    replace_in(passed.catalog / "a.yaml", "- Valkey", "- Redis")
    passed.run("rescore", passed.target("a")).expect(1)
    assert not list(passed.output.glob("[!.]*.*"))
