"""Memory acceptance: was it captured, stored, grounded and recalled?"""

import math
from collections.abc import Iterator
from fractions import Fraction

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.fields import written_share
from harness.evaluation.check import Check, unless
from harness.evaluation.matching import contains
from harness.evaluation.observed import Moment, Observed, Question, forbidden_in
from harness.evaluation.wording import listed, quoted, sentences


def _share(count: int, total: int, things: str, threshold: Fraction) -> EvaluationReason:
    """A threshold of 0 asks for nothing. Any other is not met by having nothing to count."""
    if not threshold:
        return EvaluationReason(True, f"{count} of {total} {things}; the workload requires none.")
    needed = max(1, math.ceil(threshold * total))
    return EvaluationReason(
        count >= needed, f"{count} of {total} {things}; {needed} needed (threshold {written_share(threshold)})."
    )


class CaptureCoverage(Check):
    assertion = "capture_coverage_accepted"

    def check(self, run: Observed) -> EvaluationReason:
        if run.wants.capture_events and not run.captured_sources:
            return EvaluationReason(
                False, "capture_events is on, and no event was captured. Only a model's loop emits events."
            )
        return _share(
            len(run.captured_sources), run.capture_attempts, "events captured", run.wants.thresholds.capture_coverage
        )


class MemoryCreated(Check):
    assertion = "memory_created_during_run"

    def check(self, run: Observed) -> EvaluationReason:
        if not run.new_memory:
            return EvaluationReason(False, "The run created no active Memory.")
        if run.wants.require_checkpoint and not run.checkpoints:
            return EvaluationReason(False, "require_checkpoint is on, and no flush reached the captured Sources.")
        return EvaluationReason(
            True, f"New active Memory entries: {len(run.new_memory)}. Checkpoints: {run.checkpoints}."
        )


class MemoryGrounded(Check):
    assertion = "memory_grounded"

    def check(self, run: Observed) -> EvaluationReason:
        things = "new Memory entries cite only Sources captured in this run"
        return _share(len(run.grounded_memory), len(run.new_memory), things, run.wants.thresholds.groundedness)


class ExpectedMemory(Check):
    assertion = "expected_memory_recorded"

    def applies(self, run: Observed) -> bool:
        return bool(run.wants.expected_memory) or any(each.session.expected_memory for each in run.sessions)

    def check(self, run: Observed) -> EvaluationReason:
        problems = [
            self._missing(each.session.expected_memory, each.after, f"After session '{each.session.id}'")
            for each in run.sessions
        ]
        problems.append(self._missing(run.wants.expected_memory, run.end, "At the end"))
        return unless(problems, otherwise="Active Memory holds every expected fragment.")

    @staticmethod
    def _missing(fragments: tuple[str, ...], moment: Moment | None, when: str) -> str | None:
        texts = [entry.text for entry in moment.active] if fragments and moment else []
        missing = [fragment for fragment in fragments if not any(contains(text, fragment) for text in texts)]
        found = "Memory was not read" if not moment else f"It held {listed(texts)}" if texts else "It was empty"
        return f"{when}, active Memory lacked {listed(missing)}. {found}." if missing else None


class ForbiddenMemory(Check):
    assertion = "forbidden_memory_absent"

    def applies(self, run: Observed) -> bool:
        return any(each.session.forbidden_memory for each in run.sessions)

    def check(self, run: Observed) -> EvaluationReason:
        problems = (
            forbidden_in([entry.text for entry in each.after.active], each.session.forbidden_memory, f"{when} held")
            if each.after
            else f"{when} was not read."
            for each in run.sessions
            if each.session.forbidden_memory and (when := f"After session '{each.session.id}', active Memory")
        )
        return unless(problems, otherwise="Active Memory holds no forbidden fragment.")


class ProbesRan(Check):
    """Holds whatever the threshold: a probe that was never answered is not a miss to be tolerated."""

    assertion = "recall_probes_ran"

    def applies(self, run: Observed) -> bool:
        return bool(run.probes)

    def check(self, run: Observed) -> EvaluationReason:
        return unless((probe.unanswered for probe in run.probes), otherwise="Every probe asked its own question.")


