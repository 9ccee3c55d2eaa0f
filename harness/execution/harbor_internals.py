"""Uses of Harbor's private names, outside its environments. They are why its version is pinned exactly."""

import logging
from functools import partial
from typing import Any

import harbor.job
from harbor.agents.installed.acp import AcpAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.task.config import StepConfig
from harbor.models.trial.result import StepResult
from harbor.trial.multi_step import MultiStepTrial
from harbor.utils.logger import logger as harbor_logger
from rich.progress import Progress

from harness.execution.layout import KIT


class PreinstalledAcpAgent(AcpAgent):
    """Runs Harbor's own ACP runner from the sandbox's kit, where the stock agent would install it with apt."""

    _RUNNER_VENV_PATH = f"{KIT}/runner"
    _LAUNCHER_REMOTE_PATH = f"{KIT}/bub-acp"

    async def setup(self, environment: BaseEnvironment) -> None:
        self._selected_distribution_kind = "local"


class QuietJob(harbor.job.Job):
    """The stock job attaches handlers to a global logger, so parallel jobs would print, and fill each other's logs."""

    def _init_logger(self) -> None:
        self._logger = harbor_logger.getChild("job")


def _stop_after_any_failure(trial: Any, step: StepConfig, result: StepResult) -> bool:
    # Harbor carries on after a failed step as long as its verifier ran.
    return result.exception_info is not None or _stock_rule(trial, step, result)


_stock_rule = MultiStepTrial._should_stop_after_step
MultiStepTrial._should_stop_after_step = _stop_after_any_failure  # type: ignore[method-assign, assignment]
vars(harbor.job)["Progress"] = partial(Progress, disable=True)
harbor_logger.addHandler(logging.NullHandler())
harbor_logger.propagate = False
logging.getLogger("harbor").addHandler(logging.NullHandler())
