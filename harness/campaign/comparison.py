"""Two campaigns side by side, for the workloads that both ran with the same task and expectations."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.campaign.analysis import Analysis, Tally
from harness.evaluation.statistics import CONFIDENCE, Conclusion, Rate, fisher_p_value


@dataclass(frozen=True)
class Difference:
    workload: str
    version: str
    baseline: Tally
    candidate: Tally

    @property
    def conclusion(self) -> Conclusion:
        """By Fisher's exact test, as the runs of two campaigns are not paired."""
        before, after = self.baseline.rate, self.candidate.rate
        if fisher_p_value(Rate(before.total, before.total), Rate(0, after.total)) >= 1 - CONFIDENCE:
            return "insufficient evidence"  # not even all against none would tell
        if fisher_p_value(before, after) >= 1 - CONFIDENCE:
            return "no clear difference"
        return "better" if after.passed * before.total > before.passed * after.total else "worse"


def differences(baseline: Analysis, candidate: Analysis) -> list[Difference]:
    before, after = _judged(baseline), _judged(candidate)
    return [Difference(*key, before[key], after[key]) for key in before if key in after]


def not_comparable(baseline: Analysis, candidate: Analysis) -> Iterator[str]:
    for one, other in ((baseline, candidate), (candidate, baseline)):
        theirs = _judged(other)
        names = {workload for workload, _ in theirs}
        for workload, version in sorted(_judged(one).keys() - theirs.keys()):
            why = "ran it with another task or other expectations" if workload in names else "has no verdict on it"
            yield f"{workload} ({version[:8]}) of {one.campaign.id}: {other.campaign.id} {why}."


def _judged(analysis: Analysis) -> dict[tuple[str, str], Tally]:
    return {key: tally for key, tally in analysis.series().items() if tally.rate.total}