class ProbesSupported(Check):
    assertion = "recall_probes_supported"

    def applies(self, run: Observed) -> bool:
        return any(probe.must_recall for probe in run.probes)

    def check(self, run: Observed) -> EvaluationReason:
        recalled, total = probe_coverage(run)
        share = _share(recalled, total, "probes recalled", run.wants.thresholds.probe_coverage)
        misses = sentences(filter(None, (probe.shortfall or probe.leak for probe in run.probes if probe.must_recall)))
        return EvaluationReason(share.value, f"{misses} {share.reason}".strip())


def probe_coverage(run: Observed) -> tuple[int, int]:
    counted = [probe for probe in run.probes if probe.must_recall]
    return sum(not (probe.shortfall or probe.leak) for probe in counted), len(counted)


class ExpectedContext(Check):
    assertion = "expected_context_prepared"

    def applies(self, run: Observed) -> bool:
        return any(question.expected for question in run.session_questions)

    def check(self, run: Observed) -> EvaluationReason:
        problems = (question.shortfall for question in run.session_questions if question.expected)
        return unless(problems, otherwise="The context prepared before each session held its expected fragments.")


class ForbiddenContext(Check):
    assertion = "forbidden_context_absent"

    def applies(self, run: Observed) -> bool:
        return any(question.forbidden for question in run.questions)

    def check(self, run: Observed) -> EvaluationReason:
        vacuous = None if run.new_memory else "The run created no Memory, so recalling nothing forbidden shows nothing."
        return unless(
            (*(question.leak for question in run.questions), vacuous), otherwise="Nothing forbidden was recalled."
        )


class ContextCitesMemory(Check):
    assertion = "context_cites_current_memory"

    def applies(self, run: Observed) -> bool:
        # Only our collector reads Memory and context at the same moment, in every state and revision.
        return run.replay.scope_id is not None and any(question.items for question in run.questions)

    def check(self, run: Observed) -> EvaluationReason:
        problems = (problem for question in run.questions for problem in self._miscitations(question))
        return unless(problems, otherwise="Each recalled item is the active Memory that it cites.")

    @staticmethod
    def _miscitations(question: Question) -> Iterator[str]:
        for item in question.items or ():
            if item.family not in (None, "atomic-memory"):
                continue
            entry = question.moment.by_id.get(item.memory_id or "")
            recalled = f"{question.label} recalled {quoted(item.content)}, which cites"
            if entry is None:
                yield f"{recalled} no Memory of this Scope."
            elif entry.state != "active":
                yield f"{recalled} a Memory that is {entry.state}."
            elif item.revision != entry.revision:
                yield f"{recalled} revision {item.revision} of a Memory that is at revision {entry.revision}."
            elif not (
                entry.text.startswith(item.content[:_CUT_MARGIN]) if item.truncated else item.content == entry.text
            ):
                yield f"{recalled} a Memory that says {quoted(entry.text)}."


# A cut item ends in an ellipsis, and perhaps in part of a secret that the whole text had redacted.
_CUT_MARGIN = 20


class RecalledDuringRun(Check):
    assertion = "memory_recalled_during_run"

    def check(self, run: Observed) -> EvaluationReason:
        needed = run.wants.thresholds.minimum_in_run_contexts
        reason = f"Contexts delivered to the agent: {run.in_run_contexts}; the workload requires {needed or 'none'}."
        return EvaluationReason(run.in_run_contexts >= needed, reason)


# In the order that a fact travels, so that the first failure is the most telling.
MEMORY_CHECKS = (
    CaptureCoverage(),
    ExpectedMemory(),
    MemoryCreated(),
    ForbiddenMemory(),
    MemoryGrounded(),
    ProbesRan(),
    ForbiddenContext(),
    ExpectedContext(),
    ProbesSupported(),
    ContextCitesMemory(),
    RecalledDuringRun(),
)
