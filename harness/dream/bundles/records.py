"""The parts of a bundle. They keep the field names of PowerContext's own `artifact-evolution` tool, and add to them."""

import hashlib
import json
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, JsonValue, NonNegativeInt, PositiveInt, model_validator

from harness.catalog.fields import Strict

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Identity = Annotated[str, Field(min_length=1)]
type ExperimentArm = Literal["baseline", "shadow"]
type SecondAttemptRule = Literal["always", "if_no_eligible_proposal", "if_structural_problem"]
type AttemptOutcome = Literal["proposed", "no_change", "needs_evidence", "error"]


def canonical(value: Any) -> str:
    """A value as the JSON that the format hashes: sorted keys, no spaces, and no null fields in a record."""
    plain = value.model_dump(mode="json", exclude_none=True) if isinstance(value, BaseModel) else value
    return json.dumps(plain, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def known_total(values: Iterable[int | None]) -> int | None:
    """The sum, or None if any part is unknown."""
    parts = list(values)
    return None if None in parts else sum(part or 0 for part in parts)


class BundleArtifactRef(Strict):
    family: Identity
    artifact_id: Identity
    revision: PositiveInt


class BundleSourceRef(Strict):
    source_type: Identity
    source_id: Identity


class EvidenceNode(Strict):
    evidence_id: str
    kind: str
    digest: str
    role: Literal["root", "derived", "target", "lineage_only", "unresolved"]
    source: BundleSourceRef | None = None
    artifact: BundleArtifactRef | None = None
    historical: bool = False


class EvidenceEdge(Strict):
    derived_id: str
    upstream_id: str


class RootGroup(Strict):
    group_id: str
    sources: tuple[BundleSourceRef, ...]
    independence: str = "unknown"


class InputManifest(Strict):
    """What Dream was shown, as references and digests. If it never got that far, only the selection is known."""

    artifacts: tuple[BundleArtifactRef, ...]
    sources: tuple[BundleSourceRef, ...] = ()
    transform_version: str | None = None
    nodes: tuple[EvidenceNode, ...] = ()
    edges: tuple[EvidenceEdge, ...] = ()
    root_groups: tuple[RootGroup, ...] = ()
    projection_digest: str | None = None
    projection_bytes: int | None = None
    incomplete: bool = False

    @property
    def references(self) -> tuple[str, ...]:
        return tuple(map(canonical, (*self.artifacts, *self.sources)))


class CapturePolicy(Strict):
    mode: Literal["controlled"] = "controlled"
    payloads: Literal["none", "redacted", "approved"] = "none"
    retention_class: Identity
    approval_ref: str | None = None
    expires_at: AwareDatetime | None = None

    @model_validator(mode="after")
    def _approval_is_named(self) -> Self:
        if (self.payloads == "approved") != bool(self.approval_ref):
            raise ValueError("approval_ref goes with approved payloads, and only with them")
        return self


class DreamBudget(Strict):
    max_proposal_attempts: PositiveInt
    max_model_calls: PositiveInt
    max_input_tokens: PositiveInt | None = None
    max_output_tokens: PositiveInt | None = None
    max_wall_time_ms: PositiveInt | None = None
    max_concurrency: PositiveInt = 1


class DreamWorkload(Strict):
    experiment_id: Identity
    scope_digest: Digest
    operation: Literal["refine_experience"]
    target_artifact_ref: str | None = None
    expected_head: str | None = None
    fixture_digest: Digest
    """The digest of the input manifest."""
    treatment: Identity
    upstream_task_ref: str | None = None
    evidence_refs: tuple[str, ...] = ()
    declared_budget: DreamBudget
    fixture_id: str | None = None
    input_manifest: InputManifest | None = None


class DreamExecution(Strict):
    type: Literal["dream"] = "dream"
    database: str | None = None
    setup_ms: NonNegativeInt | None = None
    """Charged once to the workload, and to neither attempt."""


class Revealed(Strict):
    """All that a decision may know of the attempt before it."""

    parent_decision_id: Identity
    outcome: AttemptOutcome
    failed_validators: tuple[str, ...]


class Decision(Strict):
    decision_id: Identity
    trajectory_id: Identity
    observations_digest: Digest
    action_signature: Identity
    ordering: NonNegativeInt
    revealed: Revealed | None = None


def observations_digest(fixture_digest: str, revealed: Revealed | None) -> str:
    return digest([fixture_digest, canonical(revealed)]) if revealed else fixture_digest


class Trajectory(Strict):
    trajectory_id: Identity
    decision_ids: tuple[str, ...] = Field(min_length=1)


class Generation(Strict):
    policy_id: Identity
    generator_id: Identity
    model_id: Identity
    prompt_schema_version: Identity
    runtime_version: Identity
    model_name: str | None = None


class Validation(Strict):
    validator_id: Identity
    version: Identity
    status: Literal["passed", "failed", "not_run"]
    details: dict[str, JsonValue] = Field(default_factory=dict)


class CandidateOutput(Strict):
    candidate_id: Identity
    candidate_version: PositiveInt

    def __str__(self) -> str:
        return f"{self.candidate_id}@{self.candidate_version}"


class AttemptResult(Strict):
    outcome: AttemptOutcome
    output: CandidateOutput | None = None
    output_digest: Digest | None = None
    output_payload: dict[str, JsonValue] | None = None
    payload_digest: Digest | None = None
    error_code: str | None = None
    proposal_digest: Digest | None = None
    """Of the proposal's redacted text. It outlasts the payload, so that scores still find their proposal."""
    cited_refs: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.outcome == "proposed") != bool(self.output):
            raise ValueError("output goes with the outcome 'proposed', and only with it")
        if self.output_digest != (self.output and digest(self.output)):
            raise ValueError("output_digest is not the digest of output")
        if self.payload_digest != (None if self.output_payload is None else digest(self.output_payload)):
            raise ValueError("payload_digest is not the digest of output_payload")
        if self.outcome == "error" and not self.error_code:
            raise ValueError("an error needs an error_code")
        return self


