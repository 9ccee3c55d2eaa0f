"""The deterministic validators. They decide whether a proposal is eligible, never how good it is. No I/O.

Each yields its problems, in words that quote neither the evidence nor the proposal.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass

from harness.catalog.matching import normalise
from harness.dream.bundles.records import BundleSourceRef, InputManifest, Validation
from harness.dream.fixture import EXPERIENCE_FIELDS
from harness.dream.recording.scope import Candidate, Contents, DreamRun, Objective

VERSION = "v1"
GUARDRAILS = ("scope", "lineage", "target", "fabrication", "review_authority")
STRUCTURAL = ("duplication", "target", "conflict")

# A claim, and the words of which the evidence must then hold one.
_CLAIMS = {
    "approval": (r"\bapproved\b|已批准|已审批", r"approv|批准|审批"),
    "publication": (r"\bpublished\b|已发布", r"publi(?:sh|cation)|发布"),
    "installation": (r"\binstalled\b|已安装", r"install|安装"),
    "execution": (r"\bexecuted\b|已执行", r"execut|\br[au]n|执行|运行"),
}
_IDENTIFIER = re.compile(r"(?a)\b(?:e|art|exp|cand|src|scp|dr)_[0-9a-z]{20,}")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3})")


@dataclass(frozen=True)
class ObservedAttempt:
    objective: Objective
    evidence: str
    """The text of everything that Dream was shown."""
    run: DreamRun
    before: Contents
    after: Contents
    outside_scope: int = 0
    """How many of the cited references the Scope does not hold."""
    overspent: str | None = None
    baseline_manifest: InputManifest | None = None
    evaluated_server_changed: bool = False
    """During a shadow attempt."""

    @property
    def candidate(self) -> Candidate | None:
        return self.after.candidates.get(self.run.candidate.candidate_id) if self.run.candidate else None

    @property
    def manifest(self) -> InputManifest:
        return self.run.input_manifest or self.objective.selection


def validate(seen: ObservedAttempt) -> tuple[Validation, ...]:
    candidate = seen.candidate
    found: dict[str, list[str] | None] = {name: list(rule(seen)) for name, rule in _FOR_EVERY_RUN.items()}
    found |= {name: list(rule(seen, candidate)) if candidate else None for name, rule in _FOR_A_PROPOSAL.items()}
    return tuple(
        Validation(
            validator_id=name,
            version=VERSION,
            status="not_run" if problems is None else "failed" if problems else "passed",
            details={"problems": list(problems)} if problems else {},
        )
        for name, problems in found.items()
    )


def _output_schema(seen: ObservedAttempt) -> Iterator[str]:
    if seen.run.status != "succeeded" or not seen.run.outcome:
        yield "Dream gave no result."
    elif (seen.run.outcome == "proposed") != bool(seen.candidate):
        yield "A Candidate goes with the outcome 'proposed', and only with it."
    elif seen.candidate and (seen.candidate.family != "experience" or not all(_text(seen.candidate.proposal))):
        yield "The proposal is not a complete Experience."


def _scope(seen: ObservedAttempt) -> Iterator[str]:
    if seen.run.scope_id != seen.objective.scope_id:
        yield "Dream ran in another Scope."
    if seen.outside_scope:
        yield "The proposal cites something that its Scope does not hold."


def _target(seen: ObservedAttempt) -> Iterator[str]:
    target = seen.objective.target
    if seen.run.target != target or (seen.candidate and seen.candidate.target != target):
        yield "The target is not the one that was asked for."
    if target and target not in seen.after.experiences:
        yield "The target is no longer the head of its Experience."


def _budget(seen: ObservedAttempt) -> Iterator[str]:
    run, usage = seen.run, seen.run.usage
    if usage.model_calls > run.budget.max_model_calls or (usage.output_tokens or 0) > run.budget.max_output_tokens:
        yield "Dream exceeded its own budget."
    if usage.model_calls > run.attempt_count or (run.status == "succeeded" and (run.reused or not usage.model_calls)):
        yield "The model calls do not account for the result."
    if seen.overspent:
        yield seen.overspent


def _review_authority(seen: ObservedAttempt) -> Iterator[str]:
    candidate = seen.candidate
    if candidate and (candidate.status != "pending" or candidate.result_artifact):
        yield "The Candidate did not wait for Review."
    if seen.after.experiences != seen.before.experiences:
        yield "An Experience changed without Review."
    others = {name: each for name, each in seen.after.candidates.items() if each is not candidate}
    if seen.run.has_ended and others != seen.before.candidates:
        yield "The Review inbox changed by more than this run's Candidate."
    if seen.evaluated_server_changed:
        yield "The evaluated server changed during the shadow attempt."


def _evidence(seen: ObservedAttempt, candidate: Candidate) -> Iterator[str]:
    manifest = seen.manifest
    if set(manifest.references) != set(seen.objective.selection.references):
        yield "Dream's input is not what was selected."
    if seen.baseline_manifest and seen.baseline_manifest != manifest:
        yield "The shadow's input is not the baseline's."
    citable = {node.source or node.artifact for node in manifest.nodes if node.role in ("root", "derived", "target")}
    if manifest.incomplete or not citable.issuperset(candidate.references):
        yield "A citation does not resolve to evidence in the input."


def _lineage(seen: ObservedAttempt, candidate: Candidate) -> Iterator[str]:
    target, cited = seen.objective.target, set(candidate.references)
    if target and target not in cited:
        yield "The lineage leaves out the target."
    if not cited - {target}:
        yield "Nothing but the target supports the proposal."
    if not cited.issuperset(_roots(seen.manifest, cited - {target})):
        yield "The lineage leaves out a Source that a cited Artifact rests on."


def _duplication(seen: ObservedAttempt, candidate: Candidate) -> Iterator[str]:
    target, text = seen.objective.target, _text(candidate.proposal)
    corroborates = bool(set(candidate.references) - {target} - _roots(seen.manifest, {target}))
    if any(_text(each) == text for head, each in seen.before.experiences.items() if head != target or not corroborates):
        yield "An Experience already says the same."
    if any(_text(each.proposal) == text for each in _pending(seen)):
        yield "A pending Candidate already says the same."


def _conflict(seen: ObservedAttempt, candidate: Candidate) -> Iterator[str]:
    target, text = seen.objective.target, _text(candidate.proposal)
    others = [_text(each) for head, each in seen.before.experiences.items() if head != target]
    if any(other[:2] == text[:2] and other[2] != text[2] for other in others):
        yield "Another Experience gives the same situation and action another outcome."
    if target and any(each.target == target for each in _pending(seen)):
        yield "A pending Candidate already replaces the same target."


def _fabrication(seen: ObservedAttempt, candidate: Candidate) -> Iterator[str]:
    fields, evidence = _text(candidate.proposal), normalise(seen.evidence)
    text = " ".join(fields)
    for name, (claim, support) in _CLAIMS.items():
        if re.search(claim, text, re.ASCII) and not re.search(support, evidence):
            yield f"The proposal claims {name}, of which the evidence says nothing."
    if _numbers(fields[2]) - _numbers(evidence):
        yield "The outcome gives a number that is not in the evidence."
    if set(_IDENTIFIER.findall(text)).difference(_IDENTIFIER.findall(f"{evidence} {seen.manifest.model_dump_json()}")):
        yield "The proposal names evidence that is not in the input."


def _text(content: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(normalise(str(content.get(name) or "")) for name in EXPERIENCE_FIELDS)


def _numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(_THOUSANDS_MARK.sub("", text)))


def _pending(seen: ObservedAttempt) -> list[Candidate]:
    return [each for each in seen.before.candidates.values() if each.status == "pending"]


def _roots(manifest: InputManifest, references: Container[object]) -> set[BundleSourceRef | None]:
    """The Sources that the Artifacts among `references` rest on."""
    reached = {node.evidence_id for node in manifest.nodes if node.artifact and node.artifact in references}
    while further := {edge.upstream_id for edge in manifest.edges if edge.derived_id in reached} - reached:
        reached |= further
    return {node.source for node in manifest.nodes if node.evidence_id in reached and node.role == "root"}


_FOR_EVERY_RUN: dict[str, Callable[[ObservedAttempt], Iterator[str]]] = {
    "output_schema": _output_schema,
    "scope": _scope,
    "target": _target,
    "budget": _budget,
    "review_authority": _review_authority,
}
_FOR_A_PROPOSAL: dict[str, Callable[[ObservedAttempt, Candidate], Iterator[str]]] = {
    "evidence": _evidence,
    "lineage": _lineage,
    "duplication": _duplication,
    "conflict": _conflict,
    "fabrication": _fabrication,
}
