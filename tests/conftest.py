import json
import os
import shutil
import tarfile

import httpx
import pytest
from support import Project

from harness.config import NO_CALLS_HOME, Config
from harness.execution.conditions import Conditions
from harness.execution.executors.local import LocalExecutor
from harness.system.runtime import snapshot_checkout

os.environ.update(NO_CALLS_HOME)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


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
