import json
import os
import shutil
import tarfile

import httpx
import pytest
from support import Project, ask, remember

from harness.config import NO_CALLS_HOME, Config
from harness.execution.conditions import Conditions
from harness.execution.executors.local import LocalExecutor
from harness.plumbing.locks import exclusive
from harness.system.runtime import snapshot_checkout

os.environ.update(NO_CALLS_HOME)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def made_once(tmp_path_factory, name, make):
    """A project that `make` fills once, however many of xdist's workers ask for it."""
    own = tmp_path_factory.getbasetemp()
    project = Project((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / name)
    with exclusive(project.folder, on_wait=lambda: None):
        if not (marker := project.folder / ".made").exists():
            make(project)
            marker.touch()
    return project


@pytest.fixture(scope="session")
def shared_run(request, tmp_path_factory):
    """One command, with the scripted model, for what each selected module writes in its `add_workloads(project)`."""

    def run(project):
        for module in {item.module for item in request.session.items if hasattr(item.module, "add_workloads")}:
            module.add_workloads(project)
        everything = [f"--id={path.stem}" for path in project.catalog.glob("*.yaml")]
        finished = project.acceptance("--scripted-model", *everything, env={"BUB_MODEL": "openai:the-users-own"})
        assert len(finished.work("executing")) == len(everything), finished.text

    return made_once(tmp_path_factory, "shared-run", run)


@pytest.fixture
def passed(tmp_path_factory, tmp_path):
    """A test's own copy of a project in which the task `a` and the scenario `b` were accepted."""

    def run(project):
        probes = [{"id": "cache", "query": "Which cache is Valkey?", "expected_context": ["Valkey"]}]
        told = remember("The cache is Valkey.")
        project.task("a", told, evaluation={"probes": probes})
        project.scenario("b", told, {"input": ask("cache"), "expected_context": ["Valkey"]})
        project.acceptance().expect(0)

    return Project(shutil.copytree(made_once(tmp_path_factory, "passed", run).folder, tmp_path / "passed"))


@pytest.fixture(scope="session")
def executor():
    with LocalExecutor(Conditions.for_build(None, Config.from_environment()), print) as running:
        yield running


@pytest.fixture(scope="session")
def server(executor):
    """A real PowerContext on SQLite with the scripted generation model, for tests that play the user's own server."""
    return executor.server("sqlite")


@pytest.fixture(scope="session")
def own_server(server):
    """The environment that points a command at that server."""
    return {"POWERCONTEXT_CLIENT_SERVER_URL": server.client.url, "POWERCONTEXT_CLIENT_API_TOKEN": server.client.token}


@pytest.fixture(scope="session")
def new_checkout(executor, tmp_path_factory):
    """Returns a function that makes a checkout of the pinned release, to put bugs in."""
    (origin,) = executor.runtime().folder.glob("lib/*/site-packages/powercontext_bub-*/direct_url.json")
    archive = tmp_path_factory.mktemp("release") / "source.tar.gz"
    archive.write_bytes(httpx.get(json.loads(origin.read_bytes())["url"], follow_redirects=True, timeout=120).content)
    with tarfile.open(archive) as source:
        source.extractall(archive.with_name("source"), filter="data")
    (whole,) = archive.with_name("source").iterdir()
    built_from = snapshot_checkout(whole, archive.with_name("snapshot"))
    return lambda: shutil.copytree(built_from, tmp_path_factory.mktemp("checkout") / "powercontext")


@pytest.fixture
def checkout(new_checkout):
    return new_checkout()
