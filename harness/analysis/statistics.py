"""Rates and paired differences, with 95% intervals that hold for small samples. Libraries load on first use.

A percentile bootstrap is avoided on purpose: over two wins out of two it reports the interval [1, 1].
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import comb, sqrt
from typing import Literal, NamedTuple

type Conclusion = Literal["better", "worse", "no clear difference", "insufficient evidence"]

CONFIDENCE = 0.95
MIN_UNTIED_PAIRS = 6
"""With fewer pairs that differ, even winning them all could be chance."""


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Rate:
    passed: int
    total: int

    @property
    def share(self) -> float | None:
        return self.passed / self.total if self.total else None

    @property
    def interval(self) -> Interval:
        return wilson_interval(self.passed, self.total)

    def pass_power(self, k: int) -> float | None:
        """pass^k: the unbiased estimate of the chance that k trials all pass."""
        return comb(self.passed, k) / comb(self.total, k) if 0 < k <= self.total else None

    def __str__(self) -> str:
        if self.share is None:
            return "no runs"
        return f"{self.passed} of {self.total} ({self.share:.0%}; {self.interval.low:.0%} to {self.interval.high:.0%})"


@dataclass(frozen=True)
class PairedDifference:
    """How much higher the second value of each pair is than the first. A win is a pair whose second is higher."""

    wins: int
    losses: int
    ties: int
    mean: float | None
    interval: Interval | None
    """None when the pairs cannot give one."""
    p_value: float
    """The exact two-sided sign test, which for passes and failures is McNemar's."""

    @property
    def pairs(self) -> int:
        return self.wins + self.losses + self.ties

    @property
    def conclusion(self) -> Conclusion:
        if self.wins + self.losses < MIN_UNTIED_PAIRS:
            return "insufficient evidence"
        if self.p_value >= 1 - CONFIDENCE:
            return "no clear difference"
        return "better" if self.wins > self.losses else "worse"

    def __str__(self) -> str:
        if self.mean is None:
            return "no pairs"
        interval = f" ({self.interval.low:+.0%} to {self.interval.high:+.0%})" if self.interval else ""
        signs = f"{self.wins} won, {self.losses} lost, {self.ties} tied"
        return f"{self.mean:+.0%}{interval}; {signs}; p = {self.p_value:.2g}"


@cache
def wilson_interval(passed: int, total: int) -> Interval:
    from scipy.stats import binomtest

    if not total:
        return Interval(0.0, 1.0)
    return Interval(*map(float, binomtest(passed, total).proportion_ci(CONFIDENCE, method="wilson")))


def paired_outcomes(pairs: Iterable[tuple[bool, bool]]) -> PairedDifference:
    """Compares pairs of passes and failures. The interval is Bonett and Price's adjusted Wald."""
    from scipy.stats import norm

    signs = _sign_test([second - first for first, second in pairs])
    if not signs.pairs:
        return signs
    size = signs.pairs + 2
    won, lost = (signs.wins + 1) / size, (signs.losses + 1) / size
    margin = float(norm.ppf((1 + CONFIDENCE) / 2)) * sqrt((won + lost - (won - lost) ** 2) / size)
    return replace(signs, interval=Interval(max(-1.0, won - lost - margin), min(1.0, won - lost + margin)))


def paired_means(pairs: Iterable[tuple[float, float]]) -> PairedDifference:
    """Compares pairs of numbers, such as scores. It has Student's interval, unless every difference is the same."""
    from scipy.stats import ttest_1samp

    differences = [round(second - first, 12) for first, second in pairs]
    signs = _sign_test(differences)
    if len(set(differences)) < 2:
        return signs
    return replace(signs, interval=Interval(*map(float, ttest_1samp(differences, 0).confidence_interval(CONFIDENCE))))


def paired_shares(groups: Sequence[Sequence[tuple[bool, bool]]]) -> PairedDifference:
    """Compares pairs in groups, such as each workload's trials. A group counts once, by its mean."""
    from statistics import fmean

    if all(len(group) == 1 for group in groups):
        return paired_outcomes(group[0] for group in groups)
    means = paired_means((fmean(pair[0] for pair in group), fmean(pair[1] for pair in group)) for group in groups)
    if means.interval is None:
        return means
    return replace(means, interval=Interval(max(-1.0, means.interval.low), min(1.0, means.interval.high)))


def fisher_p_value(first: Rate, second: Rate) -> float:
    """How often two sets of independent trials would differ this much by chance alone."""
    from scipy.stats import fisher_exact

    return float(fisher_exact([[rate.passed, rate.total - rate.passed] for rate in (first, second)]).pvalue)


def _sign_test(differences: Sequence[float]) -> PairedDifference:
    from scipy.stats import binomtest

    wins, losses = sum(each > 0 for each in differences), sum(each < 0 for each in differences)
    mean = sum(differences) / len(differences) if differences else None
    p_value = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    return PairedDifference(wins, losses, len(differences) - wins - losses, mean, None, p_value)