class Cost(Strict):
    model_calls: NonNegativeInt
    retries: NonNegativeInt
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    wall_time_ms: NonNegativeInt | None = None
    concurrency: PositiveInt = 1
    validation_failures: NonNegativeInt = 0
    validation_ms: NonNegativeInt | None = None

    @property
    def tokens(self) -> int | None:
        return known_total([self.input_tokens, self.output_tokens])

    @classmethod
    def total(cls, costs: Iterable[Self]) -> Self:
        parts = [dict(cost) for cost in costs]
        totals = {name: known_total(part[name] for part in parts) for name in cls.model_fields}
        return cls.model_validate({**totals, "concurrency": max((part["concurrency"] for part in parts), default=1)})


class Nomination(Strict):
    status: Literal["not_nominated", "nominated", "rejected"]
    reason: Identity
    candidate_ref: str | None = None


class DreamRunRef(Strict):
    scope_id: Identity
    run_id: Identity


class DreamAttempt(Strict):
    """One proposal attempt. Its retries are part of its cost, and are never attempts of their own."""

    attempt_id: Identity
    arm: ExperimentArm = "baseline"
    decision: Decision
    parent_dream_run_ref: DreamRunRef
    input_refs: tuple[str, ...] = ()
    target_artifact_ref: str | None = None
    expected_head: str | None = None
    generation: Generation
    result: AttemptResult
    validators: tuple[Validation, ...] = ()
    cost: Cost
    nomination: Nomination

    @property
    def failed_validators(self) -> tuple[str, ...]:
        return tuple(each.validator_id for each in self.validators if each.status == "failed")

    @property
    def is_eligible(self) -> bool:
        return self.result.outcome == "proposed" and not self.failed_validators

    @property
    def revealed(self) -> Revealed:
        return Revealed(
            parent_decision_id=self.decision.decision_id,
            outcome=self.result.outcome,
            failed_validators=self.failed_validators,
        )

    @property
    def summary(self) -> str:
        if self.result.outcome == "error":
            return f"error ({self.result.error_code})"
        return self.result.outcome + (f", fails {', '.join(self.failed_validators)}" if self.failed_validators else "")
