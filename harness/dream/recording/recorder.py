"""Makes the attempts on one fixture, and turns them into a bundle."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from harness.dream.bundles import records
from harness.dream.bundles.bundle import BUNDLE_SCHEMA, Bundle
from harness.dream.bundles.records import (
    AttemptResult,
    Cost,
    Decision,
    DreamAttempt,
    ExperimentArm,
    InputManifest,
    Nomination,
    SecondAttemptRule,
    canonical,
    digest,
)
from harness.dream.fixture import FixtureSpec
from harness.dream.recording.ledger import CALLS_PER_ATTEMPT, Ledger
from harness.dream.recording.scope import DreamScope
from harness.dream.recording.validators import STRUCTURAL, ObservedAttempt, validate
from harness.evidence.redaction import MARKER, Redactor
from harness.system.server import Server

ACTIONS: dict[ExperimentArm, str] = {"baseline": "refine-experience:v1", "shadow": "refine-experience-shadow:v1"}

_WANTS_A_SECOND: dict[SecondAttemptRule | None, Callable[[DreamAttempt], bool]] = {
    None: lambda _: False,
    "always": lambda _: True,
    "if_no_eligible_proposal": lambda baseline: not baseline.is_eligible,
    "if_structural_problem": lambda baseline: any(name in STRUCTURAL for name in baseline.failed_validators),
}
# Evidence may hold credentials that were never configured here.
_LOOKS_LIKE_A_CREDENTIAL = re.compile(
    r"(?a)\b(?:(?i:Bearer) +|sk-|gh[pousr]_|github_pat_|AKIA|xox[abp]-)[\w.~+/=-]{12,}"
)


@dataclass(frozen=True)
class Treatment:
    experiment_id: str
    ledger: Ledger
    second_attempt: SecondAttemptRule | None = None
    shadow_server: Callable[[], Server] | None = None
    """Runs on a copy of the evaluated server's data, taken after set-up and before the baseline."""

    @property
    def policy(self) -> str:
        return f"second-attempt:{self.second_attempt or 'never'}"


