"""One target's line in a summary."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

type Work = Literal["executed", "evaluated", "reused", "none"]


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

    @property
    def link(self) -> str:
        return quote(self.report or "")


def exit_code(outcomes: Iterable[Outcome]) -> int:
    verdicts = {outcome.verdict for outcome in outcomes}
    return 3 if "error" in verdicts else 0 if verdicts == {"accepted"} else 1
