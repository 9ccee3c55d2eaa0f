"""A private PowerContext server for a caller's own requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from harness.config import Config
from harness.execution.conditions import Conditions
from harness.execution.executors.local import LocalExecutor
from harness.graph.targets import known_database


@dataclass(frozen=True)
class PrivateServer:
    """A running server with an empty database of its own. Send the token as `Authorization: Bearer TOKEN`."""

    url: str
    token: str = field(repr=False)
    version: str


@contextmanager
def private_server(
    powercontext: str | None = None, database: str | None = None, config: Config | None = None
) -> Iterator[PrivateServer]:
    """Runs a build until the block ends: a version, a checkout or a git URL, and by default the pinned release."""
    with (
        server_executor(powercontext, config or Config.from_environment()) as executor,
        server_of(executor, database) as server,
    ):
        yield server


def server_executor(powercontext: str | None, config: Config) -> LocalExecutor:
    """Starts servers of one build, each after the first in a moment. It never lends the user's own."""
    others = {
        name: value for name, value in config.variables.items() if name.upper() != "POWERCONTEXT_CLIENT_SERVER_URL"
    }
    return LocalExecutor(Conditions.for_build(powercontext, Config(others)), announce=lambda _: None)


@contextmanager
def server_of(executor: LocalExecutor, database: str | None) -> Iterator[PrivateServer]:
    """A new server from the executor, for as long as the block lasts."""
    database = known_database(database or executor.conditions.config.default_database)
    with executor.servers.for_one_run(database) as lent:
        yield PrivateServer(lent.server.client.url, lent.server.client.token or "", lent.server.version)
