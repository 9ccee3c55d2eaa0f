"""The main job, through the real commands, against real PowerContext, Harbor and Bub."""

import json
import os
import pty
import subprocess
from xml.etree import ElementTree

import psutil
import pytest
from support import BIN, ROOT, Project, ask, remember, replace_in

CACHE = "The cache is Valkey."
NAP = f"600.{os.getpid()}"  # seconds, and a mark by which to find the process


def probing(*fragments, query="Which cache is Valkey?"):
    return {"probes": [{"id": "cache", "query": query, "expected_context": list(fragments)}]}


def expecting(outcome):
    return {"expected_execution": {"collect-all": outcome, "fail-fast": outcome}}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One run with a target of every kind of ending, in a folder whose path has a space."""
    project = Project(tmp_path_factory.mktemp("my project"))
    project.task("good", remember(CACHE), ask("Which cache is Valkey?"), evaluation=probing("Valkey"))
    project.task("never-said", remember(CACHE), evaluation=probing("Memcached"))
    project.task("crashes", remember(CACHE), ",echo broken pipe dream; exit 7", ",true", evaluation=probing("Valkey"))
    stubborn = f",trap '' TERM; (trap '' TERM; sleep {NAP}) & sleep {NAP}"
    project.task("hangs", stubborn, evaluation=probing("Valkey"), config="[agent]\ntimeout_sec = 3\n")
    project.task("meant-to-fail", ",false", evaluation=expecting("failed"))
    project.task("meant-to-fail-but-works", ",true", evaluation=expecting("failed"))
    image = {"environment/Dockerfile": "FROM python:3.12-slim\nRUN touch /made\n"}
    project.task("needs-an-image", ",true", evaluation=expecting("completed"), files=image)
    project.scenario(
        "中文 目录/chinese", remember("我的猫叫小白"), id="chinese", evaluation={"expected_memory": ["小白"]}
    )
    project.first_run = project.acceptance("--sandbox", "bubblewrap", env={"LC_ALL": "C"})
    return project


def test_each_target_gets_its_own_verdict_and_an_error_decides_the_exit_code(mixed):
    mixed.first_run.expect(3)
    assert {folder.name: mixed.verdict(folder.name) for folder in (mixed.output / "sqlite").iterdir()} == {
        "good": "accepted",
        "chinese": "accepted",
        "meant-to-fail": "accepted",
        "never-said": "rejected",
        "meant-to-fail-but-works": "rejected",
        "crashes": "error",
        "hangs": "error",
        "needs-an-image": "error",
    }
    assert "3 of 8 accepted" in (mixed.output / "report.md").read_text()
    assert "\x1b" not in mixed.first_run.text


def test_junit_and_the_job_summary_keep_errors_apart_from_rejections(mixed):
    suite = ElementTree.parse(mixed.output / "junit.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["8", "2", "3"]
    assert {case.get("name") for case in suite.findall("testcase[error]")} == {"crashes", "hangs", "needs-an-image"}
    _, broken, blocking, diagnostic = (mixed.output / "summary.md").read_text().split("\n## ")
    assert "crashes" in broken and "never-said" not in broken
    assert "never-said" in blocking and "crashes" not in blocking
    assert "own reward" in diagnostic


def test_a_replay_names_what_produced_it(mixed):
    replay = mixed.replay("good")
    environment = replay["environment"]
    assert (environment["server_version"], environment["evidence_mode"]) == ("1.4.1", "deterministic")
    assert environment["database_identity"].startswith("SQLite 3.")
    assert replay["scope_id"] != mixed.replay("never-said")["scope_id"]
    assert [entry["text"] for entry in replay["memory_after"]["entries"]] == [CACHE]
    job = mixed.target("good") / "harbor-jobs" / replay["run_id"] / replay["harbor"]["trial_name"]
    assert [(job / each["name"]).stat().st_size for each in replay["native_artifacts"]] == [
        each["bytes"] for each in replay["native_artifacts"]
    ]
    sessions = {
        json.loads(path.read_text())["session"]["sessionId"] for path in job.glob("steps/*/agent/acp-summary.json")
    }
    assert len(sessions) == 2


def test_a_crash_stops_the_remaining_steps_and_keeps_the_evidence_so_far(mixed):
    replay = mixed.replay("crashes")
    assert [step["status"] for step in replay["steps"]] == ["completed", "failed", "skipped"]
    assert replay["harbor"]["rewards"] == {"reward": 1}
    assert replay["memory_after"]["entries"][0]["text"] == CACHE
    assert "broken pipe dream" in mixed.evaluation("crashes")["headline"]


def test_a_timeout_ends_children_that_ignore_sigterm(mixed):
    assert "timed out after 3" in mixed.report("hangs")
    assert not [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", NAP]]


def test_a_task_environment_is_never_ignored(mixed):
    assert "RUN touch /made" in mixed.evaluation("needs-an-image")["headline"]


def test_errors_are_tried_again_and_verdicts_come_from_the_cache(mixed):
    stale = {name for name, needs in mixed.status("--sandbox", "bubblewrap").items() if needs != "nothing"}
    assert stale == {"sqlite/crashes", "sqlite/hangs", "sqlite/needs-an-image"}
    again = mixed.acceptance("--sandbox", "bubblewrap", "--id", "good", "--id", "never-said", env={"PATH": "/nowhere"})
    assert not again.expect(1).work("executing")
    assert "\"Memcached\" for 'cache' was not said" in again.text


def test_rescore_applies_an_edited_expectation_without_a_server(passed):
    manifest = passed.catalog / "a.yaml"
    replay = (passed.target("a") / "replay.json").read_bytes()
    offline = {"POWERCONTEXT_E2E_CACHE": str(passed.folder / "no-runtime")}

    replace_in(manifest, "- Valkey", "- Memcached")
    passed.run("rescore", env=offline).expect(1)
    assert "offline rescore" in passed.report("a")
    assert "1 of 2 accepted" in (passed.output / "index.html").read_text()
    passed.run("rescore", passed.target("a") / "replay.json", "--output", "alone", env=offline).expect(0)

    replace_in(manifest, "Which cache", "What cache")
    assert "no longer fits" in passed.run("rescore", passed.target("a"), env=offline).expect(2).text
    assert not (passed.target("a") / "report.md").exists()
    assert (passed.target("a") / "replay.json").read_bytes() == replay
    assert not (passed.folder / "no-runtime").exists()


def on_a_terminal(project, *arguments):
    """The exit code of `acceptance`, and all that it showed."""
    ours, theirs = pty.openpty()
    command = [BIN / "powercontext-e2e", "acceptance", "--manifest", project.catalog, *arguments]
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with (
        subprocess.Popen(command, cwd=project.folder, env=env, stdout=theirs) as process,
        os.fdopen(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        shown = b""
        while b"Report:" not in shown:
            shown += screen.read(4096)
        return process.wait(), shown.decode()  # before the terminal closes under its last write


def test_fail_fast_skips_the_rest_and_a_terminal_gets_progress_and_colour(project):
    project.scenario("a", remember(CACHE))
    project.scenario("b", {"input": remember(CACHE), "forbidden_memory": ["Valkey"]})
    project.scenario("c", remember(CACHE))
    options = ("--failure-policy", "fail-fast", "-n", "1")
    code, shown = on_a_terminal(project, *options)
    assert code == 1
    assert "0/3" in shown
    assert "\x1b[32maccepted" in shown
    from_the_cache = project.acceptance(*options).expect(1)
    assert not from_the_cache.work("executing")
    assert "1 accepted, 1 rejected, 1 skipped" in from_the_cache.text
    assert not project.target("c").exists()


@pytest.fixture
def doit(tmp_path):
    """The checkout, with its output elsewhere and a stray setting that must not reach a private server."""
    stray = {"POWERCONTEXT_SERVER_DATABASE_KIND": "oceanbase"}
    return Project(ROOT, {"POWERCONTEXT_E2E_OUTPUT": str(tmp_path / "artifacts"), **stray})


@pytest.mark.long
def test_both_databases_through_doit(doit, tmp_path):
    selection = ["--id", "project-database-decision", "--id", "ledger-repair", "--scripted-model"]
    doit.run("acceptance", *selection, "--database", "sqlite", "--database", "seekdb", program=[BIN / "doit"]).expect(0)

    results = Project(tmp_path)
    environment = results.replay("project-database-decision", "seekdb")["environment"]
    assert environment["database"] == "seekdb"
    assert "seekdb" in environment["database_identity"]
    for database in ("sqlite", "seekdb"):
        case = results.evaluation("ledger-repair", database)["cases"][0]
        assert (case["metrics"]["tool_calls"], case["scores"]["harbor_reward_reward"]["value"]) == (28, 1)


def test_doit_passes_on_an_argument_with_an_equals_sign(doit):
    assert "'a=b' matches no workload" in doit.run("status", "--id", "a=b", program=[BIN / "doit"]).expect(2).text
