"""`powercontext.artifact-evolution/v1`: the attempts made on one Dream objective, and the rules that bind them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Final, Literal, Self

from pydantic import Field, model_validator

from harness.catalog.fields import Strict
from harness.dream.bundles.records import (
    CapturePolicy,
    Decision,
    DreamAttempt,
    DreamExecution,
    DreamWorkload,
    ExperimentArm,
    Identity,
    Trajectory,
    digest,
    observations_digest,
)

BUNDLE_SCHEMA: Final = "powercontext.artifact-evolution/v1"


class Bundle(Strict):
    schema_version: Literal["powercontext.artifact-evolution/v1"] = Field(alias="schema")
    bundle_id: Identity
    created_at: datetime
    execution: DreamExecution = Field(default_factory=DreamExecution)
    workload: DreamWorkload
    capture_policy: CapturePolicy
    requested_decisions: tuple[Decision, ...] = Field(min_length=1)
    requested_trajectories: tuple[Trajectory, ...] = Field(min_length=1)
    attempts: tuple[DreamAttempt, ...] = ()
    stopped: str | None = None
    """The budget that ended the run, if one did."""

    def attempt(self, arm: ExperimentArm) -> DreamAttempt | None:
        return next((each for each in self.attempts if each.arm == arm), None)

    @property
    def has_payloads(self) -> bool:
        return any(each.result.output_payload is not None for each in self.attempts)

    def without_payloads(self) -> Self:
        gone = {"output_payload": None, "payload_digest": None}
        attempts = [each.model_copy(update={"result": each.result.model_copy(update=gone)}) for each in self.attempts]
        return self.model_copy(update={"attempts": tuple(attempts)})

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        for rules in (_input_problems, _decision_problems, _attempt_problems, _budget_problems):
            for problem in rules(self):
                raise ValueError(problem)
        return self


def _input_problems(bundle: Bundle) -> Iterator[str]:
    workload = bundle.workload
    if workload.expected_head != workload.target_artifact_ref:
        yield "workload.expected_head is not the target's revision"
    if manifest := workload.input_manifest:
        if workload.evidence_refs != manifest.references:
            yield "workload.evidence_refs are not the references in the input manifest"
        if workload.fixture_digest != digest(manifest):
            yield "workload.fixture_digest is not the digest of the input manifest"


def _decision_problems(bundle: Bundle) -> Iterator[str]:
    if len({each.decision_id for each in bundle.requested_decisions}) < len(bundle.requested_decisions):
        yield "two requested_decisions have the same decision_id"
    attempts = {each.decision.decision_id: each for each in bundle.attempts}
    in_order: dict[str, tuple[str, ...]] = {}
    for decision in sorted(bundle.requested_decisions, key=lambda each: each.ordering):
        name, revealed = decision.decision_id, decision.revealed
        in_order[decision.trajectory_id] = (*in_order.get(decision.trajectory_id, ()), name)
        if revealed:
            parent = attempts.get(revealed.parent_decision_id)
            if not parent or parent.decision.ordering >= decision.ordering or parent.revealed != revealed:
                yield f"the decision '{name}' observes something that no earlier attempt revealed"
        if decision.observations_digest != observations_digest(bundle.workload.fixture_digest, revealed):
            yield f"the observations_digest of the decision '{name}' does not match workload.fixture_digest"
    if sorted(in_order.items()) != sorted((t.trajectory_id, t.decision_ids) for t in bundle.requested_trajectories):
        yield "requested_trajectories must list every requested decision once, in order"


def _attempt_problems(bundle: Bundle) -> Iterator[str]:
    workload, unanswered = bundle.workload, set(bundle.requested_decisions)
    if len({each.attempt_id for each in bundle.attempts}) < len(bundle.attempts):
        yield "two attempts have the same attempt_id"
    for number, attempt in enumerate(bundle.attempts):
        place, output = f"attempts[{number}]", attempt.result.output
        if attempt.decision not in unanswered:
            yield f"{place}.decision is not requested, or already has an attempt"
        unanswered.discard(attempt.decision)
        if digest(attempt.parent_dream_run_ref.scope_id) != workload.scope_digest:
            yield f"{place} ran in a Scope that does not match workload.scope_digest"
        if attempt.input_refs != workload.evidence_refs:
            yield f"{place}.input_refs do not match workload.evidence_refs"
        if {attempt.target_artifact_ref, attempt.expected_head} != {workload.target_artifact_ref}:
            yield f"{place} has another target than workload.target_artifact_ref"
        if attempt.arm == "shadow" and attempt.nomination.status == "nominated":
            yield f"{place}.nomination nominates a shadow attempt"
        if attempt.nomination.candidate_ref != (str(output) if output and attempt.arm == "baseline" else None):
            yield f"{place}.nomination.candidate_ref is not the live Candidate in its result"
    if bundle.has_payloads and bundle.capture_policy.payloads == "none":
        yield "an output_payload is kept although capture_policy.payloads is 'none'"


def _budget_problems(bundle: Bundle) -> Iterator[str]:
    budget, costs = bundle.workload.declared_budget, [each.cost for each in bundle.attempts]
    used = {"max_proposal_attempts": len(costs), "max_concurrency": max((c.concurrency for c in costs), default=0)}
    if not bundle.stopped:  # what an attempt costs is known only after it, so the one that stops a run may overshoot
        for name in ("model_calls", "input_tokens", "output_tokens", "wall_time_ms"):
            used[f"max_{name}"] = sum(getattr(cost, name) or 0 for cost in costs)
    for name, amount in used.items():
        if (limit := getattr(budget, name)) and amount > limit:
            yield f"the attempts exceed workload.declared_budget.{name}"
