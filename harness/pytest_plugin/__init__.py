"""The pytest plugin. Every pytest run loads this file, so it imports the rest only when an option or fixture asks."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from harness.commands.server import PrivateServer
    from harness.execution.executors.local import LocalExecutor


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("powercontext", "PowerContext workloads and servers").addoption
    add("--powercontext-workloads", metavar="FILE|DIR", help="make each workload in this catalog a test")
    add("--powercontext-build", metavar="VERSION|CHECKOUT|GIT_URL", help="default: the pinned release")
    add("--powercontext-database", type=str.lower, metavar="NAME", help="sqlite (the default), seekdb or oceanbase")
    add("--powercontext-output", metavar="DIR", help="for evidence and reports (default: in .pytest_cache)")
    add("--powercontext-scripted-model", action="store_true", help="give the agent the scripted model")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.powercontext_workloads:
        from harness.pytest_plugin.workloads import WorkloadTests

        config.pluginmanager.register(WorkloadTests(config))


@pytest.fixture(scope="session")
def _powercontext_executors() -> "Iterator[Callable[[str | None], LocalExecutor]]":
    from harness.commands.server import server_executor
    from harness.config import Config

    with ExitStack() as stack:
        yield cache(lambda build: stack.enter_context(server_executor(build, Config.from_environment())))


@pytest.fixture
def powercontext_server(
    request: pytest.FixtureRequest, _powercontext_executors: "Callable[[str | None], LocalExecutor]"
) -> "Iterator[PrivateServer]":
    """A PowerContext server for this test alone, with `url` and `token`. An indirect parameter names its build."""
    from harness.commands.server import server_of
    from harness.errors import HarnessError

    options = request.config.option
    with ExitStack() as stack:
        try:
            executor = _powercontext_executors(getattr(request, "param", options.powercontext_build))
            server = stack.enter_context(server_of(executor, options.powercontext_database))
        except HarnessError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield server
