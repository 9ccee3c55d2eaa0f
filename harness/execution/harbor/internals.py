"""Uses of Harbor's private names, outside its environments and agents. They are why its version is pinned exactly."""

import asyncio
import logging
from functools import partial
from typing import Any

import harbor.job
import harbor.utils.env
from harbor.models.task.config import StepConfig
from harbor.models.trial.result import ExceptionInfo, StepResult
from harbor.trial.multi_step import MultiStepTrial
from harbor.trial.trial import Trial
from harbor.utils.logger import logger as harbor_logger
from rich.progress import Progress

from harness.sandboxes.limits import DEFAULT_STEP_SECONDS
from harness.sandboxes.variables import task_variables


class _TaskOs:
    """Stands in for `os` in the module where Harbor resolves templates."""

    @property
    def environ(self) -> dict[str, str]:
        return task_variables.get({})


class QuietJob(harbor.job.Job):
    """The stock job attaches handlers to a global logger, so parallel jobs would print, and fill each other's logs."""

    def _init_logger(self) -> None:
        self._logger = harbor_logger.getChild("job")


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


def _stop_after_any_failure(trial: Any, step: StepConfig, result: StepResult) -> bool:
    # Harbor carries on after a failed step as long as its verifier ran.
    return result.exception_info is not None or _stock_rule(trial, step, result)


_prepare_step, _run_agent_phase = MultiStepTrial._prepare_step, Trial._run_agent_phase
MultiStepTrial._prepare_step = _reset_and_prepare  # type: ignore[method-assign, assignment]
Trial._run_agent_phase = _run_agent_in_time  # type: ignore[method-assign, assignment]
_stock_rule = MultiStepTrial._should_stop_after_step
MultiStepTrial._should_stop_after_step = _stop_after_any_failure  # type: ignore[method-assign, assignment]
vars(harbor.utils.env)["os"] = _TaskOs()
vars(harbor.job)["capture_job_finished_async"] = lambda *_, **__: None  # its telemetry
vars(harbor.job)["Progress"] = partial(Progress, disable=True)
harbor_logger.addHandler(logging.NullHandler())
harbor_logger.propagate = False
logging.getLogger("harbor").addHandler(logging.NullHandler())
