"""What Harbor's finished trial says: each step's record, the native evidence, and whose fault a failure was."""

from collections.abc import Sequence
from pathlib import Path

from harbor.models.trial.result import ExceptionInfo, TrialResult

from harness.errors import SetupError
from harness.evidence.replay import HarborTrial
from harness.execution.blame import Faults, RunStopped
from harness.execution.steps import StepProgress
from harness.hosts.host import Host
from harness.hosts.logs import StepLogs
from harness.sandboxes.limits import LimitPassed
from harness.system.client import ServerError

_OUR_OWN_WORDS = (RunStopped.__name__, SetupError.__name__, LimitPassed.__name__)


def read_trial(trial: TrialResult, job: Path, host: Host, steps: Sequence[StepProgress], faults: Faults) -> HarborTrial:
    """Adds to each of the trial's steps its logs and how it ended, and adds what went wrong to `faults`."""
    results = {result.step_name: result for result in trial.step_results or ()}
    for number, step in enumerate(steps):
        name = steps[number - step.turn].name  # Harbor knows a session by its first turn
        log = step.logs = host.read_logs(job / trial.trial_name, name, step.turn)
        result = results.get(name) if name else trial
        was_last_turn = not any(each.turn and each.span for each in steps[number + 1 : number + 2])
        if step.turn and not step.span:
            continue
        exception, verifier = (result.exception_info, result.verifier_result) if result else (None, None)
        exception = exception if was_last_turn else None
        step.rewards = dict(verifier.rewards or {}) if verifier else {}
        if cause := _cause(exception, log):
            step.error = cause
            _blame_step(step, log, exception, faults)
        elif step.span and not log.is_complete and not (result and result.exception_info):
            faults.add("infrastructure", f"Step '{step.id}' left incomplete logs.")
    if trial.exception_info and not faults:
        faults.add("infrastructure", f"Harbor failed: {_cause(trial.exception_info, None)}")
    if (skipped := [step for step in steps if not step.span]) and not faults:
        why = "the agent ended" if skipped[0].turn else "a reward was below `min_reward`"
        faults.add("step", f"Harbor stopped before step '{skipped[0].id}', as {why}.")
    return _summary(trial)


def _blame_step(step: StepProgress, log: StepLogs, exception: ExceptionInfo | None, faults: Faults) -> None:
    message, raised = f"Step '{step.id}' failed: {step.error}", exception and exception.exception_type
    if raised == RunStopped.__name__:
        return
    if log.plugin_crash:
        faults.add("build", message, request=step.input, traceback=log.plugin_crash)
    elif log.unreadable_answer:
        faults.add_error(ServerError(f"{message} The plugin could not read the server's answer."))
    else:
        faults.add("step" if step.span and raised != SetupError.__name__ else "infrastructure", message)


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
