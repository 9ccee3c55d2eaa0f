"""Uses of Harbor's private names, outside its environments and agents. They are why its version is pinned exactly."""

import logging
from functools import partial
from typing import Any

import harbor.job
import harbor.utils.env
from harbor.models.task.config import StepConfig
from harbor.models.trial.result import StepResult
from harbor.trial.multi_step import MultiStepTrial
from harbor.utils.logger import logger as harbor_logger
from rich.progress import Progress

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


def _stop_after_any_failure(trial: Any, step: StepConfig, result: StepResult) -> bool:
    # Harbor carries on after a failed step as long as its verifier ran.
    return result.exception_info is not None or _stock_rule(trial, step, result)


_stock_rule = MultiStepTrial._should_stop_after_step
MultiStepTrial._should_stop_after_step = _stop_after_any_failure  # type: ignore[method-assign, assignment]
vars(harbor.utils.env)["os"] = _TaskOs()
vars(harbor.job)["capture_job_finished_async"] = lambda *_, **__: None  # its telemetry
vars(harbor.job)["Progress"] = partial(Progress, disable=True)
harbor_logger.addHandler(logging.NullHandler())
harbor_logger.propagate = False
logging.getLogger("harbor").addHandler(logging.NullHandler())
