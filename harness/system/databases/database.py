"""What a private server needs to know of its database."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import URL


SQLITE_FILE = "powercontext.db"


@dataclass(frozen=True)
class Database:
    """A database that is ready for a server."""

    home: Path
    """The server's own folder, which holds an embedded database's files."""
    settings: dict[str, str]
    identity: str
    """What the database says it is."""
    is_up: Callable[[], bool] = lambda: True

    @property
    def kind(self) -> str:
        return self.settings["DATABASE_KIND"]


def sqlite(home: Path) -> Database:
    """The file is named from the server's working folder, so that every server has the same settings."""
    settings = {"DATABASE_KIND": "sqlite", "DATABASE_URL": f"sqlite+aiosqlite:///{SQLITE_FILE}"}
    return Database(home, settings, f"SQLite {sqlite3.sqlite_version}")  # the runtime is built on our own Python


def copy_sqlite(source: Path, destination: Path) -> None:
    """Copies the database of one server's folder into another's. The first server may be running."""
    with (
        closing(sqlite3.connect(source / SQLITE_FILE)) as original,
        closing(sqlite3.connect(destination / SQLITE_FILE)) as copy,
    ):
        original.backup(copy)


def scalar(url: "URL", query: str) -> str:
    from sqlalchemy import NullPool, create_engine, text

    with create_engine(url, poolclass=NullPool).connect() as connection:
        return str(connection.scalar(text(query)))


def answers(url: "URL") -> bool:
    from sqlalchemy.exc import DBAPIError

    try:
        return bool(scalar(url, "select 1"))
    except DBAPIError:
        return False
