"""Replays a decision by looking up the attempt that was recorded for it. It never calls a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from harness.dream.bundles.bundle import Bundle
from harness.dream.bundles.records import Cost, Decision, DreamAttempt

# In the order in which a miss is explained.
KEY = ("observations_digest", "action_signature", "trajectory_id", "decision_id", "ordering")


@dataclass(frozen=True)
class ReplayAnswer:
    status: Literal["replayed", "out_of_support"]
    attempt: DreamAttempt | None = None
    reason: str | None = None

    def as_json(self) -> dict[str, Any]:
        if self.attempt:
            return {"status": self.status, "attempt": self.attempt.model_dump(mode="json", exclude_none=True)}
        return {"status": self.status, "reason": self.reason}


def key_of(decision: Decision) -> dict[str, object]:
    return {name: getattr(decision, name) for name in KEY}


def replay(bundle: Bundle, asked: Mapping[str, object]) -> ReplayAnswer:
    """Finds the one attempt that matches `asked`: the first two fields of `KEY`, and any of the others."""
    found = list(bundle.attempts)
    for name in filter(asked.__contains__, KEY):
        if not (found := [each for each in found if getattr(each.decision, name) == asked[name]]):
            others = "" if name == KEY[0] else " for these observations"
            return ReplayAnswer("out_of_support", reason=f"No recorded attempt has this {name}{others}.")
    if len(found) > 1:
        return ReplayAnswer("out_of_support", reason="Several recorded attempts match. Give the decision_id too.")
    return ReplayAnswer("replayed", found[0])


@dataclass(frozen=True)
class Coverage:
    requested_decisions: int
    supported_decisions: int
    requested_trajectories: int
    complete_trajectories: int
    unsupported_decision_ids: tuple[str, ...]
    saved: Cost

    def as_json(self) -> dict[str, Any]:
        return {
            **{name: value for name, value in vars(self).items() if name != "saved"},
            "decision_ratio": self.supported_decisions / self.requested_decisions,
            "trajectory_ratio": self.complete_trajectories / self.requested_trajectories,
            **{
                f"saved_{n}": getattr(self.saved, n)
                for n in ("model_calls", "retries", "input_tokens", "output_tokens")
            },
        }


def coverage(bundles: Iterable[Bundle]) -> Coverage:
    """Counts how many of the requested decisions have a recorded attempt, and what those attempts cost."""
    decisions = trajectories = incomplete = 0
    unsupported: list[str] = []
    costs: list[Cost] = []
    for bundle in bundles:
        recorded = {each.decision for each in bundle.attempts}
        missing = [each for each in bundle.requested_decisions if each not in recorded]
        decisions += len(bundle.requested_decisions)
        trajectories += len(bundle.requested_trajectories)
        incomplete += len({each.trajectory_id for each in missing})
        unsupported += [each.decision_id for each in missing]
        costs += [each.cost for each in bundle.attempts]
    supported = decisions - len(unsupported)
    return Coverage(decisions, supported, trajectories, trajectories - incomplete, (*unsupported,), Cost.total(costs))
