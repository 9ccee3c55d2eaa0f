"""Small samples must not look conclusive."""

import pytest
from scipy.stats import multinomial

from harness.analysis.pairs import Pair, sum_up_pairs
from harness.analysis.statistics import Rate, paired_outcomes

WIN, LOSS, TIE = (False, True), (True, False), (True, True)


@pytest.mark.parametrize(
    ("pairs", "conclusion"),
    [
        ([], "insufficient evidence"),
        ([WIN] * 5 + [TIE] * 100, "insufficient evidence"),
        ([WIN] * 6, "better"),
        ([LOSS] * 6, "worse"),
        ([WIN] * 6 + [LOSS], "no clear difference"),
    ],
)
def test_a_conclusion_takes_six_untied_pairs(pairs, conclusion):
    assert paired_outcomes(pairs).conclusion == conclusion


@pytest.mark.parametrize("size", [2, 5, 10])
def test_the_paired_interval_covers_the_truth_in_small_samples(size):
    chances, covered = (0.6, 0.1, 0.3), 0
    for wins, losses in ((won, lost) for won in range(size + 1) for lost in range(size + 1 - won)):
        ties = size - wins - losses
        low, high = paired_outcomes([WIN] * wins + [LOSS] * losses + [TIE] * ties).interval
        covered += multinomial.pmf([wins, losses, ties], size, chances) * (low <= 0.5 <= high)
    assert covered > 0.92


def test_repeating_two_workloads_does_not_make_them_many():
    result = sum_up_pairs(Pair(name, "failed", "passed") for name in "ab" for _ in range(20))
    assert result.overall.difference.conclusion == "insufficient evidence"
    assert result.workloads["a"].difference.conclusion == "better"


def test_pass_power_counts_the_sets_of_trials_that_all_passed():
    assert [Rate(3, 4).pass_power(k) for k in (1, 2, 4, 5)] == [3 / 4, 3 / 6, 0, None]
