"""What the graph asks of whatever executes its targets: this machine, or a cluster."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from harness.execution.conditions import Conditions, InputsOf
from harness.execution.request import CollectedRun, RunRequest


class Executor(Protocol):
    @property
    def closed(self) -> bool:
        """True once the command is ending. Whatever fails after that is our own teardown, not evidence."""

    def warm_up(self, *, agent: bool = True) -> None:
        """Starts what the runs need, ahead of the first. `agent` says whether one of them has an agent."""

    def collect(self, request: RunRequest) -> AbstractContextManager[CollectedRun]:
        """Makes the run. Several threads may call this at once."""


def open_executor(
    conditions: Conditions, announce: Callable[[str], None], inputs_of: InputsOf, *, hidden: Sequence[Path] = ()
) -> AbstractContextManager[Executor]:
    """A cluster's workers refuse a run if `inputs_of` gives them another answer than it gives here."""
    if conditions.scheduler:
        from harness.execution.executors.cluster import ClusterExecutor

        return ClusterExecutor(conditions, inputs_of)
    from harness.execution.executors.local import LocalExecutor

    return LocalExecutor(conditions, announce, hidden=hidden)
