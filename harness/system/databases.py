"""The databases that a private server can run on."""

import fcntl
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import SetupError
from harness.settings import NO_CALLS_HOME
from harness.system.processes import Supervisor
from harness.system.runtime import Runtime

if TYPE_CHECKING:
    from sqlalchemy import URL

SEEKDB_DATA = ("etc", "store")


@dataclass(frozen=True)
class Database:
    """A database that is ready for a server: the settings that point to it, and how to ask what it is."""

    settings: dict[str, str]
    identify: Callable[[], str]


def sqlite(folder: Path) -> Database:
    """The runtime is built on the harness's own Python, so both have one SQLite."""
    settings = {"DATABASE_KIND": "sqlite", "DATABASE_URL": f"sqlite+aiosqlite:///{folder / 'powercontext.db'}"}
    return Database(settings, lambda: f"SQLite {sqlite3.sqlite_version}")


@contextmanager
def seekdb(folder: Path, runtime: Runtime, supervisor: Supervisor) -> Iterator[Database]:
    """Starts the engine here, because PowerContext's own launch drops the switch that turns its telemetry off."""
    from sqlalchemy import URL
    from sqlalchemy.exc import DBAPIError

    program = seekdb_program(runtime)
    socket = folder / "run/sql.sock"
    url = URL.create("mysql+pymysql", username="root", database="test", query={"unix_socket": str(socket)})

    def answers() -> bool:
        try:
            return bool(scalar(url, "select 1"))
        except DBAPIError:
            return False

    socket.parent.mkdir(parents=True, exist_ok=True)
    with (folder / "run/seekdb.clients").open("w") as clients:
        fcntl.flock(clients, fcntl.LOCK_SH)  # the engine runs for as long as a client holds this
        # Without --embedded it would listen on every interface, with a root account that has no password.
        command: list[str | Path] = [program, f"--base-dir={folder}", "--embedded", "--nodaemon"]
        command += ["--parameter", "memory_budget=1G", "--parameter", "log_disk_size=2G"]
        engine = supervisor.start("seekdb", command, env={**os.environ, **NO_CALLS_HOME}, cwd=folder)
        try:
            engine.wait_until(answers, seconds=300)
            settings = {"DATABASE_KIND": "seekdb", "DATABASE_PATH": str(folder)}
            yield Database(settings, lambda: scalar(url, "select version()"))
        finally:
            engine.stop()


def seekdb_program(runtime: Runtime) -> Path:
    if not (program := runtime.dependencies / "pylibseekdb/seekdb").exists():
        raise SetupError("seekdb has no build for this platform. Use --database sqlite.")
    return program


def copy_seekdb_data(source: Path, destination: Path) -> None:
    for name in SEEKDB_DATA:
        shutil.copytree(source / name, destination / name)


def scalar(url: "URL", query: str) -> str:
    from sqlalchemy import NullPool, create_engine, text

    with create_engine(url, poolclass=NullPool).connect() as connection:
        return str(connection.scalar(text(query)))
