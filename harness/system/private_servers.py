"""The servers that the harness starts for itself."""

import json
import os
import re
import secrets
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.cache import Announce, cached
from harness.digests import digest_of, tree_digest
from harness.errors import SetupError
from harness.settings import NO_CALLS_HOME, setting
from harness.system import databases, server_main
from harness.system.client import Client, ServerError
from harness.system.configuration import SERVER_PREFIX
from harness.system.databases import Database
from harness.system.processes import Supervisor
from harness.system.runtime import SITE_PACKAGES, Runtime
from harness.system.server import Server

_START_SECONDS = 900  # the first migration on seekdb takes minutes


@dataclass(frozen=True)
class PrivateServers:
    """Starts servers of one runtime on loopback, each with a random token and a database of its own."""

    runtime: Runtime
    supervisor: Supervisor
    settings: Mapping[str, str]
    announce: Announce
    on_secret: Callable[[str], None]

    @contextmanager
    def on(self, database: str, folder: Path | None = None) -> Iterator[Server]:
        """A running server. Its data lies in `folder`, or in scratch space."""
        if folder and database == "oceanbase":
            raise SetupError(
                "An OceanBase database is dropped when the command ends, and this command needs one that lasts. "
                "Run a server on your cluster, and name it in POWERCONTEXT_CLIENT_SERVER_URL."
            )
        folder = folder or self.supervisor.folder(database)
        folder.mkdir(parents=True, exist_ok=True)
        with self._database(database, folder) as ready, self._serving({folder: ready}) as (server,):
            yield server

    @contextmanager
    def on_throwaway_sqlite(self, count: int) -> Iterator[list[Server]]:
        """Servers that are set up for throughput. Every request commits, so their data is in memory if it can be."""
        with Supervisor(in_memory=True) as memory:
            homes = [memory.folder("sqlite") for _ in range(count)]
            with self._serving({home: databases.sqlite(home) for home in homes}, pinned=True) as servers:
                yield servers

    @contextmanager
    def _serving(self, database_by_home: Mapping[Path, Database], *, pinned: bool = False) -> Iterator[list[Server]]:
        """Only `pinned` servers can be several."""
        token = secrets.token_hex(24)
        self.on_secret(token)
        homes, ports = list(database_by_home), free_ports(len(database_by_home))
        shared = {"HTTP_HOST": "127.0.0.1", "ACCESS_MODE": "enforced", "AUTH_TOKEN": token}
        copies = [
            self._own_settings(home, {**shared, "HTTP_PORT": str(port), **database_by_home[home].settings})
            for home, port in zip(homes, ports, strict=True)
        ]
        env = {**self._environment(), **copies[0], server_main.COPIES: json.dumps(copies if pinned else [])}
        command = self._command("run", "--no-env-file")
        process = self.supervisor.start("The PowerContext server", command, env=env, cwd=homes[0])
        try:
            clients = [Client(f"http://127.0.0.1:{port}", token) for port in ports]
            process.wait_until(
                lambda: all(map(_is_listening, ports)) and all(map(_is_ready, clients)), seconds=_START_SECONDS
            )
            process.popen.send_signal(server_main.READY)
            yield [
                Server(client, client.version(), database.identify(), process)
                for client, database in zip(clients, database_by_home.values(), strict=True)
            ]
        finally:
            process.stop()

    def migrate(self, database: Database, home: Path) -> None:
        """Gives an empty database its schema. A server does that by itself only on an embedded one."""
        env = self._environment() | self._own_settings(home, database.settings)

        def step(name: str, *options: str) -> str:
            common = ("--evidence-dir", str(home / "migration"), "--lock-coordination", "single-host")
            command = self._command("db-migrate", name, *common, *options)
            return self.supervisor.run(f"PowerContext's `db-migrate {name}`", command, env=env, cwd=home)

        plan = step("plan", "--backup", "auto")
        if not (plan_id := re.search(r'"plan_id": "([^"]+)"', plan)):
            raise SetupError(f"PowerContext's `db-migrate plan` named no plan: {plan}")
        step("apply", "--backup", "auto", "--plan-id", plan_id[1], "--yes", "--maintenance-confirmed")
        step("verify")

    def _command(self, *arguments: str) -> list[str | Path]:
        return [self.runtime.python, "-I", server_main.__file__, "server", *arguments]

    def _environment(self) -> dict[str, str]:
        # Providers' keys, proxies and certificates pass through; exporters and other deployments' settings do not.
        dropped = ("POWERCONTEXT_", "OTEL_", "LOGFIRE_")
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith(dropped)}
        no_proxy = ",".join(filter(None, ("127.0.0.1", setting("NO_PROXY"))))
        return {**inherited, **self.settings, **NO_CALLS_HOME, "NO_PROXY": no_proxy, "no_proxy": no_proxy}

    def _own_settings(self, home: Path, ours: Mapping[str, str]) -> dict[str, str]:
        return {
            **{SERVER_PREFIX + name: value for name, value in ours.items()},
            "POWERCONTEXT_HOME": str(home),
            "TMPDIR": str(self.supervisor.folder("tmp")),  # a server that is killed leaves its migration bundle there
        }

    @contextmanager
    def _database(self, name: str, folder: Path) -> Iterator[Database]:
        if name == "sqlite":
            yield databases.sqlite(folder)
            return
        if name == "oceanbase":
            from harness.system.oceanbase import disposable_database

            with disposable_database(self.supervisor, self.announce) as database:
                if not self.runtime.versions["powercontext"].startswith("1.3."):  # 1.3 makes its schema as it starts
                    self.announce("Migrating a new OceanBase database, which takes a few minutes")
                    self.migrate(database, folder)
                yield database
            return
        if not (folder / "store").exists():
            databases.copy_seekdb_data(self._seekdb_template(), folder)
        with databases.seekdb(folder, self.runtime, self.supervisor) as database:
            yield database

    def _seekdb_template(self) -> Path:
        def migrate(template: Path) -> None:
            folder = self.supervisor.folder("seekdb")
            with databases.seekdb(folder, self.runtime, self.supervisor) as database, self._serving({folder: database}):
                pass
            databases.copy_seekdb_data(folder, template)

        # Any code may shape the schema, and so may the models' settings. Their addresses and keys do not.
        code = tree_digest(self.runtime.folder / SITE_PACKAGES / "powercontext", ignore=("__pycache__",))
        shaping = {name: value for name, value in self.settings.items() if not name.endswith(("_BASE_URL", "_KEY"))}
        key = digest_of([code, self.runtime.versions.get("pylibseekdb"), shaping])
        what = f"the migrated seekdb template for PowerContext {self.runtime.build.label}, which takes a few minutes"
        return cached("seekdb-templates", key, what, migrate, self.announce)


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _is_ready(client: Client) -> bool:
    try:
        client.call("GET", "/health/ready")
    except ServerError:
        return False
    return True