class Recorder:
    def __init__(self, fixture: FixtureSpec, server: Server, model: str | None, redactor: Redactor) -> None:
        """Sets the fixture up in a new Scope on the evaluated server."""
        self._fixture, self._server, self._model, self._redactor = fixture, server, model, redactor
        began = time.monotonic()
        self._live = DreamScope.set_up(server.client, fixture)
        self._setup_ms = _milliseconds_since(began)
        self._objective = self._live.objective
        self._manifest: InputManifest = self._objective.selection

    def record(self, treatment: Treatment) -> Bundle:
        attempts = []
        if not (stopped := treatment.ledger.why_no_more()):
            attempts.append(self._attempt("baseline", self._live, treatment, None))
            stopped = treatment.ledger.exhausted()
        decisions = [self._decision("baseline", None)]
        if attempts and _WANTS_A_SECOND[treatment.second_attempt](attempts[0]):
            decisions.append(self._decision("shadow", attempts[0]))
            if not (stopped := treatment.ledger.why_no_more()):
                assert treatment.shadow_server
                copy = DreamScope(treatment.shadow_server().client, self._objective)
                attempts.append(self._attempt("shadow", copy, treatment, attempts[0]))
                stopped = treatment.ledger.exhausted()
        elif not attempts and treatment.second_attempt == "always":
            decisions.append(self._decision("shadow", None))
        return self._bundle(treatment, decisions, attempts, stopped)

    def _attempt(
        self, arm: ExperimentArm, scope: DreamScope, treatment: Treatment, parent: DreamAttempt | None
    ) -> DreamAttempt:
        before, live_before = scope.contents(), parent and self._live.contents()
        began = time.monotonic()
        try:
            run = scope.dream(treatment.ledger.seconds_left)
        except Exception:  # it may have reached the model, so it is charged in full
            spent = Cost(model_calls=CALLS_PER_ATTEMPT, retries=0, wall_time_ms=_milliseconds_since(began))
            treatment.ledger.costs.append(spent)
            raise
        cost = Cost(**dict(run.usage), retries=max(run.attempt_count - 1, 0), wall_time_ms=_milliseconds_since(began))
        if not run.has_ended:  # it may still be spending
            cost = cost.model_copy(update={"input_tokens": None, "output_tokens": None})
        treatment.ledger.costs.append(cost)

        began = time.monotonic()
        after = scope.contents()
        candidate = after.candidates.get(run.candidate.candidate_id) if run.candidate else None
        seen = ObservedAttempt(
            self._objective,
            "\n".join(self._fixture.evidence),
            run,
            before,
            after,
            outside_scope=sum(not scope.holds(each) for each in candidate.references) if candidate else 0,
            overspent=treatment.ledger.exhausted(),
            baseline_manifest=self._manifest if parent and self._manifest.projection_digest else None,
            evaluated_server_changed=bool(parent) and self._live.contents() != live_before,
        )
        validators = validate(seen)
        failures = sum(each.status == "failed" for each in validators)
        if not parent:
            self._manifest = seen.manifest
        result = self._result(seen)
        return DreamAttempt(
            attempt_id=f"{self._fixture.id}:{arm}:{run.run_id}",
            arm=arm,
            decision=self._decision(arm, parent),
            parent_dream_run_ref=records.DreamRunRef(scope_id=self._objective.scope_id, run_id=run.run_id),
            input_refs=self._manifest.references,
            target_artifact_ref=self._target,
            expected_head=self._target,
            generation=records.Generation(
                policy_id=treatment.policy,
                generator_id="dream.refine_experience",
                model_id=run.model_config_id or "unknown",
                model_name=self._model and self._redactor.text(self._model),
                prompt_schema_version=run.prompt_version,
                runtime_version=self._server.version,
            ),
            result=result,
            validators=validators,
            cost=cost.model_copy(update={"validation_failures": failures, "validation_ms": _milliseconds_since(began)}),
            nomination=_nomination(arm, result),
        )

    def _decision(self, arm: ExperimentArm, parent: DreamAttempt | None) -> Decision:
        revealed = parent.revealed if parent else None
        return Decision(
            decision_id=f"{self._fixture.id}:{arm}",
            trajectory_id=self._fixture.id,
            observations_digest=records.observations_digest(digest(self._manifest), revealed),
            action_signature=ACTIONS[arm],
            ordering=list(ACTIONS).index(arm),
            revealed=revealed,
        )

    def _result(self, seen: ObservedAttempt) -> AttemptResult:
        run, candidate = seen.run, seen.candidate
        if not run.has_ended:
            return AttemptResult(outcome="error", error_code="stopped_by_budget")
        if run.status == "failed" or not run.outcome:
            return AttemptResult(outcome="error", error_code=self._redactor.text(run.error or "dream_failed"))
        if run.outcome != "proposed":
            return AttemptResult(outcome=run.outcome)
        if not (run.candidate and candidate):
            return AttemptResult(outcome="error", error_code="candidate_missing")
        output = records.CandidateOutput(candidate_id=candidate.candidate_id, candidate_version=run.candidate.version)
        proposal = self._redacted(candidate.proposal)
        kept = bool(self._fixture.keep_proposals)
        return AttemptResult(
            outcome="proposed",
            output=output,
            output_digest=digest(output),
            output_payload=proposal if kept else None,
            payload_digest=digest(proposal) if kept else None,
            proposal_digest=digest(proposal),
            cited_refs=tuple(map(canonical, candidate.references)),
        )

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._redacted(item) for name, item in value.items() if item is not None}
        return redacted_text(value, self._redactor) if isinstance(value, str) else self._redactor.json(value)

    @cached_property
    def _target(self) -> str | None:
        return canonical(self._objective.target) if self._objective.target else None

    def _bundle(
        self, treatment: Treatment, decisions: list[Decision], attempts: list[DreamAttempt], stopped: str | None
    ) -> Bundle:
        now, name = datetime.now(UTC), self._fixture.id
        policy = records.CapturePolicy(retention_class="references-only")
        if keep := self._fixture.keep_proposals:
            expiry = now + timedelta(days=keep.retention_days)
            kept_for = f"{keep.retention_days:g}-days"
            policy = records.CapturePolicy(payloads="redacted", retention_class=kept_for, expires_at=expiry)
        return Bundle(
            schema=BUNDLE_SCHEMA,
            bundle_id=f"{name}-{now:%Y%m%dT%H%M%S%f}",
            created_at=now,
            execution=records.DreamExecution(database=self._server.database_identity, setup_ms=self._setup_ms),
            workload=records.DreamWorkload(
                experiment_id=treatment.experiment_id,
                fixture_id=name,
                scope_digest=digest(self._objective.scope_id),
                operation="refine_experience",
                target_artifact_ref=self._target,
                expected_head=self._target,
                fixture_digest=digest(self._manifest),
                input_manifest=self._manifest,
                evidence_refs=self._manifest.references,
                treatment=treatment.policy,
                declared_budget=treatment.ledger.budget,
            ),
            capture_policy=policy,
            requested_decisions=(*decisions,),
            requested_trajectories=(
                records.Trajectory(trajectory_id=name, decision_ids=tuple(each.decision_id for each in decisions)),
            ),
            attempts=(*attempts,),
            stopped=stopped,
        )


def redacted_text(text: str, redactor: Redactor) -> str:
    return _LOOKS_LIKE_A_CREDENTIAL.sub(MARKER, redactor.text(text))


def _nomination(arm: ExperimentArm, result: AttemptResult) -> Nomination:
    if arm == "shadow":
        return Nomination(status="not_nominated", reason="A shadow attempt runs on a copy, and is never nominated.")
    if not result.output:
        return Nomination(status="not_nominated", reason="Dream made no Candidate.")
    return Nomination(status="nominated", reason="Dream made a Candidate.", candidate_ref=str(result.output))


def _milliseconds_since(began: float) -> int:
    return math.ceil((time.monotonic() - began) * 1000)
