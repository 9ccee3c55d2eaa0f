"""doit's own commands over the graph, through the real `doit`, on copies of one executed folder."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, ROOT, Project, replace_in

RELEASED = ROOT / "tests/unit/released"


def doit(project, *arguments):
    """Runs in the checkout, on the project's catalog and output."""
    places = ("--manifest", project.catalog, "--output", project.output)
    return Project(ROOT, project.env).run(*arguments, *places, program=[BIN / "doit"])


def statuses(project, *arguments):
    lines = doit(project, "list", "--status", "--quiet", *arguments).expect(0).text.splitlines()
    return {name: status for status, name in map(str.split, lines)}


def files_in(folder):
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def forbid_what_was_told(project):
    replace_in(project.catalog / "a.yaml", "id: cache", "id: cache\n    forbidden_context: [The cache]")


def test_list_shows_each_stage_with_the_files_that_it_depends_on(passed):
    listed = doit(passed, "list", "--deps", "--quiet", "*:sqlite/a", "summary").expect(0).text
    needs = {words[0]: {Path(each) for each in words[2::2]} for words in map(str.split, listed.strip().split("\n\n"))}
    manifest, folder = passed.catalog / "a.yaml", passed.target("a")
    assert needs == {
        "execute:sqlite/a": {manifest},
        "evaluate:sqlite/a": {manifest, folder / "replay.json"},
        "render:sqlite/a": {folder / "eval-report.json"},
        "summary": {folder / "report.md", passed.target("b") / "report.md"},
    }


def test_an_edited_expectation_is_a_changed_file_for_evaluating_alone(passed):
    assert set(statuses(passed, "*/a", "summary").values()) == {"U"}
    forbid_what_was_told(passed)
    stale = {name for name, status in statuses(passed, "*/a", "*/b", "summary").items() if status == "R"}
    assert stale == {"evaluate:sqlite/a", "summary"}
    info = doit(passed, "info", passed.target("a") / "eval-report.json").expect(1).text
    assert f"have changed:\n    - {passed.catalog / 'a.yaml'}" in info


def test_every_workload_database_and_dream_fixture_has_tasks(project):
    project.env["POWERCONTEXT_E2E_OUTPUT"] = str(project.output)
    asked = ("execute:seekdb/ledger-repair", "execute:sqlite/*.on", "dream:sqlite/refine-*")
    text = Project(ROOT, project.env).run("list", "-sq", *asked, program=[BIN / "doit"]).expect(0).text
    assert {"execute:seekdb/ledger-repair", "dream:sqlite/refine-migration"} < set(text.split())
    assert ".on" in text and not project.output.exists()


@pytest.mark.parametrize("command", ["info", "forget", "clean", "run"])
def test_an_unknown_task_is_named(passed, command):
    assert "Did you mean 'render:sqlite/a'?" in doit(passed, command, "rendr:sqlite/a").expect(2).text


def test_tasks_run_by_name_pattern_and_path_and_go_no_further_than_asked(passed):
    forbid_what_was_told(passed)
    (passed.target("b") / "report.md").unlink()
    assert "Up to date." in doit(passed, "execute:*").expect(0).text
    assert doit(passed, "evaluate:sqlite/a").expect(1).work("evaluating") == {"sqlite/a"}
    assert not list(passed.output.rglob("report.md"))
    both = doit(passed, "-n", "2", "render:*/a", passed.target("b") / "report.md").expect(1)
    assert both.work("rendering") == {"sqlite/a", "sqlite/b"}
    assert not (passed.output / "index.html").exists()
    doit(passed, "summary").expect(1)
    assert "1 of 2 accepted" in (passed.output / "index.html").read_text()


def test_forget_lasts_until_the_task_has_run_also_in_a_moved_folder(passed, tmp_path):
    doit(passed, "forget", "evaluate:sqlite/a", "summary").expect(0)
    moved = Project(shutil.move(passed.folder, tmp_path / "moved"))
    assert moved.status() == {"sqlite/a": "evaluate", "sqlite/b": "nothing"}
    assert moved.acceptance().expect(0).work("evaluating") == {"sqlite/a"}
    assert set(statuses(moved, "*/a", "summary").values()) == {"U"}
    doit(moved, "forget").expect(0)
    assert moved.status() == {"sqlite/a": "execute", "sqlite/b": "execute"}


