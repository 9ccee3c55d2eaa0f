"""One target's line in a summary."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast
from urllib.parse import quote

from harness.analysis.tally import Tally

type Work = Literal["executed", "evaluated", "reused", "none"]
type Arm = Literal["on", "off"]


class Attempt(NamedTuple):
    """Which of a workload's runs a target is. Its folder is named by the workload's ID and `suffix`."""

    trial: int = 1
    arm: Arm | None = None

    @property
    def suffix(self) -> str:
        return (f".trial-{self.trial}" if self.trial > 1 else "") + (f".{self.arm}" if self.arm else "")

    @staticmethod
    def of_folder(folder: str) -> "Attempt":
        found = re.search(r"(?:\.trial-(\d{1,9}))?(?:\.(on|off))?$", folder)
        assert found
        return Attempt(int(found[1] or 1), cast(Arm | None, found[2]))


@dataclass(frozen=True)
class Outcome:
    workload: str
    database: str
    verdict: Literal["accepted", "rejected", "error", "skipped"]
    headline: str
    report: str | None = None
    """The path of its report from the output folder, when it has one."""
    rescored: bool = False
    work: Work = "none"
    """What this command did for it."""
    attempt: Attempt = field(default_factory=Attempt)
    seal: str | None = None
    """Of its evaluation, which lies beside its report."""

    @property
    def link(self) -> str:
        return quote(self.report or "")


def exit_code(outcomes: Iterable[Outcome]) -> int:
    """A skipped target is neither a pass nor a failure. With no other, nothing was tested."""
    tally = Tally(outcome.verdict for outcome in outcomes)
    return tally.exit_code if tally.rate.total else 2
