"""`powercontext.e2e-trials/v1`: how reliably each workload passes when it is run several times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from harness.analysis.statistics import Interval
from harness.analysis.tally import Tally

_SHOWN_POWERS = (2, 3, 5, 10)


@dataclass(frozen=True)
class Reliability:
    workload: str
    database: str
    trials: int
    """Errors are among them, and count against the rate."""
    passed: int
    errors: int
    interval: Interval
    pass_power: dict[int, float]
    """pass^k by k: the chance that k trials in a row all pass."""
    flaky: bool
    """Both accepted and rejected."""


@dataclass(frozen=True)
class TrialsResult:
    workloads: tuple[Reliability, ...]
    pass_power: dict[int, float]
    """The mean over the workloads, for each k that all of them reach."""
    schema: Literal["powercontext.e2e-trials/v1"] = "powercontext.e2e-trials/v1"

    @property
    def flaky(self) -> list[Reliability]:
        return [each for each in self.workloads if each.flaky]


def sum_up_trials(verdicts: Mapping[tuple[str, str], Sequence[str]]) -> TrialsResult:
    """Takes the verdicts of the trials that ran, by workload and database."""
    most = max(map(len, verdicts.values()))
    powers = sorted({1, most, *(k for k in _SHOWN_POWERS if k < most)})
    workloads = tuple(_reliability(*key, Tally(each), powers) for key, each in verdicts.items())
    shared = [k for k in powers if all(k in each.pass_power for each in workloads)]
    return TrialsResult(workloads, {k: fmean(each.pass_power[k] for each in workloads) for k in shared})


def _reliability(workload: str, database: str, tally: Tally, powers: Sequence[int]) -> Reliability:
    rate = tally.rate
    return Reliability(
        workload=workload,
        database=database,
        trials=rate.total,
        passed=rate.passed,
        errors=tally["error"],
        interval=rate.interval,
        pass_power={k: chance for k in powers if (chance := rate.pass_power(k)) is not None},
        flaky=tally.is_flaky,
    )
