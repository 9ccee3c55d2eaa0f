from pathlib import Path

import pytest
from deployment import Deployment, Model, Scope

from harness.config import Config
from harness.execution.conditions import Conditions
from harness.execution.executors.local import LocalExecutor
from harness.execution.model_access import server_models
from harness.plumbing.local_http import serving

DATABASES = ("sqlite", "seekdb")


def pytest_addoption(parser):
    parser.addoption("--powercontext", metavar="VERSION|CHECKOUT|GIT_URL", help="default: the pinned release")
    parser.addoption("--database", action="append", choices=DATABASES, help="repeatable (default: both)")


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        metafunc.parametrize("database", metafunc.config.getoption("--database", None) or DATABASES, scope="module")


@pytest.fixture(scope="session")
def build_options(request):
    build = request.config.getoption("--powercontext", None)
    if build and Path(build).exists():
        build = str(Path(build).resolve())  # the commands run in folders of their own
    return ("--powercontext", build) if build else ()


@pytest.fixture(scope="session")
def servers(build_options):
    """The private servers, and the settings that lead to the configured models."""
    conditions = Conditions.for_build(build_options[1] if build_options else None, Config.from_environment())
    with LocalExecutor(conditions, print) as executor, server_models(conditions, executor.runtime()) as models:
        yield executor.servers.private(), models.environment


@pytest.fixture(scope="module")
def deployment(servers, database):
    """With the configured generation model, or else the scripted one."""
    with Deployment(servers, database) as running:
        yield running


@pytest.fixture(scope="module")
def model():
    with serving(stand_in := Model()) as url:
        stand_in.url = url
        yield stand_in


@pytest.fixture(scope="module")
def pinned(servers, database, model):
    """Always with the scripted model, because a baseline holds for one collaborator."""
    with Deployment(servers, database, model.settings) as running:
        yield running


@pytest.fixture
def scope(deployment, request):
    return Scope(deployment, request.node.name)
