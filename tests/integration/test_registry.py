"""Tasks from a Harbor registry: a real one, kept in a local file and a local git repository."""

import json
import shutil
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest
import yaml
from support import ROOT, Project, ask, remember, replace_in

from harness.catalog.loading import load_workload
from harness.config import Config
from harness.hosts.dialects import DIALECTS
from harness.plumbing.local_http import json_response, serving

RECALLS = {"probes": [{"id": "queue", "query": "queue", "expected_context": ["Redis"]}]}


def publish(folder, cache=None):
    """A project whose one manifest names a task that only its registry has."""
    project = Project(folder)
    manifest = project.task(
        "queue", remember(f"The queue is in Redis {uuid4().hex}."), ask("queue"), evaluation=RECALLS
    )
    repository = Path(shutil.move(project.catalog / "tasks", folder / "repository"))
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Add a task"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    task = {"name": "queue", "git_url": repository.as_uri(), "path": "queue"}
    project.datasets = [{"name": "shelf", "version": "1.0", "description": "", "tasks": [task]}]
    (folder / "registry.json").write_text(json.dumps(project.datasets))
    replace_in(manifest, "path: tasks", "name: shelf\n  version: '1.0'")
    cache = cache or folder / "cache"
    project.env = {"POWERCONTEXT_E2E_REGISTRY": str(folder / "registry.json"), "POWERCONTEXT_E2E_CACHE": str(cache)}
    return project


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = publish(
        tmp_path_factory.mktemp("registry"), Config.from_environment().cache_folder
    )  # the cache that has the runtime
    project.cached_task = load_workload(project.catalog / "queue.yaml", DIALECTS).task_folder
    assert not project.cached_task.exists()
    try:
        project.acceptance().expect(0)
        yield project
    finally:
        shutil.rmtree(project.cached_task.parent, ignore_errors=True)


def test_a_registry_task_runs_with_its_checksum_on_record(ran):
    replay = ran.replay("queue")
    assert ran.verdict("queue") == "accepted"
    assert replay["harbor"]["task_checksum"] == replay["task"]["dataset"]["checksum"]


def test_fresh_evidence_needs_neither_the_registry_nor_the_cache(ran, tmp_path):
    env = {"POWERCONTEXT_E2E_REGISTRY": str(tmp_path / "gone.json"), "POWERCONTEXT_E2E_CACHE": str(tmp_path / "cache")}
    assert ran.status(env=env) == {"sqlite/queue": "nothing"}
    assert not ran.acceptance(env=env).expect(0).work("executing")
    assert not (tmp_path / "cache").exists()


def test_the_cached_task_is_used_until_it_is_damaged(ran, tmp_path, own_server):
    asked = []
    with serving(lambda request: asked.append(request) or json_response(ran.datasets)) as url:
        env = {"POWERCONTEXT_E2E_REGISTRY": url, **own_server}
        ran.acceptance("--output", tmp_path, env=env).expect(0)
        assert not asked
        (ran.cached_task / "steps/s1/instruction.md").write_text(",false")
        ran.acceptance("--output", tmp_path, env=env).expect(0)
        assert len(asked) == 1


def test_a_downloaded_task_can_be_listed_and_pruned(tmp_path):
    project = publish(tmp_path)
    cache = tmp_path / "cache"
    replace_in(project.catalog / "queue.yaml", "checksum: ", f"checksum: {'a' * 64} # ")  # so that nothing runs
    project.acceptance().expect(2)
    assert list(cache.rglob("task.toml"))
    assert "the task queue of shelf 1.0" in project.run("cache").expect(0).text
    project.run("cache", "prune", "--days", "0").expect(0)
    assert not list(cache.rglob("task.toml"))


def test_a_task_with_another_checksum_is_refused(tmp_path):
    project = publish(tmp_path)
    actual = yaml.safe_load((project.catalog / "queue.yaml").read_text())["dataset"]["checksum"]
    replace_in(project.catalog / "queue.yaml", actual, "a" * 64)
    finished = project.acceptance().expect(2)
    assert "queue.yaml:9" in finished.text
    assert f"has the checksum {actual}" in finished.text
    assert not project.target("queue").exists()


@pytest.mark.parametrize(
    ("old", "new"), [("name: shelf", "name: other"), ("'1.0'", "'2.0'"), ("task_id: queue", "task_id: q*")]
)
def test_what_the_registry_lacks_is_bad_input(tmp_path, old, new):
    project = publish(tmp_path)
    replace_in(project.catalog / "queue.yaml", old, new)
    assert "dataset: the registry has no" in project.acceptance().expect(2).text


@pytest.mark.parametrize("lost", ["registry.json", "repository"])
def test_a_registry_that_cannot_deliver_is_a_setup_error(tmp_path, lost):
    project = publish(tmp_path)
    (tmp_path / lost).rename(tmp_path / "elsewhere")
    finished = project.acceptance().expect(3)
    assert "queue of shelf 1.0 could not be downloaded" in finished.text
    assert str(tmp_path / lost) in finished.text


def test_the_terminal_bench_manifest_is_planned_without_a_download(project):
    env = {"POWERCONTEXT_E2E_REGISTRY": str(project.folder / "none.json")}
    options = ("--manifest", ROOT / "workloads", "--category", "terminal-bench", "--scripted-model")
    assert project.status(*options, env=env) == {"sqlite/terminal-bench-db-wal-recovery": "execute"}
