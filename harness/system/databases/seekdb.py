"""seekdb, OceanBase's embedded engine. It has one database, so each server gets an engine of its own."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import URL

from harness.errors import SetupError
from harness.plumbing.processes import Supervisor
from harness.system.databases.database import Database, answers, scalar
from harness.system.runtime import Runtime


@contextmanager
def running_seekdb(home: Path, runtime: Runtime, supervisor: Supervisor) -> Iterator[Database]:
    """Starts the engine on the data in `home`. PowerContext's own launch would drop the switch against telemetry."""
    socket = home / "run/sql.sock"
    url = URL.create("mysql+pymysql", username="root", database="test", query={"unix_socket": str(socket)})
    socket.parent.mkdir(parents=True, exist_ok=True)
    with (home / "run/seekdb.clients").open("w") as clients:
        fcntl.flock(clients, fcntl.LOCK_SH)  # the engine runs for as long as a client holds this
        # Without --embedded it would listen on every interface, with a root account that has no password.
        command: list[str | Path] = [seekdb_program(runtime), f"--base-dir={home}", "--embedded", "--nodaemon"]
        command += ["--parameter", "memory_budget=1G", "--parameter", "log_disk_size=2G"]
        engine = supervisor.start("seekdb", command, env=supervisor.config.machine_environment, cwd=home)
        try:
            engine.wait_until(is_up := partial(answers, url), seconds=300)
            settings = {"DATABASE_KIND": "seekdb", "DATABASE_PATH": str(home)}
            yield Database(home, settings, scalar(url, "select version()"), is_up)
        finally:
            engine.stop()


def seekdb_program(runtime: Runtime) -> Path:
    if not (program := runtime.dependencies / "pylibseekdb/seekdb").exists():
        raise SetupError("seekdb has no build for this platform. Use --database sqlite.")
    return program


def copy_data(source: Path, destination: Path) -> None:
    for name in ("etc", "store"):
        shutil.copytree(source / name, destination / name)


def has_data(home: Path) -> bool:
    return (home / "store").exists()
