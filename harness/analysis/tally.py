"""Counts verdicts. Every total, pass rate and exit code that covers several runs starts from a `Tally`."""

from collections import Counter

from harness.analysis.statistics import Rate

VERDICTS = ("accepted", "rejected", "error")
"""From the best to the worst."""


class Tally(Counter[str]):
    """How many runs have each verdict. A run without one counts under the reason, such as `skipped` or `missed`."""

    @property
    def rate(self) -> Rate:
        """The pass rate. Errors count against it, and runs without a verdict are left out."""
        return Rate(self["accepted"], sum(self[verdict] for verdict in VERDICTS))

    @property
    def is_flaky(self) -> bool:
        return bool(self["accepted"] and self["rejected"])

    @property
    def exit_code(self) -> int:
        return 3 if self["error"] else 1 if self["rejected"] else 0

    def __str__(self) -> str:
        names = (*VERDICTS, *sorted(self.keys() - VERDICTS))
        return ", ".join(f"{self[name]} {name}" for name in names if self[name])
