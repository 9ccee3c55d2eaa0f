"""No command changes a file of the user's, and none that fails leaves an earlier pass in view."""

import json
import os

import pytest
from campaign_support import Campaigns
from support import BIN, ROOT, Project, checksum, replace_in

from harness.config import Config
from harness.evidence.ownership import is_ours
from harness.graph.targets import json_files

SUMMARY = ("index.html", "report.md", "summary.md", "junit.xml")
REPORTS = ("sqlite/a/report.md", "sqlite/a/eval-report.json")
REPLAY = "sqlite/a/replay.json"


def snapshot(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def refuses(project, *arguments, naming, **options):
    before = snapshot(project.folder)
    text = project.run(*arguments, **options).expect(2).text
    assert all(name in text for name in naming), text
    assert snapshot(project.folder) == before


def append_a_note(path):
    with path.open("a") as file:
        file.write("My note.\n")


def in_view(project, names=(*SUMMARY, *REPORTS)):
    return [name for name in names if (project.output / name).exists()]


def test_a_site_of_the_users_is_refused_by_every_command_that_would_write_there(passed):
    pages = [*SUMMARY, "comparison.md", "paired/index.html"]
    (site := passed.folder / "site/paired").mkdir(parents=True)
    for name in pages:
        (site.parent / name).write_text("Mine.")
    there = ("--output", "site")
    refuses(passed, "acceptance", "--manifest", passed.catalog, *there, naming=SUMMARY)
    refuses(passed, "rescore", "artifacts", *there, naming=SUMMARY)
    refuses(passed, "rescore", passed.output / REPLAY, *there, naming=["site/report.md"])
    refuses(passed, "compare", "artifacts", "artifacts", *there, naming=["site/comparison.md"])
    refuses(passed, "paired", "--scripted-model", *there, naming=["site/paired/index.html"])
    refuses(passed, "dream", "run", *there, naming=["site/report.md"])


@pytest.mark.parametrize("name", ["index.html", *REPORTS, REPLAY])
def test_an_edited_artifact_is_refused(passed, name):
    append_a_note(passed.output / name)
    refuses(passed, "acceptance", "--manifest", passed.catalog, naming=[name])


def test_links_and_folders_in_the_way_are_refused_together(passed):
    (passed.output / "summary.md").rename(passed.folder / "kept.md")
    (passed.output / "summary.md").symlink_to("../kept.md")
    (passed.output / "junit.xml").unlink()
    (passed.output / "junit.xml").mkdir()
    (passed.target("a") / "history").write_text("Mine.")
    naming = ["summary.md: is a link", "junit.xml: is a folder", "a/history: is in the place of a folder"]
    refuses(passed, "acceptance", "--manifest", passed.catalog, "--force", naming=naming)


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
@pytest.mark.parametrize("names", [SUMMARY, ("sqlite/a/report.md", "sqlite/b/eval-report.json")])
def test_what_was_only_cut_short_is_made_again(passed, names, share):
    paths = [passed.output / name for name in names]
    for path in paths:
        os.truncate(path, int(path.stat().st_size * share))
    assert "(0 executed)" in passed.acceptance().expect(0).text
    assert all(map(is_ours, paths))
    assert passed.status() == {"sqlite/a": "nothing", "sqlite/b": "nothing"}


def test_doit_clean_removes_all_or_nothing(passed):
    passed.env = {"POWERCONTEXT_E2E_OUTPUT": str(passed.output)}
    doit = Project(ROOT, passed.env)
    (theirs := passed.output / "sqlite/stale-write/replay.json").parent.mkdir()
    theirs.write_text('{"mine": true}')
    assert str(theirs) in doit.run("clean", program=[BIN / "doit"]).expect(2).text
    assert theirs.exists() and in_view(passed, SUMMARY) == list(SUMMARY)
    theirs.unlink()
    doit.run("clean", program=[BIN / "doit"]).expect(0)
    assert not in_view(passed, SUMMARY)


@pytest.mark.parametrize(
    ("command", "file"),
    [
        (("campaign", "openclaw", "there"), "skills/powercontext-patrol/SKILL.md"),
        (("validate", "--write-schemas", "there"), "e2e-task-v1.schema.json"),
    ],
)
def test_a_copy_is_written_again_until_the_user_edits_it(project, command, file):
    for _ in range(2):
        project.run(*command).expect(0)
    append_a_note(project.folder / "there" / file)
    refuses(project, *command, naming=[file])


def test_a_campaigns_report_is_guarded_and_an_unstamped_one_is_kept_in_the_history(project):
    campaigns = Campaigns(project)
    campaigns.create("c", plan=[{"workload": "stale-write"}])
    campaigns.run("report", "c").expect(0)
    report = campaigns.folder("c") / "report.md"
    append_a_note(report)
    refuses(project, "campaign", "report", "c", naming=["c/report.md"])
    for page in (pages := list(report.parent.glob("*.*"))):  # as release 0.1.0 wrote them
        page.write_text(page.read_text().partition("\n<!-- stamp")[0] + "An edit that no seal can show.")
    campaigns.run("report", "c").expect(0)
    assert is_ours(report)
    assert ["An edit" in path.read_text() for path in (report.parent / "history").iterdir()] == [True] * len(pages)


def test_another_programs_database_is_no_store(project):
    import sqlite3

    sqlite3.connect(project.folder / "mine.db").execute("create table notes (text)").connection.close()
    refuses(project, "campaign", "list", "--store", "sqlite:///mine.db", naming=["mine.db"])


def test_rescore_finds_no_replay_in_another_commands_folder(tmp_path):
    ours = ["sqlite/a", "sqlite/campaigns", "sqlite/paired"]
    others = ["campaigns/c/runs/0-0/sqlite/a", "campaigns/c/sessions/1/turn-1", "rescored/x", "nightly/sqlite/a"]
    for place in (*ours, *others, "paired/sqlite/a.on", "baseline/sqlite/a"):
        (tmp_path / place).mkdir(parents=True)
        (tmp_path / place / "replay.json").touch()
    assert sorted(str(path.parent.relative_to(tmp_path)) for path in json_files(tmp_path, Config({}))) == ours


@pytest.mark.parametrize(
    "options",
    [("--id", "a", "--id", "typo"), ("--category", "typo"), ("--database", "typo"), ("--baseline", "./nowhere")],
)
def test_a_bad_option_leaves_no_pass_in_view_and_the_next_run_has_nothing_to_do(passed, options):
    before = (passed.target("a") / "report.md").read_bytes()
    passed.acceptance(*options).expect(2)
    assert not in_view(passed)
    again = passed.acceptance().expect(0)
    assert not again.work("executing") | again.work("evaluating")
    assert (passed.target("a") / "report.md").read_bytes() == before


def test_a_withdrawn_pass_does_not_come_back_under_new_expectations(passed):
    manifest = (passed.catalog / "a.yaml").read_text()
    passed.write("a.yaml", "id: [")
    append_a_note(passed.output / "summary.md")
    passed.acceptance().expect(2)
    assert in_view(passed) == ["summary.md"]
    (passed.output / "summary.md").unlink()
    passed.write("a.yaml", manifest.replace("id: cache", "id: cache\n    forbidden_context: [The cache]"))
    assert passed.acceptance().expect(1).work("evaluating") == {"sqlite/a"}


def test_a_wrong_checksum_withdraws_that_target_alone(passed):
    replace_in(passed.catalog / "tasks/a/steps/s1/instruction.md", "The cache", "Our cache")
    assert checksum(passed.catalog / "tasks/a") in passed.acceptance().expect(2).text
    assert in_view(passed, (*SUMMARY, *REPORTS, REPLAY, "sqlite/b/report.md")) == [REPLAY, "sqlite/b/report.md"]


def test_a_refusal_withdraws_a_pass_that_no_longer_holds(passed):
    append_a_note(passed.output / "summary.md")
    replace_in(passed.catalog / "a.yaml", "Which cache", "What cache")
    passed.acceptance().expect(2)
    assert in_view(passed) == ["summary.md"]


def test_a_failed_compare_or_rescore_leaves_no_pass_in_view(passed):
    passed.run("compare", "sqlite", "sqlite").expect(0)
    assert json.loads((passed.output / "comparison.json").read_bytes())["workloads"]
    passed.run("compare", "sqlite", "nowhere").expect(2)
    assert not list(passed.output.glob("comparison.*"))
    passed.run("rescore", passed.output / REPLAY, "--manifest", "nowhere").expect(2)
    assert not in_view(passed)