def test_an_ignored_target_is_skipped_and_is_no_pass(passed):
    doit(passed, "ignore", "evaluate:sqlite/a").expect(0)
    assert statuses(passed, "evaluate") == {"evaluate:sqlite/a": "I", "evaluate:sqlite/b": "U"}
    assert "1 accepted, 1 skipped" in passed.acceptance().expect(0).text
    assert "<skipped" in (passed.output / "junit.xml").read_text()
    forbid_what_was_told(passed)
    assert "doit forget evaluate:sqlite/a" in passed.acceptance("--id", "a").expect(2).text
    assert not (passed.target("a") / "report.md").exists()
    doit(passed, "forget", "evaluate:sqlite/a").expect(0)
    passed.acceptance().expect(1)


def test_an_ignored_dream_fixture_is_skipped(passed):
    doit(passed, "ignore", "dream").expect(0)
    assert "4 skipped" in doit(passed, "dream:*").expect(2).text


def test_what_failed_last_time_starts_first(passed):
    replace_in(passed.catalog / "b.yaml", "- Valkey", "- Valkey\n  forbidden_context: [The cache]")
    passed.acceptance().expect(1)
    doit(passed, "forget", "evaluate").expect(0)
    lines = passed.acceptance("-n", "1").expect(1).text.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("evaluating")] == ["sqlite/b:", "sqlite/a:"]


def test_clean_leaves_the_users_files_and_none_of_ours(passed):
    shutil.copytree(RELEASED / "artifacts", passed.output, dirs_exist_ok=True)
    shutil.copytree(passed.target("a"), passed.output / "baseline/seekdb/a.trial-2")
    shutil.copytree(passed.target("a"), passed.target("a-good"))
    shutil.copy(passed.target("a") / "report.md", passed.target("a") / "kept.md")
    doit(passed, "ignore", "render:sqlite/b").expect(0)
    passed.acceptance("--id", "b", "--id", "typo").expect(2)  # leaves withdrawn files
    before = files_in(passed.output)
    assert "Would remove" in doit(passed, "clean", "-n").expect(0).text
    assert files_in(passed.output) == before
    doit(passed, "clean").expect(0)
    theirs = ("campaigns/", "sqlite/a-good/", "sqlite/a/kept.md")
    assert files_in(passed.output) == {name: time for name, time in before.items() if name.startswith(theirs)}
    assert sorted(path.name for path in passed.output.glob("*/*")) == ["a", "a-good", "nightly", "store.sql"]


def test_clean_of_one_task_from_another_folder_removes_its_files_alone(passed):
    before = files_in(passed.folder)
    elsewhere = ("-f", ROOT / "dodo.py", "-d", ".", "clean", "artifacts/sqlite/a/report.md")
    passed.run(*elsewhere, "--manifest", "catalog", program=[BIN / "doit"]).expect(0)
    assert before.keys() ^ files_in(passed.folder).keys() == {"artifacts/sqlite/a/report.md"}


def test_list_ends_quietly_when_its_reader_has_gone():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([BIN / "doit", "list"], cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_second_rescore_writes_nothing(passed):
    forbid_what_was_told(passed)
    passed.run("rescore").expect(1)
    before = files_in(passed.output)
    passed.run("rescore").expect(1)
    assert files_in(passed.output) == before
    assert passed.status() == {"sqlite/a": "nothing", "sqlite/b": "nothing"}


def test_a_released_replay_is_stale_in_plain_words_and_rescores_with_its_judgements(tmp_path):
    project = Project(shutil.copytree(RELEASED, tmp_path / "released"))
    status = project.run("status", "--manifest", project.catalog, "--id", "accepted").expect(0).text
    assert status.splitlines()[1].endswith("  another version of the harness made it")
    project.run("rescore", project.target("judged")).expect(0)
    evaluation = project.evaluation("judged")
    assert evaluation["rescored"] and evaluation["cases"][0]["scores"]["answer_quality"]["value"] == 1
