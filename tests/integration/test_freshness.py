"""Each kind of change redoes exactly the work that it makes stale."""

import json
import os
import shutil
import sys

import pytest
import yaml
from support import ROOT, Project, judge_response, remember, replace_in

from harness.plumbing.local_http import error_response, serving

EVALUATION = {
    "expected_memory": ["Valkey"],
    "probes": [{"id": "cache", "query": "Which cache is Valkey?", "expected_context": ["Valkey"]}],
}
MODEL = {"BUB_MODEL": "openai:other", "BUB_API_KEY": "unused"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built"))
    project.task("a", remember("The cache is Valkey."), evaluation=EVALUATION)
    project.scenario("b", "Remember this: the cache is Valkey.", categories=["model"])
    project.acceptance("--id", "a", "--id", "b", "--scripted-model").expect(0)
    return project


@pytest.fixture
def copy(built, tmp_path):
    """At another path, with new timestamps."""
    return Project(shutil.copytree(built.folder, tmp_path / "elsewhere", copy_function=shutil.copy))


def manifest(old, new):
    return lambda project: replace_in(project.catalog / "a.yaml", old, new)


def remove(name):
    return lambda project: (project.target("a") / name).unlink(missing_ok=True)


def damage(name):
    def edit(project):
        if (path := project.target("a") / name).exists():
            path.write_bytes(path.read_bytes().replace(b"Valkey", b"Velkey").replace(b"sqlite", b"sqlitf"))

    return edit


def setting(name, value):
    return lambda project: project.env.update({name: value})


def reorder(project):
    path = project.catalog / "a.yaml"
    path.write_text(f"# A comment.\n{yaml.safe_dump(yaml.safe_load(path.read_text()), sort_keys=True)}")


def edit_task_and_keep_its_timestamp(project):
    path = project.catalog / "tasks/a/steps/s1/instruction.md"
    times = path.stat()
    replace_in(path, "Valkey", "Velkey")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


CHANGES = {
    "nothing": (lambda _: None, "nothing"),
    "comments and key order": (reorder, "nothing"),
    "categories": (manifest("- acceptance", "- acceptance\n- other"), "nothing"),
    "a default spelt out": (manifest("model: false", "model: no\n  max_steps: 50"), "nothing"),
    "a credential": (setting("POWERCONTEXT_SERVER_CURSOR_SIGNING_SECRET", "s" * 40), "nothing"),
    "a model that is not used": (setting("BUB_MODEL", "openai:other"), "nothing"),
    "report missing": (remove("report.md"), "render"),
    "report damaged": (damage("report.md"), "render"),
    "expected fragment": (manifest("- Valkey", "- Redis"), "evaluate"),
    "forbidden fragment": (manifest("id: cache", "id: cache\n    forbidden_context: [Redis]"), "evaluate"),
    "threshold": (manifest("evaluation:", "evaluation:\n  thresholds: {probe_coverage: 2/3}"), "evaluate"),
    "evaluation missing": (remove("eval-report.json"), "evaluate"),
    "evaluation damaged": (damage("eval-report.json"), "evaluate"),
    "task contents": (edit_task_and_keep_its_timestamp, "execute"),
    "a task's file mode": (lambda project: (project.catalog / "tasks/a/tests/test.sh").chmod(0o755), "execute"),
    "execution": (manifest("model: false", "model: false\n  max_steps: 9"), "execute"),
    "capture settings": (manifest("evaluation:", "evaluation:\n  capture_events: true"), "execute"),
    "probe query": (manifest("Which cache", "What cache"), "execute"),
    "server setting": (setting("POWERCONTEXT_SERVER_INFERENCE_EMBEDDING_MODEL", "openai:any"), "execute"),
    "plugin setting": (setting("POWERCONTEXT_BUB_MAX_BYTES", "600"), "execute"),
    "external server": (setting("POWERCONTEXT_CLIENT_SERVER_URL", "http://server.invalid"), "execute"),
    "replay missing": (remove("replay.json"), "execute"),
    "replay damaged": (damage("replay.json"), "execute"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_makes_just_enough_stale(copy, change):
    edit, needs = CHANGES[change]
    edit(copy)
    assert copy.status() == {"sqlite/a": needs}


@pytest.mark.parametrize("options", [["--force"], ["--powercontext", "1.3.0"], ["--sandbox", "docker"]])
def test_an_option_makes_execution_stale(copy, options):
    assert copy.status(*options) == {"sqlite/a": "execute"}


def test_another_database_or_model_makes_execution_stale(copy):
    shutil.copytree(copy.output / "sqlite", copy.output / "seekdb")
    assert copy.status("--database", "seekdb") == {"seekdb/a": "execute"}
    assert copy.status("--id", "b", "--scripted-model") == {"sqlite/b": "nothing"}
    assert copy.status("--id", "b", env=MODEL) == {"sqlite/b": "execute"}


@pytest.mark.parametrize(
    ("file", "needs"),
    [
        ("report/templates/report.md.j2", "render"),
        ("catalog/matching.py", "evaluate"),
        ("execution/collector.py", "execute"),
        ("system/pins.txt", "execute"),
    ],
)
def test_a_change_to_the_harness_makes_just_enough_stale(copy, file, needs):
    shutil.copytree(ROOT / "harness", copy.folder / "harness")
    edited = [sys.executable, "-c", "from harness.cli.main import main; main()"]
    assert copy.status(program=edited) == {"sqlite/a": "nothing"}
    with (copy.folder / "harness" / file).open("a") as source:
        source.write("edited = True\n")
    assert copy.status(program=edited) == {"sqlite/a": needs}


def test_whatever_reruns_says_why_and_nothing_else_is_written(copy):
    files = {path: path.stat().st_mtime_ns for path in copy.output.glob("sqlite/**/*")}
    assert "(0 executed)" in copy.acceptance().expect(0).text
    assert files == {path: path.stat().st_mtime_ns for path in copy.output.glob("sqlite/**/*")}
    manifest("- Valkey", "- Redis")(copy)
    assert "evaluating sqlite/a: the expectations changed" in copy.acceptance().expect(1).text


def test_what_looks_like_a_leftover_counts_once_it_is_pinned(project):
    project.task("a", remember("The cache is Valkey."), evaluation=EVALUATION, files={"tests/expected~": "Valkey"})
    project.acceptance().expect(0)
    assert project.status() == {"sqlite/a": "nothing"}
    project.write("tasks/a/tests/expected~", "Redis")
    assert project.status() == {"sqlite/a": "execute"}


def test_a_judgement_counts_only_for_the_address_that_made_it(copy):
    session = {"input": "Remember this: the cache is Valkey.", "expected_answer": "Noted."}
    copy.scenario("b", session, categories=["model"], evaluation={"judge": "blocking"})
    selection, asked, is_down = ("--id", "b", "--scripted-model"), [], True

    def scripted_judge(request):
        asked.append(mood := request.path.split("/")[1])
        if mood == "strict" and is_down:
            return error_response(400, "down", "Scripted.")
        return judge_response(json.loads(request.body), mood == "lenient", "Scripted.")

    with serving(scripted_judge) as url:
        copy.env = {"POWERCONTEXT_E2E_JUDGE_MODEL": "openai-chat:judge", "OPENAI_API_KEY": "unused"}
        copy.env["OPENAI_BASE_URL"] = f"{url}/lenient"
        assert not copy.acceptance(*selection).expect(0).work("executing")
        assert copy.status(*selection) == {"sqlite/b": "nothing"}
        copy.env["OPENAI_BASE_URL"] = f"{url}/strict"
        copy.run("rescore", copy.target("b")).expect(3)
        copy.acceptance(*selection).expect(3)
        is_down = False
        assert not copy.acceptance(*selection).expect(1).work("executing")
    assert asked == ["lenient", "strict", "strict"]
    copy.env = {}
    copy.run("rescore", copy.target("b")).expect(1)
    assert copy.status(*selection) == {"sqlite/b": "evaluate"}
