"""Uses of Harbor's private names, outside its environments. They are why its version is pinned exactly."""

import logging
import re
from collections.abc import Collection, Mapping
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

import harbor.job
import harbor.utils.env
from harbor.agents.installed.acp import AcpAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.task.config import StepConfig
from harbor.models.trial.result import StepResult
from harbor.trial.multi_step import MultiStepTrial
from harbor.utils.logger import logger as harbor_logger
from rich.progress import Progress

from harness.catalog.tasks.variables import variables_read
from harness.config import Config
from harness.sandboxes.bubblewrap.mounts import KIT

# What the `docker` program needs to find its daemon, its plugins and the credentials for a registry.
_DOCKER_SETTINGS = re.compile(
    r"PATH|HOME|USER|TMPDIR|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|(XDG|DOCKER|BUILDX|BUILDKIT|SSL_CERT)_\w+|(?i:\w+_proxy)"
)
_task_environment: ContextVar[dict[str, str]] = ContextVar("task_environment")
_compose_environment: ContextVar[dict[str, str]] = ContextVar("compose_environment")


def limit_variables(task: Path, names: Collection[str], config: Config) -> None:
    """From here on in this context, Harbor and Compose resolve a task's `${VAR}` among the named variables alone."""
    read = variables_read(task)
    for_docker = [name for name in config.variables if _DOCKER_SETTINGS.fullmatch(name) and name not in read]
    _task_environment.set(config.granted(names))
    _compose_environment.set(config.granted([*for_docker, *names]))


def compose_environment() -> dict[str, str]:
    return _compose_environment.get()


class _TaskOs:
    """Stands in for `os` in the module where Harbor resolves templates."""

    @property
    def environ(self) -> dict[str, str]:
        return _task_environment.get({})


class PreinstalledAcpAgent(AcpAgent):
    """Runs Harbor's own ACP runner from the sandbox's kit, where the stock agent would install it with apt."""

    _RUNNER_VENV_PATH = f"{KIT}/runner"
    _LAUNCHER_REMOTE_PATH = f"{KIT}/bub-acp"

    async def setup(self, environment: BaseEnvironment) -> None:
        self._selected_distribution_kind = "local"

    def _env_sources(self) -> tuple[Mapping[str, str], ...]:
        """Where the headers of an MCP server are resolved."""
        return self._resolved_env_vars, self._extra_env, _task_environment.get({})


class QuietJob(harbor.job.Job):
    """The stock job attaches handlers to a global logger, so parallel jobs would print, and fill each other's logs."""

    def _init_logger(self) -> None:
        self._logger = harbor_logger.getChild("job")


def _stop_after_any_failure(trial: Any, step: StepConfig, result: StepResult) -> bool:
    # Harbor carries on after a failed step as long as its verifier ran.
    return result.exception_info is not None or _stock_rule(trial, step, result)


_stock_rule = MultiStepTrial._should_stop_after_step
MultiStepTrial._should_stop_after_step = _stop_after_any_failure  # type: ignore[method-assign, assignment]
vars(harbor.utils.env)["os"] = _TaskOs()
vars(harbor.job)["capture_job_finished_async"] = lambda *_, **__: None  # its telemetry
vars(harbor.job)["Progress"] = partial(Progress, disable=True)
harbor_logger.addHandler(logging.NullHandler())
harbor_logger.propagate = False
logging.getLogger("harbor").addHandler(logging.NullHandler())
