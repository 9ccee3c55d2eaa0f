"""`powercontext.e2e-paired/v1`: what PowerContext changed, over pairs of runs with it off and on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from harness.analysis.statistics import MIN_UNTIED_PAIRS, Interval, PairedDifference, paired_shares, wilson_interval
from harness.analysis.tally import Tally
from harness.evaluation.result import Ending


@dataclass(frozen=True)
class Pair:
    workload: str
    off: Ending
    on: Ending
    is_deterministic: bool = False
    """No real model took part, so chance cannot explain a failure."""

    @property
    def is_scored(self) -> bool:
        return {self.off, self.on} <= {"passed", "failed"}


@dataclass(frozen=True)
class ArmTotals:
    runs: int
    endings: dict[Ending, int]
    interval: Interval
    """Around the pass rate, in which broken runs count as not passed."""

    @property
    def passed(self) -> int:
        return self.endings["passed"]

    def __str__(self) -> str:
        rate = f"{self.passed} of {self.runs} passed ({self.interval.low:.0%} to {self.interval.high:.0%})"
        return f"{rate}; integration failures: {self.endings['integration failure']}, errors: {self.endings['error']}"


@dataclass(frozen=True)
class Effect:
    """What turning PowerContext on did, for one workload or for all."""

    off: ArmTotals
    on: ArmTotals
    difference: PairedDifference
    """The gain with PowerContext, over the pairs whose two arms were both scored."""
    unscored_pairs: int
    deterministic_failures: int
    """Deterministic runs that failed with PowerContext on."""


@dataclass(frozen=True)
class PairedResult:
    overall: Effect
    """Of all workloads. Each counts once in the gain, however often it ran, because its trials are not independent."""
    workloads: dict[str, Effect]
    schema: Literal["powercontext.e2e-paired/v1"] = "powercontext.e2e-paired/v1"

    @property
    def conclusion(self) -> str:
        if failures := self.overall.deterministic_failures:
            runs = f"{failures} deterministic run{'s' * (failures > 1)}"
            return f"With PowerContext on, the agent failed {runs}, which chance cannot explain."
        difference = self.overall.difference
        untied = difference.wins + difference.losses
        return {
            "better": "The agent does better with PowerContext.",
            "worse": "The agent does worse with PowerContext.",
            "no clear difference": "There is no clear difference: chance could explain these wins and losses.",
            "insufficient evidence": f"This is insufficient evidence: the arms differed on {untied} of "
            f"{difference.pairs} workloads, and a conclusion takes at least {MIN_UNTIED_PAIRS}.",
        }[difference.conclusion]

    @property
    def exit_code(self) -> int:
        overall = self.overall
        has_failed = overall.deterministic_failures > 0 or overall.difference.conclusion == "worse"
        return 3 if overall.unscored_pairs else int(has_failed)


def sum_up_pairs(pairs: Iterable[Pair]) -> PairedResult:
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.workload].append(pair)
    each_workload = {name: _effect([[pair] for pair in group]) for name, group in groups.items()}
    return PairedResult(_effect(list(groups.values())), each_workload)


def _effect(units: Sequence[Sequence[Pair]]) -> Effect:
    pairs = [pair for unit in units for pair in unit]
    scored = [[(pair.off == "passed", pair.on == "passed") for pair in unit if pair.is_scored] for unit in units]
    return Effect(
        off=_arm([pair.off for pair in pairs]),
        on=_arm([pair.on for pair in pairs]),
        difference=paired_shares([unit for unit in scored if unit]),
        unscored_pairs=sum(not pair.is_scored for pair in pairs),
        deterministic_failures=sum(pair.is_deterministic and pair.on == "failed" for pair in pairs),
    )


def _arm(endings: Sequence[Ending]) -> ArmTotals:
    counts = Tally(endings)
    every_ending = {ending: counts[ending] for ending in get_args(Ending)}
    return ArmTotals(len(endings), every_ending, wilson_interval(counts["passed"], len(endings)))
