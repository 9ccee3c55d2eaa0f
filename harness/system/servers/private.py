"""The servers that the harness starts for itself."""

import re
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config import NO_CALLS_HOME, SERVER_PREFIX, Config
from harness.errors import SetupError
from harness.plumbing.cache import Announce, cached
from harness.plumbing.digests import digest_of, is_bytecode, tree_digest
from harness.plumbing.once import StartedOnce
from harness.plumbing.processes import Process, Supervisor
from harness.system.client import Client, ServerError
from harness.system.databases.database import SQLITE_FILE, Database, copy_sqlite, sqlite
from harness.system.runtime import SITE_PACKAGES, Runtime
from harness.system.server import Server
from harness.system.servers.fork_server import SERVER, SERVER_ARGUMENTS, SPEED_UPS, ForkServer
from harness.system.servers.fork_server_main import PORT
from harness.system.servers.migration import db_migrate, has_db_migrate

if TYPE_CHECKING:
    from harness.system.databases.oceanbase import DisposableDatabases

type Settings = Mapping[str, str]

_ALWAYS_SET = {f"{SERVER_PREFIX}HTTP_HOST": "127.0.0.1", f"{SERVER_PREFIX}ACCESS_MODE": "enforced"}
_TOKEN = f"{SERVER_PREFIX}AUTH_TOKEN"
# A database holds the profile of its vectors, and a manifest of the families that its server can process.
_SHAPES_THE_DATABASE = re.compile(
    rf"{SERVER_PREFIX}(INFERENCE_EMBEDDING_(MODEL|PROFILE_ID|DIMENSION|NORMALIZATION)"
    r"|INFERENCE_GENERATION_(MODEL|MODEL_SETTINGS|MAX_REQUESTS|MODEL_CONTEXT_WINDOW_TOKENS)"
    r"|RUNTIME_(DREAM_ENABLED|ARTIFACT_PROCESSING_(FAMILIES|SUPERVISOR_MODE)))"
)
_START_SECONDS = 900  # the first migration on seekdb takes minutes
_READY_SECONDS = 20  # from when it listens


