"""Adds to Harbor's steps what it has no hook for: a reset before each, and a time limit where it has none."""

import asyncio
from typing import Any

from harbor.models.task.config import StepConfig
from harbor.models.trial.result import ExceptionInfo, StepResult
from harbor.trial.multi_step import MultiStepTrial
from harbor.trial.trial import Trial

from harness.sandboxes.limits import DEFAULT_STEP_SECONDS

_prepare_step, _run_agent_phase = MultiStepTrial._prepare_step, Trial._run_agent_phase


def extend_steps() -> None:
    MultiStepTrial._prepare_step = _reset_and_prepare  # type: ignore[method-assign, assignment]
    Trial._run_agent_phase = _run_agent_in_time  # type: ignore[method-assign, assignment]


async def _reset_and_prepare(trial: Any, step: StepConfig, result: StepResult, **options: Any) -> None:
    """The last step's verifier has run by now, and this step's own files are not yet in place."""
    seconds = trial.task.config.environment.build_timeout_sec
    if step is not trial.task.config.steps[0]:
        await trial.agent_environment.reset_between_steps()
    try:
        await asyncio.wait_for(_prepare_step(trial, step, result, **options), seconds)
    except TimeoutError:
        late = TimeoutError(f"The step's setup.sh and health check took more than {seconds:g} s (build_timeout_sec).")
        result.exception_info = ExceptionInfo.from_exception(late)


async def _run_agent_in_time(trial: Trial, *, timeout_sec: float | None, **options: Any) -> None:
    await _run_agent_phase(trial, timeout_sec=DEFAULT_STEP_SECONDS if timeout_sec is None else timeout_sec, **options)
