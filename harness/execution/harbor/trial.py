"""What Harbor's finished trial says: each step's record, the native evidence, and whose fault a failure was."""

from dataclasses import dataclass, field
from pathlib import Path

from harbor.models.trial.result import ExceptionInfo, TrialResult

from harness.errors import SetupError
from harness.evidence.replay import CaptureRecord, HarborTrial, NativeArtifact, ResolvedInstruction, Step
from harness.execution.blame import Faults, RunStopped
from harness.execution.steps import StepRecorder
from harness.hosts.host import Host
from harness.hosts.logs import StepLogs
from harness.sandboxes.limits import LimitPassed
from harness.system.client import ServerError

_OUR_OWN_WORDS = (RunStopped.__name__, SetupError.__name__, LimitPassed.__name__)


@dataclass(frozen=True)
class TrialEvidence:
    """The replay's fields that a trial fills. They are empty for a run that failed before its trial."""

    harbor: HarborTrial = field(default_factory=HarborTrial)
    steps: tuple[Step, ...] = ()
    capture_records: tuple[CaptureRecord, ...] = ()
    native_artifacts: tuple[NativeArtifact, ...] = ()
    resolved_instructions: tuple[ResolvedInstruction, ...] = ()


def read_trial(trial: TrialResult, job: Path, host: Host, recorder: StepRecorder, faults: Faults) -> TrialEvidence:
    """Reads a finished trial, and adds what went wrong to `faults`."""
    results = {result.step_name: result for result in trial.step_results or ()}
    logs = [host.read_logs(job / trial.trial_name, step.name) for step in recorder.plan]
    steps = []
    for step, log in zip(recorder.plan, logs, strict=True):
        result = results.get(step.name) if step.name else trial
        exception, verifier = (result.exception_info, result.verifier_result) if result else (None, None)
        steps.append(
            recorder.record(step, log, _cause(exception, log), dict(verifier.rewards or {}) if verifier else {})
        )
        if steps[-1].error:
            _blame_step(steps[-1], log, exception, faults, began=bool(step.span))
        elif step.span and not log.is_complete:
            faults.add("infrastructure", f"Step '{step.id}' left incomplete logs.")
    if trial.exception_info and not faults:
        faults.add("infrastructure", f"Harbor failed: {_cause(trial.exception_info, None)}")
    if (skipped := [step.id for step in steps if step.status == "skipped"]) and not faults:
        faults.add("step", f"Harbor stopped before step '{skipped[0]}', as a reward was below `min_reward`.")
    return TrialEvidence(
        _summary(trial),
        tuple(steps),
        tuple(record for log in logs for record in log.capture_records),
        tuple(artifact for log in logs for artifact in log.artifacts),
        tuple(log.instruction for log in logs if log.instruction),
    )


def _blame_step(step: Step, log: StepLogs, exception: ExceptionInfo | None, faults: Faults, *, began: bool) -> None:
    message, raised = f"Step '{step.id}' failed: {step.error}", exception and exception.exception_type
    if raised == RunStopped.__name__:
        return
    if log.plugin_crash:
        faults.add("build", message, request=step.input, traceback=log.plugin_crash)
    elif log.unreadable_answer:
        faults.add_error(ServerError(f"{message} The plugin could not read the server's answer."))
    else:
        faults.add("step" if began and raised != SetupError.__name__ else "infrastructure", message)


def _summary(trial: TrialResult) -> HarborTrial:
    exceptions = (trial.exception_info, *(result.exception_info for result in trial.step_results or ()))
    exception = next(filter(None, exceptions), None)
    return HarborTrial(
        job_id=str(trial.config.job_id),
        trial_name=trial.trial_name,
        task_checksum=trial.task_checksum,
        rewards=(trial.verifier_result.rewards if trial.verifier_result else None) or {},
        exception_type=exception.exception_type if exception else None,
        exception_message=exception.exception_message if exception else None,
        started_at=trial.started_at,
        finished_at=trial.finished_at,
    )


def _cause(failure: ExceptionInfo | None, logs: StepLogs | None) -> str | None:
    if failure and failure.exception_type in _OUR_OWN_WORDS:
        return failure.exception_message
    if logs and logs.error:
        return logs.error
    if failure is None:
        return None
    message = failure.exception_message
    if message.startswith("Command failed"):  # Harbor repeats its whole command line; only the status and output help
        message = f"{message.partition(':')[0]}: {message.rpartition('stdout:')[2].strip()}"
    return f"{failure.exception_type}: {message}"
