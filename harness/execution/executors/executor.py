"""What the graph asks of whatever executes its targets: this machine, or a cluster."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from harness.catalog.workload import Workload
from harness.evidence.redaction import Redactor
from harness.execution.conditions import Conditions

if TYPE_CHECKING:
    from harness.evidence.replay import Replay


@dataclass(frozen=True)
class Order:
    """One run to make."""

    workload: Workload
    database: str
    arm: Literal["on", "off"] | None = None
    claim: Callable[[], bool] | None = None
    """For a run that must never start twice. A cluster calls it on the worker, and runs only if it returns True."""
    scope_id: str | None = None
    """Continues in the Scope of an earlier run on the same server, where every other run gets a new one."""
    shares_server: bool = False
    """Uses the server that lasts from run to run, where every other run gets a new and empty one."""


@dataclass(frozen=True)
class Collected:
    replay: "Replay"
    job: Path | None
    """Harbor's job folder, redacted. It lasts until the block ends."""
    redactor: Redactor
    """Also knows this run's own token."""


class Executor(Protocol):
    @property
    def closed(self) -> bool:
        """True once the command is ending. Whatever fails after that is our own teardown, not evidence."""

    def warm_up(self, databases: Iterable[str]) -> None: ...

    def collect(self, order: Order) -> AbstractContextManager[Collected]:
        """Makes the run. Several threads may call this at once."""


def open_executor(
    conditions: Conditions, announce: Callable[[str], None], *, hidden: Sequence[Path] = ()
) -> AbstractContextManager[Executor]:
    if conditions.scheduler:
        from harness.execution.executors.cluster import Cluster

        return Cluster(conditions)
    from harness.execution.executors.local import Rig

    return Rig(conditions, announce, hidden=hidden)
