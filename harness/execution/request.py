"""What an executor is asked to run, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from harness.catalog.workload import Workload
from harness.evidence.redaction import Redactor

if TYPE_CHECKING:
    from harness.evidence.replay import Replay


@dataclass(frozen=True)
class RunRequest:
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
class CollectedRun:
    replay: "Replay"
    job: Path | None
    """Harbor's job folder, redacted. It lasts until the block ends."""
    redactor: Redactor
    """Also knows this run's own token."""
