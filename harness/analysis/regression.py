"""The one rule for a regression, which `compare`, `--baseline` and `campaign compare` share.

regression     it passed in every run and no longer does, or passes less often than chance explains
fix            the same, the other way
inconclusive   it was flaky on both sides, and the rates differ by no more than chance explains
"""

from collections.abc import Collection, Iterable
from typing import Literal, get_args

from harness.analysis.statistics import CONFIDENCE, Rate, fisher_p_value

Change = Literal["regression", "error", "inconclusive", "fix", "not comparable", "unchanged"]
CHANGES: tuple[Change, ...] = get_args(Change)
"""The most important first."""


def change_between(before: Rate, after: Rate) -> Change:
    """How a workload, or one of its facts, probes or checks, changed. Neither rate may include runs in error."""
    if before.share == after.share:
        return "unchanged"
    if 1 in (before.share, after.share) or fisher_p_value(before, after) < 1 - CONFIDENCE:
        return "regression" if after.passed * before.total < before.passed * after.total else "fix"
    return "inconclusive"


def overall_change(changes: Iterable[Change]) -> Change:
    """A workload regresses when any part of it does, even if a threshold still lets it be accepted."""
    return min(changes, key=CHANGES.index)


def exit_code_of(changes: Collection[Change]) -> int:
    """An error comes first, because it may hide a regression."""
    return 3 if "error" in changes else 1 if "regression" in changes else 0
