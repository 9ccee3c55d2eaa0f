"""What every kind of sandbox gives a run."""

import socket
from contextvars import ContextVar
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from harbor.models.trial.config import EnvironmentConfig


class Sandbox(Protocol):
    """One run's sandbox. tests/conformance holds each kind to the same behaviour."""

    description: str
    listener: socket.socket
    """Accepts the connections that the agent makes to `gateway_url`."""
    gateway_url: str
    home: str
    """The folder for the agent's own state, which is emptied before each step."""
    end_processes: str
    """A script that ends all that the agent started. `$EARLIER` lists what was in /proc before the step."""
    harbor_environment: "EnvironmentConfig"
    """Names the Harbor environment that works in this sandbox. That has an async `reset_between_steps()` too."""


# Harbor builds environments from a configuration that it also writes to disk, so live objects travel beside it.
open_sandbox: ContextVar[Sandbox] = ContextVar("open_sandbox")


def import_path(cls: type) -> str:
    """How Harbor's configuration names a class."""
    return f"{cls.__module__}:{cls.__name__}"
