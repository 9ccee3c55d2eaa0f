"""What a run has spent, against its budget. Unknown tokens cannot be charged; the limit on calls still bounds them."""

from dataclasses import dataclass, field

from harness.dream.bundles.records import Cost, DreamBudget

CALLS_PER_ATTEMPT = 2
"""Dream's own limit: one call and one retry."""

_MEASURED_AFTERWARDS = ("input_tokens", "output_tokens", "wall_time_ms")


@dataclass
class Ledger:
    budget: DreamBudget
    costs: list[Cost] = field(default_factory=list)

    @property
    def seconds_left(self) -> float | None:
        limit = self.budget.max_wall_time_ms
        return None if limit is None else (limit - self._spent("wall_time_ms")) / 1000

    def why_no_more(self) -> str | None:
        """Why the budget allows no further attempt, if so. There must be room for the attempt's retry too."""
        if len(self.costs) >= self.budget.max_proposal_attempts:
            return self._reached("proposal_attempts", len(self.costs))
        if (calls := self._spent("model_calls")) + CALLS_PER_ATTEMPT > self.budget.max_model_calls:
            return self._reached("model_calls", calls)
        return self.exhausted()

    def exhausted(self) -> str | None:
        for name in _MEASURED_AFTERWARDS:
            if (limit := getattr(self.budget, f"max_{name}")) and self._spent(name) >= limit:
                return self._reached(name, self._spent(name))
        return None

    def _spent(self, name: str) -> int:
        return sum(getattr(cost, name) or 0 for cost in self.costs)

    def _reached(self, name: str, spent: int) -> str:
        return f"The budget max_{name} was reached, with {spent} of {getattr(self.budget, f'max_{name}')} spent."
