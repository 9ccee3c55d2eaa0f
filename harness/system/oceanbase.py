"""A disposable database on a real OceanBase cluster. Nothing else on the cluster is read or written."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, NullPool, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from harness.cache import Announce
from harness.errors import InputError, SetupError
from harness.settings import setting
from harness.system.databases import Database, scalar
from harness.system.processes import Supervisor

URL_SETTING = "POWERCONTEXT_E2E_OCEANBASE_URL"
_EXAMPLE = "mysql://USER%40TENANT:PASSWORD@HOST:2881"
_DEFAULT_PORT = 2881
_WAIT_SECONDS = 180
_ACCESS_DENIED = 1045


class AccessDenied(SetupError):
    """Waiting will not help."""


def cluster_url() -> URL:
    """Leaves out any database that the setting names, so that no statement can reach it."""
    if not (given := setting(URL_SETTING)):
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


@contextmanager
def disposable_database(supervisor: Supervisor, announce: Announce) -> Iterator[Database]:
    url = cluster_url()
    version = _wait_for(url, supervisor, announce)
    name = f"pc_e2e_{time.strftime('%Y%m%d_%H%M%S', time.gmtime())}_{secrets.token_hex(4)}"
    _execute(url, f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
    try:
        ours = url.set(drivername="mysql+aoceanbase", database=name).update_query_dict({"charset": "utf8mb4"})
        settings = {"DATABASE_KIND": "oceanbase", "DATABASE_URL": ours.render_as_string(hide_password=False)}
        yield Database(settings, lambda: version)
    finally:
        try:
            _execute(url, f"DROP DATABASE {name}")
        except SetupError as error:  # the verdicts stand all the same
            announce(f"{error}\nDrop the database {name} yourself.")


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


def _execute(url: URL, statement: str) -> None:
    with _explained(url), create_engine(url, poolclass=NullPool).begin() as connection:
        connection.execute(text(statement))


@contextmanager
def _explained(url: URL) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        kind = AccessDenied if error.orig and error.orig.args[:1] == (_ACCESS_DENIED,) else SetupError
        raise kind(f"OceanBase at {url.host}:{url.port} ({URL_SETTING}): {error.orig}") from None
    except (TypeError, ValueError) as error:  # the driver takes the URL's options as arguments
        raise InputError(f"{URL_SETTING} has an option that PyMySQL refuses: {error}.") from None
