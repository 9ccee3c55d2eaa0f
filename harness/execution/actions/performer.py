"""What an action has to work with."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harness.catalog.actions.action import Action
from harness.catalog.actions.values import OWN_SCOPE, Kept
from harness.catalog.fields import composed
from harness.evidence.replay import MemoryEntry, RestartRecord
from harness.execution.gateway import Gateway, is_outdated
from harness.execution.scope import Scope
from harness.system.answers import Answer
from harness.system.client import Json
from harness.system.servers.restarts import Restarter

_SECONDS_BETWEEN_NEWS = 5


class LostRace(Exception):
    """Another action of the same `together` changed the Memory first. The ledger checks that one did."""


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
    announce: Callable[[str], None]
    before_revising: dict[str, tuple[MemoryEntry, str]] = field(default_factory=dict)
    """By ID, each revised Memory as it was before its last `revise`, and its ETag then."""
    names: dict[str, Kept] = field(default_factory=dict)
    place: tuple[int, ...] = ()
    """Where the action stands in its session."""

    def __post_init__(self) -> None:
        self.names.setdefault(OWN_SCOPE, Kept(self.scope.id))

    def entries_with(self, text: str, states: Sequence[str]) -> list[MemoryEntry]:
        listed = {entry.id: entry for entry in self.scope.read() if entry.state in states}
        return [entry for entry in listed.values() if composed(text) in entry.text]

    def only_entry_with(self, text: str, action: str, states: Sequence[str] = ("active",)) -> MemoryEntry:
        if len(found := self.entries_with(text, states)) != 1:
            wanted = f"exactly one {' or '.join(states)} Memory"
            raise NoTarget(f"`{action}` needs {wanted} that holds '{text}', and {len(found)} do.")
        return found[0]

    def etag_of(self, path: str) -> str:
        return str(self.scope.client.send("GET", path).headers.get("etag", ""))

    def write[Shape: Answer](
        self, shape: type[Shape], method: str, path: str, body: Json, headers: Mapping[str, str] | None = None
    ) -> Shape:
        """Makes a write that must succeed, unless another in the same `together` came first."""
        response = self.gateway.send(method, path, body, headers)
        if self.gateway.runner and is_outdated(response):
            raise LostRace
        return self.gateway.client.parse(shape, path, response)

    def showing_progress[Item](self, items: Iterable[Item], action: Action) -> Iterator[Item]:
        due = time.monotonic() + _SECONDS_BETWEEN_NEWS
        for done, item in enumerate(items):
            if time.monotonic() > due:
                self.announce(f"{done:,} of {action.size:,} for `{action.key()}`")
                due = time.monotonic() + _SECONDS_BETWEEN_NEWS
            yield item
