"""A running PowerContext server: a private one, or the user's own."""

from dataclasses import dataclass
from functools import cached_property

from harness.config import Config
from harness.plumbing.processes import Process
from harness.system.answers import Capabilities
from harness.system.client import Client, ServerError
from harness.system.databases.database import Database


@dataclass
class Server:
    client: Client
    version: str
    database: Database | None = None
    """Nothing public tells this of a server that we did not start."""
    process: Process | None = None
    """A restart replaces it."""

    @property
    def is_private(self) -> bool:
        return self.process is not None

    @property
    def database_identity(self) -> str | None:
        return self.database.identity if self.database else None

    @cached_property
    def searches_by_meaning(self) -> bool:
        """Whether it has an embedding model, and so prepares a context from vectors as well as keywords."""
        return "hybrid" in self.client.read(Capabilities, "GET", "/v1/capabilities").search_modes

    def log_size(self) -> int:
        return self.process.log.stat().st_size if self.process else 0

    def log(self, since: int) -> str:
        """What a private server has logged since its log had that size."""
        if not self.process:
            return ""
        with self.process.log.open("rb") as file:
            file.seek(since)
            return file.read().decode(errors="replace")


def external_server(url: str, config: Config) -> Server:
    client = Client(url, config.setting("POWERCONTEXT_CLIENT_API_TOKEN"), config, is_the_users=True)
    try:
        return Server(client, client.version())
    except ServerError as error:
        raise ServerError(f"{error}\nPOWERCONTEXT_CLIENT_SERVER_URL must name a running PowerContext.") from None