class PrivateServers:
    """Starts servers of one runtime on loopback, each in a process of its own and on a database of its own."""

    def __init__(
        self,
        runtime: Runtime,
        supervisor: Supervisor,
        announce: Announce,
        on_secret: Callable[[str], None],
        usual: Settings,
        *,
        stock: bool,
    ) -> None:
        """Most servers will have the `usual` settings. With `stock`, each is started as a user would start it."""
        self.runtime, self.supervisor = runtime, supervisor
        self._announce, self._usual, self._stock = announce, usual, stock
        self.chosen_settings = NO_CALLS_HOME | _ALWAYS_SET | ({} if stock else {"server start": SPEED_UPS})
        """What the harness sets for every server."""
        self._token = secrets.token_hex(24)
        on_secret(self._token)
        self._started = StartedOnce()
        self._until_the_end = ExitStack()
        if not stock:
            self._fork_server()
        self._memory = self._until_the_end.enter_context(Supervisor(supervisor.config, in_memory=True))

    def close(self) -> None:
        self._until_the_end.close()

    def forget_failures(self) -> None:
        self._started.forget_failures()

    @contextmanager
    def on(self, database: str, settings: Settings, home: Path | None = None) -> Iterator[Server]:
        """A running server. Its data lies in `home`; without one it starts empty, and goes with the server."""
        with self.database(database, settings, home) as ready, self.serving(ready, settings) as server:
            yield server

    @contextmanager
    def database(
        self, name: str, settings: Settings, home: Path | None = None, *, reusable: bool = True
    ) -> Iterator[Database]:
        """One that will be upgraded is not `reusable`."""
        if home and name == "oceanbase":
            raise SetupError(
                "An OceanBase database is dropped when the command ends, and this command needs one that lasts. "
                "Run a server on your cluster, and name it in POWERCONTEXT_CLIENT_SERVER_URL."
            )
        with ExitStack() as stack:
            scratch = self._memory if name == "sqlite" else self.supervisor  # on SQLite every request commits
            is_new = not home
            home = home or stack.enter_context(scratch.temporary_folder(name))
            home.mkdir(parents=True, exist_ok=True)
            if name == "sqlite":
                if is_new and not self._stock and _shaping(settings) == _shaping(self._usual):
                    shutil.copy(self._started("sqlite", self._sqlite_template).result() / SQLITE_FILE, home)
                yield sqlite(home)
            elif name == "seekdb":
                yield stack.enter_context(self._seekdb(home, settings))
            else:
                schema = digest_of(_shaping(settings)) if reusable else secrets.token_hex(8)
                yield stack.enter_context(self._oceanbase(home, settings, schema))

    @contextmanager
    def serving(self, database: Database, settings: Settings) -> Iterator[Server]:
        with ExitStack() as stack:
            port = stack.enter_context(reserved_port())
            scratch = stack.enter_context(self.supervisor.temporary_folder("server"))
            url = f"http://127.0.0.1:{port}"
            server = Server(
                stack.enter_context(closing(Client(url, self._token, self.supervisor.config))), "", database
            )
            stack.callback(lambda: server.process.stop() if server.process else None)
            self._serve(server, settings, scratch / "server.log")
            yield server

    def start_again(self, server: Server, settings: Settings) -> None:
        """Starts this runtime on a stopped server's data, with its address, token and log."""
        assert server.process
        self._serve(server, settings, server.process.log)

    def upgrade(self, server: Server, settings: Settings) -> None:
        """Migrates a stopped server's data to this runtime's schema. Each command counts as the server's process."""
        assert server.process
        assert server.database
        log = server.process.log
        if server.database.kind == "seekdb":
            from harness.system.databases import seekdb

            seekdb.install_seekdb(self.runtime, self.supervisor, self._announce)

        def run(name: str, arguments: Sequence[str]) -> str:
            start = server.log_size()
            process = self._start_for(server, name, arguments, settings, log)
            try:
                status = process.popen.wait(_START_SECONDS)
            except subprocess.TimeoutExpired:
                raise process.failure(f"had not ended after {_START_SECONDS} s") from None
            process.stop()
            if status:
                raise process.failure(f"failed with status {status}")
            return server.log(start)

        db_migrate(self.runtime, server.database, run)

    def migrate(self, database: Database, settings: Settings) -> None:
        """Gives an empty database its schema. A server does that by itself only on an embedded one."""
        env = _environment(self.supervisor.config, database, settings, self.supervisor.folder("tmp"))

        def run(name: str, arguments: Sequence[str]) -> str:
            return self.supervisor.run(name, self._command(*arguments), env=env, cwd=database.home)

        db_migrate(self.runtime, database, run)

    def _serve(self, server: Server, settings: Settings, log: Path) -> None:
        process = self._start_for(server, SERVER, SERVER_ARGUMENTS, settings, log)
        process.wait_until(lambda: _is_listening(_port(server)), seconds=_START_SECONDS)  # only once it has started
        process.wait_until(lambda: _is_ready(server.client), seconds=_READY_SECONDS)
        server.version = server.client.version()

    def _server_environment(self, database: Database, settings: Settings, scratch: Path, port: int) -> dict[str, str]:
        address = {PORT: str(port), _TOKEN: self._token}
        return {**_environment(self.supervisor.config, database, settings, scratch), **_ALWAYS_SET, **address}

    def _start_for(self, server: Server, name: str, arguments: Sequence[str], settings: Settings, log: Path) -> Process:
        """Runs `powercontext` as this server's process."""
        assert server.database
        home, env = server.database.home, self._server_environment(server.database, settings, log.parent, _port(server))
        env[_TOKEN] = server.client.token or ""
        if self._stock:
            server.process = self.supervisor.start(name, self._command(*arguments), env=env, cwd=home, log=log)
        else:
            server.process = self._fork_server().fork(name, arguments, env, home, log)
        return server.process

    def _fork_server(self) -> ForkServer:
        def start() -> ForkServer:
            home, scratch = self.supervisor.folder("fork-server"), self.supervisor.folder("tmp")
            environment = self._server_environment(sqlite(home), self._usual, scratch, port=1)  # it never listens
            return ForkServer(self.runtime, self.supervisor, environment, home)

        return self._started("fork server", start, is_alive=lambda each: each.process.is_alive).result()

    def _command(self, *arguments: str) -> list[str | Path]:
        return [self.runtime.python, "-I", self.runtime.folder / "bin/powercontext", *arguments]

    def _sqlite_template(self) -> Path:
        """Holds an empty database that has its schema, which spares each server a quarter of its start-up."""

        def migrate(template: Path) -> None:
            with self._memory.temporary_folder("sqlite") as new, self.serving(sqlite(new), self._usual):
                copy_sqlite(new, template)

        key = digest_of([self.runtime.folder.name, _shaping(self._usual)])
        what = f"the SQLite template for PowerContext {self.runtime.build.label}"
        return cached(self.supervisor.config, "sqlite-templates", key, what, migrate, announce=lambda _: None)

    @contextmanager
    def _oceanbase(self, home: Path, settings: Settings, schema: str) -> Iterator[Database]:
        def connect() -> "DisposableDatabases":
            from harness.system.databases.oceanbase import DisposableDatabases

            return self._until_the_end.enter_context(closing(DisposableDatabases(self.supervisor, self._announce)))

        def migrate(database: Database) -> None:
            if has_db_migrate(self.runtime):
                self._announce("Migrating a new OceanBase database, which takes a few minutes")
                self.migrate(database, settings)

        with self._started("oceanbase", connect).result().lend(home, schema, migrate) as lent:
            yield lent

    @contextmanager
    def _seekdb(self, home: Path, settings: Settings) -> Iterator[Database]:
        from harness.system.databases import seekdb

        version = seekdb.install_seekdb(self.runtime, self.supervisor, self._announce)

        def migrate(template: Path) -> None:
            with self.supervisor.temporary_folder("seekdb") as new:
                with (
                    seekdb.running_seekdb(new, self.runtime, self.supervisor) as empty,
                    self.serving(empty, _for_a_template(settings)),
                ):
                    pass
                seekdb.copy_data(new, template)

        def find_template() -> Path:
            code = tree_digest(self.runtime.folder / SITE_PACKAGES / "powercontext", is_bytecode)
            key = digest_of([code, version, _shaping(settings)])
            what = f"the seekdb template for PowerContext {self.runtime.build.label}, which takes a few minutes"
            return cached(self.supervisor.config, "seekdb-templates", key, what, migrate, self._announce)

        if not seekdb.has_data(home):
            seekdb.copy_data(self._started(f"seekdb {_shaping(settings)}", find_template).result(), home)
        with seekdb.running_seekdb(home, self.runtime, self.supervisor) as database:
            yield database


