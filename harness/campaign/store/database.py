"""The database that is the only authority on campaigns: SQLite, or OceanBase through PyMySQL."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Executable, Row, create_engine, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from harness.errors import InputError, SetupError

MIGRATIONS = Path(__file__).with_name("migrations")
VERSION_TABLE = "campaign_schema_version"
LOCK_TABLE = "campaign_schema_lock"
STORE_VARIABLE = "POWERCONTEXT_E2E_STORE"
_WAIT_SECONDS = 60

type StoredRow = Row[*tuple[Any, ...]]


class StoreError(SetupError):
    """The store gave no answer, or refused a statement. The transaction is undone."""


_ON_FAILURE = retry_if_exception_type(StoreError)


def store_url(written: str) -> URL:
    try:
        url = make_url(written)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(Path(str(url.database)).expanduser().resolve()))
    if url.drivername in ("mysql", "mysql+pymysql") and url.database:
        return url.set(drivername="mysql+pymysql")
    raise InputError("--store: must be sqlite:///FILE or mysql+pymysql://USER:PASSWORD@HOST:PORT/DATABASE.")


class Store:
    """Safe to share between threads."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self.file = Path(str(url.database)) if url.drivername == "sqlite" else None
        # Whoever has waited for a campaign's lock must then read what the last holder wrote.
        options: dict[str, Any] = {} if self.file else {"isolation_level": "READ COMMITTED", "pool_pre_ping": True}
        patience = {"timeout": _WAIT_SECONDS} if self.file else {"read_timeout": 2 * _WAIT_SECONDS}
        self._engine = create_engine(url, max_overflow=-1, connect_args=patience, **options)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            raise StoreError(f"The store {self.file or self.url} failed: {error.orig}") from None

    def rows(self, query: Executable) -> Sequence[StoredRow]:
        with self.transaction() as connection:
            return connection.execute(query).all()

    def change(self, statement: Executable) -> int:
        """Returns how many rows met the statement's condition."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def migrate(self) -> None:
        known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.transaction() as connection:
            tables = inspect(connection).get_table_names()
            has_version = VERSION_TABLE in tables
            version = connection.scalar(text(f"select version_num from {VERSION_TABLE}")) if has_version else None
        if self.file and tables and not has_version:
            raise InputError(f"{self.file}: is another program's database. Move it, or pass another --store.")
        if version not in (None, *known):
            raise SetupError(f"The store has schema {version}, from a later release of this package. Upgrade it.")
        if version != known[-1]:
            # seekdb can show a table to one connection a moment after another has made it.
            Retrying(retry=_ON_FAILURE, wait=wait_fixed(1), stop=stop_after_attempt(5), reraise=True)(self._upgrade)

    def _upgrade(self) -> None:
        from alembic import command
        from alembic.config import Config

        with self._migration_lock() as connection:
            config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")

    @contextmanager
    def _migration_lock(self) -> Iterator[Connection]:
        with self.transaction() as holder:
            if self.file:
                holder.execute(text("begin immediate"))
                yield holder
                return
            # An uncommitted row is the lock. On seekdb, GET_LOCK outlives the connection that took it.
            holder.execute(text(f"create table if not exists {LOCK_TABLE} (id integer primary key)"))
            holder.execute(text(f"insert /*+ query_timeout({_WAIT_SECONDS * 10**6}) */ into {LOCK_TABLE} values (1)"))
            with self.transaction() as connection:  # another, as every change of schema commits
                yield connection
            holder.rollback()


def open_store(url: URL, *, create: bool = False) -> Store:
    store = Store(url)
    if store.file and not store.file.exists():
        if not create:
            raise InputError(f"There is no store at {store.file}. Run `campaign create`, or pass --store or --output.")
        store.file.parent.mkdir(parents=True, exist_ok=True)
    store.migrate()
    return store


def retry[T](write: Callable[[], T]) -> T:
    """Waits for the store to come back, so that no result is lost to its outage."""
    return Retrying(retry=_ON_FAILURE, wait=wait_fixed(1))(write)
