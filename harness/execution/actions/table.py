"""The function that performs each action, by its key."""

from collections.abc import Callable
from typing import Any

from harness.execution.actions import memory, server
from harness.execution.actions.performer import Performer

PERFORM: dict[str, Callable[[Any, Performer], None]] = {
    "remember": memory.remember,
    "capture": memory.capture,
    "revise": memory.revise,
    "stale_write": memory.stale_write,
    "forget": memory.forget,
    "restart": server.restart,
    "neighbour": memory.neighbour,
}
