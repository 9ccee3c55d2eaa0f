"""`doctor`: tries what a run needs, and finds the fix for whatever is missing. It runs no workload."""

import platform
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.config import GENERATION_MODEL, SCRIPTED
from harness.errors import HarnessError, SetupError
from harness.execution.conditions import Conditions
from harness.execution.executors.local import LocalExecutor
from harness.hosts.registry import DEFAULT_HOST
from harness.plumbing.cache import Announce
from harness.sandboxes.docker.opening import require_docker
from harness.sandboxes.needs import TaskNeeds
from harness.system.databases.oceanbase import cluster_url, cluster_version
from harness.system.databases.seekdb import has_seekdb


class Diagnosis(NamedTuple):
    part: str
    works: bool
    detail: str
    """What was found, or the fix."""


def diagnose(conditions: Conditions, announce: Announce) -> Iterator[Diagnosis]:
    """Tries each part in turn."""
    with LocalExecutor(conditions, announce) as executor:
        executor.warm_up()
        for part, check in _CHECKS.items():
            try:
                yield Diagnosis(part, True, check(executor))
            except HarnessError as error:
                yield Diagnosis(part, False, str(error))


def can_run_acceptance(diagnoses: Iterable[Diagnosis]) -> bool:
    working = {each.part for each in diagnoses if each.works}
    return {"runtime", "server"} <= working and bool(working & {"bubblewrap", "docker"})


def _python(_: LocalExecutor) -> str:
    if not hasattr(sqlite3.Connection, "enable_load_extension"):
        raise SetupError(
            "This Python cannot load SQLite extensions, which PowerContext needs once embeddings are on. "
            "Install uv or micromamba, delete .venv and run `make setup`."
        )
    return platform.python_version()


def _runtime(executor: LocalExecutor) -> str:
    runtime = executor.runtime()
    agent = f"{DEFAULT_HOST.name.title()} {DEFAULT_HOST.versions(runtime).agent}"
    return f"PowerContext {runtime.build.label} and {agent}, in {runtime.folder}"


def _server(executor: LocalExecutor) -> str:
    server = executor.server("sqlite")
    where = f"on {server.database_identity}" if server.is_private else "at your URL"
    return f"PowerContext {server.version} answers {where}"


def _bubblewrap(executor: LocalExecutor) -> str:
    with executor.sandboxes.bubblewrap(executor.default_kit()).open(TaskNeeds()):
        return "a sandbox opens"


def _docker(executor: LocalExecutor) -> str:
    require_docker(executor.supervisor)
    return "an engine answers"


def _seekdb(executor: LocalExecutor) -> str:
    if not has_seekdb(executor.runtime()):
        raise SetupError("The first run with `--database seekdb` installs it.")
    return "is installed"


def _oceanbase(executor: LocalExecutor) -> str:
    return cluster_version(cluster_url(executor.conditions.config))


def _agent_model(executor: LocalExecutor) -> str:
    settings = DEFAULT_HOST.settings(executor.conditions.config)
    if problem := settings.model_problem(needs_key=True):
        raise SetupError(f"{problem} for live workloads, or pass --scripted-model.")
    return f"{settings.model} is configured (not called)"


def _server_model(executor: LocalExecutor) -> str:
    if (model := executor.conditions.generation_model) == SCRIPTED:
        raise SetupError(f"The scripted model stands in. Set {GENERATION_MODEL} for a real one.")
    return "your server's own" if executor.conditions.external_url else f"{model} is configured"


_CHECKS = {
    "python": _python,
    "runtime": _runtime,
    "server": _server,
    "bubblewrap": _bubblewrap,
    "docker": _docker,
    "seekdb": _seekdb,
    "oceanbase": _oceanbase,
    "agent model": _agent_model,
    "server model": _server_model,
}
