import os

import pytest
from support import Project

from harness.execution.conditions import Conditions
from harness.execution.rig import Rig
from harness.settings import NO_CALLS_HOME
from harness.system.builds import resolve_build

os.environ.update(NO_CALLS_HOME)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def rig():
    with Rig(Conditions(resolve_build(None)), print) as running:
        yield running


@pytest.fixture(scope="session")
def server(rig):
    """A real PowerContext on SQLite with the scripted generation model, for tests that play the user's own server."""
    return rig.server("sqlite")


@pytest.fixture(scope="session")
def own_server(server):
    """The environment that points a command at that server."""
    return {"POWERCONTEXT_CLIENT_SERVER_URL": server.client.url, "POWERCONTEXT_CLIENT_API_TOKEN": server.client.token}
