"""Two campaigns side by side, for the workloads that both ran with the same task and expectations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.analysis.statistics import CONFIDENCE, Conclusion, Rate, fisher_p_value
from harness.campaign.results.findings import Analysis, Tally


@dataclass(frozen=True)
class Difference:
    workload: str
    version: str
    baseline: Tally
    candidate: Tally

    @property
    def conclusion(self) -> Conclusion:
        """By Fisher's exact test, as the runs of two campaigns are not paired.

        As in `compare`, a workload that passed every run and is now rejected is worse, however few the runs.
        """
        before, after = self.baseline.rate, self.candidate.rate
        if before.passed == before.total and self.candidate.counts["rejected"]:
            return "worse"
        if fisher_p_value(Rate(before.total, before.total), Rate(0, after.total)) >= 1 - CONFIDENCE:
            return "insufficient evidence"  # not even all against none would tell
        if fisher_p_value(before, after) >= 1 - CONFIDENCE:
            return "no clear difference"
        return "better" if after.passed * before.total > before.passed * after.total else "worse"


def exit_code(found: Sequence[Difference], candidate: Analysis) -> int:
    """An error of the candidate's may hide a regression, so it never passes."""
    if any(run.verdict == "error" for run in candidate.runs):
        return 3
    return int(any(each.conclusion == "worse" for each in found))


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
