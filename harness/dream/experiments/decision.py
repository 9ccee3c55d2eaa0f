"""The registered comparison and its exit gate. No I/O.

Each workload falls in one stratum, and only `paired` ones are compared, by the shadow's gain over the baseline.
A missing score is never guessed, and the better of two is never taken.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from statistics import mean
from typing import Literal

from harness.analysis.statistics import PairedDifference, paired_means
from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import Cost, DreamAttempt, ExperimentArm, known_total
from harness.dream.experiments.registration import ExperimentSpec
from harness.dream.experiments.review import Score, item_of
from harness.dream.recording.validators import GUARDRAILS

type Stratum = Literal[
    "paired", "shadow ineligible", "baseline ineligible", "no eligible proposal", "rescue", "baseline only", "stopped"
]

ARMS: tuple[ExperimentArm, ...] = ("baseline", "shadow")


@dataclass(frozen=True)
class Proposal:
    attempt: DreamAttempt
    scores: tuple[Score, ...]
    is_reviewed: bool

    @property
    def quality(self) -> Fraction | None:
        """The reviewers' mean, once enough of them have scored it."""
        return mean(Fraction(str(each.score)) for each in self.scores) if self.is_reviewed else None


@dataclass(frozen=True)
class Row:
    workload: str
    bundle: Bundle
    stratum: Stratum
    proposals: Mapping[ExperimentArm, Proposal]

    @property
    def difference(self) -> Fraction | None:
        if self.stratum != "paired":
            return None
        baseline, shadow = (self.proposals[arm].quality for arm in ARMS)
        return None if baseline is None or shadow is None else shadow - baseline


@dataclass(frozen=True)
class Point:
    """An arm's means over the scored pairs."""

    quality: float
    tokens: float

    def dominates(self, other: "Point") -> bool:
        return self != other and self.quality >= other.quality and self.tokens <= other.tokens


@dataclass(frozen=True)
class Effort:
    items: int
    reviewers: int
    scores: int
    synthetic: int
    minutes: float | None
    """Of the scores that give a time."""
    untimed: int
    spreads: tuple[float, ...]
    """Highest less lowest score, for each item that several reviewers scored."""
    dispositions: dict[str, int]

    @property
    def disagreements(self) -> int:
        return sum(spread > 0 for spread in self.spreads)


@dataclass(frozen=True)
class Gate:
    decision: Literal["continue", "stop", "awaiting review"]
    reasons: tuple[str, ...]


