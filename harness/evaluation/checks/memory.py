"""Memory acceptance: was it captured, stored, grounded and recalled?"""

import math
from collections.abc import Iterator
from fractions import Fraction

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.fields import written_share
from harness.catalog.matching import held_in
from harness.catalog.wording import listed, sentences
from harness.catalog.workload import NOTHING_CHECKED
from harness.evaluation.checks.calls import CallsAnswered
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.checks.citations import CITATION_CHECKS
from harness.evaluation.checks.ledger import LEDGER_CHECKS
from harness.evaluation.checks.restarts import MemorySurvivesRestarts
from harness.evaluation.observed import Observed, SessionRun
from harness.evaluation.questions import Moment, forbidden_in


def _share(count: int, total: int, things: str, threshold: Fraction) -> EvaluationReason:
    """A threshold of 0 asks for nothing. Any other is not met by having nothing to count."""
    if not threshold:
        return EvaluationReason(True, f"{count} of {total} {things}; the workload requires none.")
    needed = max(1, math.ceil(threshold * total))
    return EvaluationReason(
        count >= needed, f"{count} of {total} {things}; {needed} needed (threshold {written_share(threshold)})."
    )


class SomethingChecked(Check):
    assertion = "something_was_checked"
    guards_evidence = True

    def applies(self, run: Observed) -> bool:
        return not (run.workload.has_expectations or run.workload.judge_blocks or run.replay.failure)

    def check(self, run: Observed) -> EvaluationReason:
        if run.means_to_store or run.created_memory or run.replay.memory_after.neighbour:
            return EvaluationReason(True, "The workload expects nothing, and is held to what it stores.")
        return EvaluationReason(False, f"The workload {NOTHING_CHECKED}")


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

    def applies(self, run: Observed) -> bool:
        return run.means_to_store or run.wants.require_checkpoint

    def check(self, run: Observed) -> EvaluationReason:
        if run.means_to_store and not run.created_memory:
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
        missing = [fragment for fragment in fragments if not held_in(texts, fragment)]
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
        vacuous = None
        if run.means_to_store and not run.created_memory:
            vacuous = "The run created no Memory, so recalling nothing forbidden shows nothing."
        return unless(
            (*(question.leak for question in run.questions), vacuous), otherwise="Nothing forbidden was recalled."
        )


class ExpectedOutput(Check):
    assertion = "output_as_expected"

    def applies(self, run: Observed) -> bool:
        return any(each.session.expected_output or each.session.forbidden_output for each in run.sessions)

    def check(self, run: Observed) -> EvaluationReason:
        problems = (problem for each in run.sessions for problem in self._problems(each))
        return unless(problems, otherwise="Each output held what was expected, and nothing forbidden.")

    @staticmethod
    def _problems(run: SessionRun) -> Iterator[str | None]:
        session, step, texts = run.session, run.step, run.answers
        who = f"The output of session '{session.id}'"
        if step is None or step.status != "completed":
            yield f"{who} is missing." if session.expected_output or session.forbidden_output else None
            return
        if missing := [each for each in session.expected_output if not held_in(texts, each)]:
            yield f"{who} lacked {listed(missing)}. It was {listed(texts) or 'empty'}."
        if session.forbidden_output and not step.output.strip():
            yield f"{who} is blank, so holding nothing forbidden shows nothing."
        yield forbidden_in(texts, session.forbidden_output, f"{who} held")


class RecalledDuringRun(Check):
    assertion = "memory_recalled_during_run"

    def check(self, run: Observed) -> EvaluationReason:
        needed = run.wants.thresholds.minimum_in_run_contexts
        reason = f"Contexts delivered to the agent: {run.in_run_contexts}; the workload requires {needed or 'none'}."
        return EvaluationReason(run.in_run_contexts >= needed, reason)


# In the order that a fact travels, so that the first failure is the most telling.
MEMORY_CHECKS = (
    SomethingChecked(),
    CallsAnswered(),
    MemorySurvivesRestarts(),
    CaptureCoverage(),
    ExpectedMemory(),
    *LEDGER_CHECKS,
    MemoryCreated(),
    ForbiddenMemory(),
    MemoryGrounded(),
    ProbesRan(),
    ForbiddenContext(),
    ExpectedContext(),
    ProbesSupported(),
    *CITATION_CHECKS,
    ExpectedOutput(),
    RecalledDuringRun(),
)