def _shaping(settings: Settings) -> dict[str, str]:
    return {name: value for name, value in settings.items() if _SHAPES_THE_DATABASE.fullmatch(name)}


def _for_a_template(settings: Settings) -> dict[str, str]:
    """Many workloads share a template, so nothing else that one of them chose may stop it from being made."""
    models = {name: value for name, value in settings.items() if name.endswith(("_BASE_URL", "_HEADERS"))}
    return (
        {name: value for name, value in settings.items() if not name.startswith(SERVER_PREFIX)}
        | models
        | _shaping(settings)
    )


def _port(server: Server) -> int:
    return int(server.client.url.rpartition(":")[2])


def _environment(config: Config, database: Database, settings: Settings, scratch: Path) -> dict[str, str]:
    return {
        **config.machine_environment,
        **settings,
        **{SERVER_PREFIX + name: value for name, value in database.settings.items()},
        "POWERCONTEXT_HOME": str(database.home),
        "TMPDIR": str(scratch),  # a server that is killed leaves its migration bundle there
    }


@contextmanager
def reserved_port() -> Iterator[int]:
    """A loopback port that a server can listen on, and that Linux gives to no other socket in the meantime."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":
            holder.close()
        yield port


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _is_ready(client: Client) -> bool:
    try:
        return client.send_once("GET", "/health/ready").is_success
    except ServerError:
        return False


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
