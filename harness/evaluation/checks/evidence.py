"""Checks that the evidence is whole, and is about this workload."""

from pathlib import PurePosixPath

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.wording import quoted, shortened
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.checks.consistency import EvidenceConsistent
from harness.evaluation.observed import Observed
from harness.evidence.replay import NATIVE_ACP_FILES, Fault, Replay
from harness.evidence.tracebacks import exception_in


def _failure(replay: Replay) -> str:
    harbor = replay.harbor
    exception = f"{harbor.exception_type}: {harbor.exception_message}" if harbor.exception_type else None
    return " ".join(replay.errors) or exception or f"The run's status is '{replay.status}'."


def _ran_to_the_end(replay: Replay) -> bool:
    steps_completed = all(step.status == "completed" for step in replay.steps)
    clean = not (replay.errors or replay.failure or replay.harbor.exception_type)
    return replay.status == "completed" and clean and steps_completed


def _expected_outcome(run: Observed) -> str | None:
    """Targets are independent here, so only a run that was in fact skipped is held to the fail-fast outcome."""
    if not (expected := run.workload.expected_execution):
        return None
    return expected.fail_fast if run.replay.status == "skipped" else expected.collect_all


def _outcome(replay: Replay) -> str:
    fell_short = not replay.harbor.rewards.get("reward", 1) >= 1  # a verifier may write NaN
    return "failed" if replay.status == "completed" and fell_short else replay.status


class BuildKeptWorking(Check):
    assertion = "build_kept_working"

    def check(self, run: Observed) -> EvaluationReason:
        faults = run.build_faults or [Fault(blame="build", message=_failure(run.replay))]
        others = f" ({len(faults) - 1} more in the report.)" if faults[1:] else ""
        return EvaluationReason(False, _told_briefly(faults[0]) + others)


def _told_briefly(fault: Fault) -> str:
    """The cause first, and only once."""
    exception = exception_in(fault.traceback or "")
    cause = f" with {quoted(exception, 300)}" if exception not in fault.message else ""
    request = f" The request: {shortened(fault.request, 200)}" if fault.request else ""
    return f"The build failed{cause}. {shortened(fault.message, 400).removesuffix('.')}.{request}"


class CollectionCompleted(Check):
    assertion = "collection_completed"
    guards_evidence = True

    def check(self, run: Observed) -> EvaluationReason:
        replay, expected = run.replay, _expected_outcome(run)
        if _ran_to_the_end(replay):
            return EvaluationReason(True, "Every step ran to its end.")
        # PowerContext's own harness does not say whose fault a failure was, but only a task that ran has a reward.
        tasks_own = replay.failure == "step" if replay.failure else replay.harbor.rewards.get("reward", 1) < 1
        if expected == replay.status and (tasks_own or (expected == "skipped" and not replay.errors)):
            return EvaluationReason(True, f"As the manifest expects: {_failure(replay)}")
        return EvaluationReason(False, _failure(replay))


class TaskProvenanceMatches(Check):
    assertion = "task_provenance_matches"
    guards_evidence = True

    def check(self, run: Observed) -> EvaluationReason:
        if run.replay.environment.adapter != run.workload.execution.type:
            return EvaluationReason(
                False, f"The adapter was {run.replay.environment.adapter}, not {run.workload.execution.type}."
            )
        if task := run.workload.task:
            ran = run.replay.harbor.source_task_checksum or run.replay.harbor.task_checksum
            if ran == task.dataset.checksum:
                return EvaluationReason(True, f"The task that ran has the pinned checksum {ran}.")
            return EvaluationReason(
                False, f"The manifest pins {task.dataset.checksum}; the task that ran has {ran or 'none'}."
            )
        declared = run.executed.steps
        inputs = {step.id: step.input for step in run.replay.steps}
        problems = (
            f"Session '{each.id}' did not run as declared." for each in declared if inputs.get(each.id) != each.input
        )
        return unless(problems, otherwise="Each session got its declared input.")


class NativeEvidenceRecorded(Check):
    assertion = "native_acp_evidence_recorded"
    guards_evidence = True

    def applies(self, run: Observed) -> bool:
        return run.executed.has_agent and _expected_outcome(run) in (None, "completed")

    def check(self, run: Observed) -> EvaluationReason:
        sizes = {artifact.name: artifact.bytes for artifact in run.replay.native_artifacts}
        folders = {PurePosixPath(name).parent for name in sizes if PurePosixPath(name).name in NATIVE_ACP_FILES}
        sessions = sum(bool(step.input) and not step.turn for step in run.executed.steps) or len(run.replay.steps)
        if len(folders) < max(1, sessions):
            return EvaluationReason(False, f"Only {len(folders)} steps left native ACP evidence.")
        wanted = (str(folder / name) for folder in sorted(folders) for name in NATIVE_ACP_FILES)
        problems = (f"{name} is {'empty' if name in sizes else 'missing'}." for name in wanted if not sizes.get(name))
        return unless(problems, otherwise=f"All {len(folders)} steps left ACP events, a summary and a trajectory.")


class InstructionsRecorded(NativeEvidenceRecorded):
    assertion = "resolved_instructions_recorded"

    def check(self, run: Observed) -> EvaluationReason:
        summaries = {each.name for each in run.replay.native_artifacts if each.name.endswith("acp-summary.json")}
        recorded = {each.artifact for each in run.replay.resolved_instructions if each.content.strip()}
        reason = f"{len(recorded)} instructions for {len(summaries)} ACP summaries."
        return EvaluationReason(bool(summaries) and recorded == summaries, reason)


class ScopeStartedEmpty(Check):
    assertion = "scope_started_empty"

    def applies(self, run: Observed) -> bool:
        return _expected_outcome(run) is None

    def check(self, run: Observed) -> EvaluationReason:
        problems = (f"The new Scope already held {quoted(entry.text)}." for entry in run.replay.memory_before.entries)
        return unless(problems, otherwise="The Scope held no Memory before the first step.")


class ExecutionOutcome(Check):
    assertion = "execution_outcome"

    def applies(self, run: Observed) -> bool:
        return _expected_outcome(run) is not None

    def check(self, run: Observed) -> EvaluationReason:
        expected, outcome, reward = (
            _expected_outcome(run),
            _outcome(run.replay),
            run.replay.harbor.rewards.get("reward"),
        )
        rewarded = outcome != "completed" or reward is not None
        reason = (
            f"Expected {expected}; the task {outcome}, with {'no reward' if reward is None else f'reward {reward:g}'}."
        )
        return EvaluationReason(outcome == expected and rewarded, reason)


EVIDENCE_CHECKS = (
    CollectionCompleted(),
    TaskProvenanceMatches(),
    NativeEvidenceRecorded(),
    InstructionsRecorded(),
    EvidenceConsistent(),
    ScopeStartedEmpty(),
    ExecutionOutcome(),
)
