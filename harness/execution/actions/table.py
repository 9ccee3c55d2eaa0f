"""The function that performs each action, by its key."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from harness.catalog.actions.action import Action, InScope
from harness.execution.actions import call, memory, scopes, server, together
from harness.execution.actions.performer import Performer

PERFORM: dict[str, Callable[[Any, Performer], None]] = {
    "remember": memory.remember,
    "capture": memory.capture,
    "revise": memory.revise,
    "stale_write": memory.stale_write,
    "forget": memory.forget,
    "restart": server.restart,
    "neighbour": memory.neighbour,
    "flush": memory.flush,
    "merge": memory.merge,
    "restore": memory.restore,
    "undo_merge": memory.undo_merge,
    "tag": memory.tag,
    "search": call.search,
    "together": lambda action, by: together.together(action, by, perform),
    "scope": scopes.scope,
    "share": scopes.share,
    "call": call.call,
}


def perform(action: Action, place: int, by: Performer) -> None:
    """`place` is the action's position in its session."""
    scope = by.scope.named.get(action.in_, by.scope) if isinstance(action, InScope) else by.scope
    PERFORM[action.key()](action, replace(by, scope=scope, place=(*by.place, place)))
