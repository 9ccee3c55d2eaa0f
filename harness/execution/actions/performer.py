"""What an action has to work with."""

from dataclasses import dataclass, field

from harness.catalog.actions.values import OWN_SCOPE, Kept
from harness.catalog.matching import composed
from harness.evidence.replay import MemoryEntry, RestartRecord
from harness.execution.gateway import Gateway
from harness.execution.scope import Scope
from harness.system.servers.restarts import Restarter


class NoTarget(Exception):
    """Memory does not hold what an action is to change. That is evidence, and the run goes on."""


@dataclass
class Performer:
    scope: Scope
    gateway: Gateway
    """Records each write for the ledger."""
    restarter: Restarter | None
    """None on a server that others share."""
    restarts: list[RestartRecord]
    before_revising: dict[str, tuple[MemoryEntry, str]] = field(default_factory=dict)
    """By ID, each revised Memory as it was before its last `revise`, and its ETag then."""
    names: dict[str, Kept] = field(default_factory=dict)
    place: tuple[int, ...] = ()
    """Where the action stands in its session."""

    def __post_init__(self) -> None:
        self.names.setdefault(OWN_SCOPE, Kept(self.scope.id))

    def only_entry_with(self, text: str, action: str) -> MemoryEntry:
        active = {entry.id: entry for entry in self.scope.read() if entry.state == "active"}
        found = [entry for entry in active.values() if composed(text) in entry.text]
        if len(found) != 1:
            raise NoTarget(f"`{action}` needs exactly one active Memory that holds '{text}', and {len(found)} do.")
        return found[0]
