"""Which variables reach into a sandbox. They are kept out of Harbor's configuration, which it writes to disk."""

import re
from collections.abc import Collection
from contextvars import ContextVar
from pathlib import Path

from harness.catalog.tasks.variables import variables_read
from harness.config import Config

# What the `docker` program needs to find its daemon, its plugins and the credentials for a registry.
_DOCKER_SETTINGS = re.compile(
    r"PATH|HOME|USER|TMPDIR|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|(XDG|DOCKER|BUILDX|BUILDKIT|SSL_CERT)_\w+|(?i:\w+_proxy)"
)
task_variables: ContextVar[dict[str, str]] = ContextVar("task_variables")
compose_variables: ContextVar[dict[str, str]] = ContextVar("compose_variables")
agent_variables: ContextVar[dict[str, str]] = ContextVar("agent_variables")


def limit_variables(task: Path, names: Collection[str], config: Config) -> None:
    """From here on in this context, Harbor and Compose resolve a task's `${VAR}` among the named variables alone."""
    read = variables_read(task)
    for_docker = [name for name in config.variables if _DOCKER_SETTINGS.fullmatch(name) and name not in read]
    task_variables.set(config.granted(names))
    compose_variables.set(config.granted([*for_docker, *names]))
