"""seekdb, OceanBase's embedded engine. It has one database, so each server gets an engine of its own."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import distributions
from pathlib import Path

from sqlalchemy import URL

from harness.errors import SetupError
from harness.plumbing.cache import Announce, cached
from harness.plumbing.digests import digest_of, file_sha256
from harness.plumbing.processes import Supervisor
from harness.system.databases.database import Database, answers, scalar
from harness.system.runtime import BASE_PYTHON, PINS, SITE_PACKAGES, Runtime, run_uv

_PACKAGE = "pylibseekdb"


def install_seekdb(runtime: Runtime, supervisor: Supervisor, announce: Announce) -> str:
    """Adds seekdb to a runtime, which is built without it, and returns its version. Builds share one copy."""
    requirement = _requirement(runtime)

    def install(folder: Path) -> None:
        uv = partial(run_uv, supervisor, "Installing seekdb", "pip")
        work = supervisor.folder("build")
        (work / "wanted.in").write_text(requirement)
        resolved = shutil.copy(PINS, work / "resolved.txt")  # the pin holds wherever this build allows it
        uv("compile", "--python", BASE_PYTHON, "--no-deps", work / "wanted.in", "--output-file", resolved)
        uv("install", "--python", BASE_PYTHON, "--no-deps", "--target", folder, "--requirements", resolved)

    key = digest_of([SITE_PACKAGES, requirement, file_sha256(PINS)])
    folder = cached(supervisor.config, "seekdb", key, "seekdb's engine", install, announce)
    with suppress(FileExistsError):
        _package(runtime).symlink_to(folder / _PACKAGE)
    return next(iter(distributions(name=_PACKAGE, path=[str(folder)]))).version


def has_seekdb(runtime: Runtime) -> bool:
    return _package(runtime).exists()


def _package(runtime: Runtime) -> Path:
    return runtime.folder / SITE_PACKAGES / _PACKAGE


def _requirement(runtime: Runtime) -> str:
    """The versions of seekdb that this build of PowerContext accepts."""
    (build,) = distributions(name="powercontext", path=[str(runtime.folder / SITE_PACKAGES)])
    for requirement in build.requires or ():
        if requirement.startswith(_PACKAGE):
            return requirement.partition(";")[0]
    raise SetupError(f"PowerContext {runtime.build.label} does not run on seekdb. Use --database sqlite.")


@contextmanager
def running_seekdb(home: Path, runtime: Runtime, supervisor: Supervisor) -> Iterator[Database]:
    """Starts the installed engine on the data in `home`. PowerContext's own launch would turn its telemetry on."""
    socket = home / "run/sql.sock"
    url = URL.create("mysql+pymysql", username="root", database="test", query={"unix_socket": str(socket)})
    socket.parent.mkdir(parents=True, exist_ok=True)
    with (home / "run/seekdb.clients").open("w") as clients:
        fcntl.flock(clients, fcntl.LOCK_SH)  # the engine runs for as long as a client holds this
        # Without --embedded it would listen on every interface, with a root account that has no password.
        command: list[str | Path] = [_package(runtime) / "seekdb", f"--base-dir={home}", "--embedded", "--nodaemon"]
        command += ["--parameter", "memory_budget=1G", "--parameter", "log_disk_size=2G"]
        engine = supervisor.start("seekdb", command, env=supervisor.config.machine_environment, cwd=home)
        try:
            engine.wait_until(is_up := partial(answers, url), seconds=300)
            settings = {"DATABASE_KIND": "seekdb", "DATABASE_PATH": str(home)}
            yield Database(home, settings, scalar(url, "select version()"), is_up)
        finally:
            engine.stop()


def copy_data(source: Path, destination: Path) -> None:
    for name in ("etc", "store"):
        shutil.copytree(source / name, destination / name)


def has_data(home: Path) -> bool:
    return (home / "store").exists()
