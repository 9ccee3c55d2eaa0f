"""`doctor`: tries what a run needs, and prints the fix for whatever is missing. It runs no workload."""

import argparse
import platform
from typing import TYPE_CHECKING

from harness.cli.options import add_build_option
from harness.errors import HarnessError, SetupError

if TYPE_CHECKING:
    from harness.cli.terminal import Terminal
    from harness.execution.executors.local import LocalExecutor


def add_options(parser: argparse.ArgumentParser) -> None:
    add_build_option(parser)


def run(options: argparse.Namespace, terminal: "Terminal") -> int:
    from harness.execution.conditions import Conditions
    from harness.execution.executors.local import LocalExecutor

    working = set()
    with LocalExecutor(
        Conditions.for_build(options.powercontext, options.config, terminal.redactor), terminal.announce
    ) as executor:
        executor.warm_up()
        for name, check in _CHECKS.items():
            try:
                state, found = "ok", check(executor)
                working.add(name)
            except HarnessError as error:
                state, found = "missing", str(error)
            terminal.announce(f"{state:<8} {name:<12} " + found.replace("\n", "\n" + " " * 22))
    if {"runtime", "server"} <= working and working & {"bubblewrap", "docker"}:
        terminal.announce("\n`acceptance` can run. Anything missing above is optional.")
        return 0
    terminal.announce("\n`acceptance` cannot run: it needs the runtime, the server, and bubblewrap or Docker.")
    return SetupError.exit_code


def _python(_: "LocalExecutor") -> str:
    import sqlite3

    if not hasattr(sqlite3.Connection, "enable_load_extension"):
        raise SetupError(
            "This Python cannot load SQLite extensions, which PowerContext needs once embeddings are on. "
            "Install uv or micromamba, delete .venv and run `make setup`."
        )
    return platform.python_version()


def _runtime(executor: "LocalExecutor") -> str:
    runtime = executor.runtime()
    return f"PowerContext {runtime.build.label} and Bub {runtime.versions['bub']}, in {runtime.folder}"


def _server(executor: "LocalExecutor") -> str:
    server = executor.server("sqlite")
    where = f"on {server.database_identity}" if server.is_private else "at your URL"
    return f"PowerContext {server.version} answers {where}"


def _bubblewrap(executor: "LocalExecutor") -> str:
    from harness.sandboxes.needs import TaskNeeds

    with executor.sandboxes(plugin=True).open(TaskNeeds()):
        return "a sandbox opens"


def _docker(executor: "LocalExecutor") -> str:
    from harness.sandboxes.docker.container import require_docker

    require_docker(executor.supervisor)
    return "an engine answers"


def _seekdb(executor: "LocalExecutor") -> str:
    from harness.system.databases.seekdb import has_seekdb

    if not has_seekdb(executor.runtime()):
        raise SetupError("The first run with `--database seekdb` installs it.")
    return "is installed"


def _oceanbase(executor: "LocalExecutor") -> str:
    from harness.system.databases.oceanbase import cluster_url, cluster_version

    return cluster_version(cluster_url(executor.conditions.config))


def _agent_model(executor: "LocalExecutor") -> str:
    if problem := executor.conditions.agent_model_problem:
        raise SetupError(f"{problem} for live workloads, or pass --scripted-model.")
    return f"{executor.conditions.config.setting('BUB_MODEL')} is configured (not called)"


def _server_model(executor: "LocalExecutor") -> str:
    from harness.config import GENERATION_MODEL, SCRIPTED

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