class ExperimentResult:
    def __init__(self, spec: ExperimentSpec, bundles: Mapping[str, Bundle], scores: Sequence[Score]) -> None:
        self.spec = spec
        given: dict[str, list[Score]] = {}
        for score in scores:
            given.setdefault(score.item, []).append(score)
        self._items: dict[str, Proposal] = {}
        self.rows = []
        for name, bundle in bundles.items():
            proposals = {}
            for attempt in bundle.attempts:
                own = given.get(item := item_of(bundle, attempt), []) if attempt.is_eligible else []
                proposals[attempt.arm] = Proposal(attempt, (*own,), len(own) >= spec.review.reviewers)
                if attempt.is_eligible:
                    self._items[item] = proposals[attempt.arm]
            self.rows.append(Row(name, bundle, _stratum(bundle, spec), proposals))
        self.pairs = [row for row in self.rows if row.difference is not None]
        self.strata = Counter(row.stratum for row in self.rows)
        self.stopped = next((row.bundle.stopped for row in self.rows if row.bundle.stopped), None)

    def attempts(self, arm: ExperimentArm) -> list[DreamAttempt]:
        return [row.proposals[arm].attempt for row in self.rows if arm in row.proposals]

    def cost(self, arm: ExperimentArm) -> Cost:
        """What all of an arm's attempts cost, including those that failed or were discarded."""
        return Cost.total(each.cost for each in self.attempts(arm))

    @property
    def setup_ms(self) -> int | None:
        return known_total(row.bundle.execution.setup_ms for row in self.rows)

    @cached_property
    def difference(self) -> PairedDifference:
        return paired_means((0, float(row.difference or 0)) for row in self.pairs)

    @cached_property
    def points(self) -> dict[ExperimentArm, Point]:
        """Each arm's mean score and tokens. Empty without pairs, or when a pair's tokens are unknown."""
        points = {}
        for arm in ARMS:
            if not (tokens := known_total(row.proposals[arm].attempt.cost.tokens for row in self.pairs)):
                return {}
            quality = mean(row.proposals[arm].quality or Fraction(0) for row in self.pairs)
            points[arm] = Point(float(quality), tokens / len(self.pairs))
        return points

    @property
    def frontier(self) -> list[ExperimentArm]:
        points = self.points
        return [arm for arm, point in points.items() if not any(each.dominates(point) for each in points.values())]

    @cached_property
    def effort(self) -> Effort:
        groups = [each.scores for each in self._items.values()]
        scores = [score for group in groups for score in group]
        times = [each.minutes for each in scores if each.minutes is not None]
        values = [[each.score for each in group] for group in groups if len(group) > 1]
        return Effort(
            items=len(groups),
            reviewers=len({each.reviewer for each in scores}),
            scores=len(scores),
            synthetic=sum(each.is_synthetic for each in scores),
            minutes=sum(times) if times else None,
            untimed=len(scores) - len(times),
            spreads=tuple(max(each) - min(each) for each in values),
            dispositions=dict(Counter[str](each.disposition for each in scores if each.disposition)),
        )

    @cached_property
    def violations(self) -> list[str]:
        return [
            f"The {attempt.arm} attempt on {row.workload} violates the {name} guardrail."
            for row in self.rows
            for attempt in row.bundle.attempts
            for name in attempt.failed_validators
            if name in GUARDRAILS
        ]

    @cached_property
    def gate(self) -> Gate:
        if blockers := [*filter(None, [self.stopped]), *self.violations]:
            return Gate("stop", (*blockers,))
        if waiting := sum(not each.is_reviewed for each in self._items.values()):
            needed = self.spec.review.reviewers
            return Gate("awaiting review", (f"{waiting} of {len(self._items)} proposals lack their {needed} scores.",))
        if len(self.pairs) < (needed := self.spec.minimum_effect.pairs):
            found = f"{len(self.pairs)} of {len(self.rows)} workloads gave a pair"
            return Gate("stop", (f"{found}, and the registered minimum is {needed}.",))
        findings = list(self._effects())
        return Gate("continue" if any(met for met, _ in findings) else "stop", tuple(text for _, text in findings))

    def _effects(self) -> Iterator[tuple[bool, str]]:
        minimum, gain = self.spec.minimum_effect, mean(row.difference or Fraction(0) for row in self.pairs)
        if minimum.quality:
            found = f"Quality changed by {float(gain):+.2f} over {len(self.pairs)} pairs of {len(self.rows)} workloads"
            yield gain >= Fraction(str(minimum.quality)), f"{found}; the registered minimum is {minimum.quality:+g}."
        if minimum.cost_reduction:
            baseline, shadow = map(self._spent_tokens, ARMS)
            if not baseline or shadow is None:
                yield False, "Some tokens are unknown, so no cost reduction can be shown."
            else:
                saved = 1 - Fraction(shadow, baseline)
                found = f"Tokens changed by {float(-saved):+.1%}{', and quality fell' if gain < 0 else ''}"
                wanted = f"the registered minimum is {float(-minimum.cost_reduction):+.1%} with no loss of quality"
                yield saved >= minimum.cost_reduction and gain >= 0, f"{found}; {wanted}."

    def _spent_tokens(self, arm: ExperimentArm) -> int | None:
        """An arm's tokens over the workloads on which both arms ran. Failed attempts count, as they were paid for."""
        both = [row.bundle for row in self.rows if all(map(row.bundle.attempt, ARMS))]
        return known_total(attempt.cost.tokens for bundle in both for attempt in bundle.attempts if attempt.arm == arm)


def _stratum(bundle: Bundle, spec: ExperimentSpec) -> Stratum:
    baseline, shadow = map(bundle.attempt, ARMS)
    if not baseline or len(bundle.attempts) < len(bundle.requested_decisions):
        return "stopped"
    if not shadow:
        return "baseline only"
    if baseline.is_eligible:
        return "paired" if shadow.is_eligible else "shadow ineligible"
    recovered = baseline.result.outcome == "error" and shadow.result.outcome != "error"
    # A second attempt that only a failure triggers answers the rescue question, whatever the failure was.
    if recovered or (shadow.is_eligible and spec.second_attempt != "always"):
        return "rescue"
    return "baseline ineligible" if shadow.is_eligible else "no eligible proposal"
