"""`powercontext.e2e-comparison/v1`: what changed from one set of runs to another."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from harness.analysis.regression import Change, exit_code_of
from harness.analysis.statistics import Interval, PairedDifference

Kind = Literal["fact", "memory", "probe", "session", "check"]
"""A `fact` is a fragment expected in a context, and a `memory` one expected in Memory."""


@dataclass(frozen=True)
class Seen:
    """One probe, fact or check on one side: in how many trials it held, and its first failure, if it had one."""

    passed: int
    lost_at: str | None = None
    detail: str | None = None
    context: tuple[str, ...] | None = None

    @property
    def state(self) -> str:
        return f"lost at {self.lost_at}" if self.lost_at else "failed" if self.detail else "passed"


@dataclass(frozen=True)
class Part:
    """One fact, probe or check of a workload."""

    kind: Kind
    name: str
    question: str | None = None
    """The probe or session that expects a fact."""
    query: str | None = None
    expected: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        if self.kind == "fact":
            return f"\"{self.name}\" for '{self.question}'"
        if self.kind == "memory":
            return f'"{self.name}" in Memory' + (f" after '{self.question}'" if self.question else "")
        return f"{self.kind} '{self.name}'"


@dataclass(frozen=True, kw_only=True)
class PartChange(Part):
    change: Change
    before: Seen
    after: Seen


@dataclass(frozen=True)
class Summary:
    """One workload on one side."""

    verdict: str
    """The worst of its trials."""
    headline: str
    passed: int
    trials: int
    diagnostics: dict[str, float]
    """Time and usage, as means over the trials. A figure that any trial lacks is left out."""

    @property
    def result(self) -> str:
        return self.verdict if self.trials == 1 else f"{self.passed} of {self.trials}"


@dataclass(frozen=True)
class WorkloadChange:
    workload: str
    database: str
    change: Change
    headline: str
    before: Summary | None
    after: Summary | None
    findings: tuple[PartChange, ...] = ()
    p_value: float | None = None
    """Of Fisher's exact test on the two pass rates. None for a single trial."""


@dataclass(frozen=True)
class Totals:
    """One side, over the workloads that could be compared."""

    label: str
    passed: int
    """The workloads that were accepted in every trial."""
    total: int
    interval: Interval


@dataclass(frozen=True)
class Comparison:
    before: Totals
    after: Totals
    difference: PairedDifference
    workloads: tuple[WorkloadChange, ...]
    caveats: tuple[str, ...]
    schema: Literal["powercontext.e2e-comparison/v1"] = "powercontext.e2e-comparison/v1"

    @cached_property
    def counts(self) -> Counter[Change]:
        return Counter(each.change for each in self.workloads)

    @property
    def tally(self) -> str:
        plurals = {"regression": "regressions", "fix": "fixes", "error": "errors"}
        counts = ({"regression": 0} | self.counts).items()
        return ", ".join(f"{count} {name if count == 1 else plurals.get(name, name)}" for name, count in counts)

    @property
    def exit_code(self) -> int:
        return exit_code_of(self.counts)
