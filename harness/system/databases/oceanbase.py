"""Disposable databases on a real OceanBase cluster. Nothing else on the cluster is read or written."""

import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, column, create_engine, inspect, make_url, select, table, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from harness.config import Config
from harness.errors import InputError, SetupError
from harness.plumbing.cache import Announce
from harness.plumbing.processes import Supervisor
from harness.system.databases.database import Database, answers, scalar

type Rows = dict[str, list[dict[str, object]]]
"""All that a database holds, by table."""

URL_SETTING = "POWERCONTEXT_E2E_OCEANBASE_URL"
_EXAMPLE = "mysql://USER%40TENANT:PASSWORD@HOST:2881"
_DEFAULT_PORT = 2881
_WAIT_SECONDS = 180
_ACCESS_DENIED = 1045


class AccessDenied(SetupError):
    """Waiting will not help."""


def cluster_url(config: Config) -> URL:
    """Leaves out any database that the setting names, so that no statement can reach it."""
    if not (given := config.setting(URL_SETTING)):
        raise InputError(
            f"--database oceanbase needs a cluster. Set {URL_SETTING} to {_EXAMPLE}, "
            "or have Docker start one: POWERCONTEXT_E2E_DATABASE=oceanbase make harness-compose-acceptance."
        )
    unusable = InputError(f"{URL_SETTING} must look like {_EXAMPLE}, with any @ in the user or password as %40.")
    try:
        url = make_url(given.strip())
    except (ArgumentError, ValueError):
        raise unusable from None
    port = url.port or _DEFAULT_PORT
    if url.get_backend_name() != "mysql" or not (url.username and url.host) or "@" in url.host or not 0 < port < 2**16:
        raise unusable
    query = url.difference_update_query(["db", "database"]).query  # either would override the disposable database
    return URL.create("mysql+pymysql", url.username, url.password, url.host, port, query=query)


def cluster_version(url: URL) -> str:
    with _explained(url):
        return scalar(url.update_query_dict({"connect_timeout": "5", "read_timeout": "10"}), "select version()")


class DisposableDatabases:
    """Lends empty databases, and drops them all at the end. A migration takes minutes, so each is used again."""

    def __init__(self, supervisor: Supervisor, announce: Announce) -> None:
        self._url, self._announce = cluster_url(supervisor.config), announce
        self._version = _wait_for(self._url, supervisor, announce)
        self._names: list[str] | None = []
        """None once they are dropped."""
        self._idle: dict[str, list[tuple[URL, Rows]]] = defaultdict(list)
        self._lock = threading.Lock()

    @contextmanager
    def lend(self, home: Path, schema: str, migrate: Callable[[Database], None]) -> Iterator[Database]:
        """A database that holds just what `migrate` puts in a new one. Equal `schema`s can share a migration."""
        with self._lock:
            url, migrated = self._idle[schema].pop() if self._idle[schema] else (self._create(), None)
        ours = url.set(drivername="mysql+aoceanbase").update_query_dict({"charset": "utf8mb4"})
        settings = {"DATABASE_KIND": "oceanbase", "DATABASE_URL": ours.render_as_string(hide_password=False)}
        database = Database(home, settings, self._version, partial(answers, url))
        if migrated is None:
            migrate(database)
            migrated = read_rows(url)
        else:
            restore_rows(url, migrated)
        yield database
        with self._lock:
            self._idle[schema].append((url, migrated))

    def close(self) -> None:
        with self._lock:
            names, self._names = self._names or [], None
        for name in names:
            try:
                with _connected(self._url) as connection:
                    connection.execute(text(f"DROP DATABASE IF EXISTS {name}"))
            except SetupError as error:  # the verdicts stand all the same
                self._announce(f"{error}\nDrop the database {name} yourself.")

    def _create(self) -> URL:
        if self._names is None:
            raise SetupError("No database was created: the run is ending.")
        self._names.append(name := f"pc_e2e_{time.strftime('%Y%m%d_%H%M%S', time.gmtime())}_{secrets.token_hex(4)}")
        with _connected(self._url) as connection:
            connection.execute(text(f"CREATE DATABASE {name} CHARACTER SET utf8mb4"))
        return self._url.set(database=name)


def read_rows(url: URL) -> Rows:
    with _connected(url) as connection:
        return {
            name: [dict(row) for row in connection.execute(select(text("*")).select_from(table(name))).mappings()]
            for name in inspect(connection).get_table_names()
        }


def restore_rows(url: URL, wanted: Rows) -> None:
    """Puts a database back as it was. Truncating, unlike deleting, also resets what its text indexes have counted."""
    with _connected(url) as connection:
        connection.execute(text("SET FOREIGN_KEY_CHECKS = 0"))
        for name, rows in read_rows(url).items():
            quoted = connection.dialect.identifier_preparer.quote(name)
            if name not in wanted:
                connection.execute(text(f"DROP TABLE {quoted}"))
            elif rows != wanted[name]:
                connection.execute(text(f"TRUNCATE TABLE {quoted}"))
                for row in wanted[name]:
                    connection.execute(table(name, *map(column, row)).insert().values(row))


def _wait_for(url: URL, supervisor: Supervisor, announce: Announce) -> str:
    deadline, has_announced = time.monotonic() + _WAIT_SECONDS, False
    while True:
        try:
            return cluster_version(url)
        except SetupError as error:
            if isinstance(error, AccessDenied) or supervisor.closed or time.monotonic() > deadline:
                raise
            if not has_announced:
                announce(f"Waiting up to {_WAIT_SECONDS} s for {error}")
                has_announced = True
        time.sleep(0.5)


@contextmanager
def _connected(url: URL) -> Iterator[Connection]:
    with _explained(url), create_engine(url, poolclass=NullPool).begin() as connection:
        yield connection


@contextmanager
def _explained(url: URL) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        kind = AccessDenied if error.orig and error.orig.args[:1] == (_ACCESS_DENIED,) else SetupError
        raise kind(f"OceanBase at {url.host}:{url.port} ({URL_SETTING}): {error.orig}") from None
    except (TypeError, ValueError) as error:  # the driver takes the URL's options as arguments
        raise InputError(f"{URL_SETTING} has an option that PyMySQL refuses: {error}.") from None
