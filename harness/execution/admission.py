"""Refuses, before anything starts, the settings with which workloads could not be run or judged."""

from collections.abc import Sequence

from harness.catalog.workload import Workload
from harness.config import SCRIPTED
from harness.execution.conditions import Conditions
from harness.execution.run_secrets import learn_secrets, refuse_collisions
from harness.models.server import server_routes


def check_models_and_secrets(conditions: Conditions, workloads: Sequence[Workload]) -> None:
    for workload in workloads:
        learn_secrets(conditions, workload)
    refuse_collisions(conditions.redactor, workloads)
    if conditions.scheduler:
        return  # the workers hold the providers' settings
    for workload in workloads:
        if conditions.agent_model(workload) not in (None, SCRIPTED):
            conditions.host_settings(workload).providers()
    if not conditions.external_url:
        server_routes(conditions.config)


def why_skipped(workload: Workload, conditions: Conditions) -> str | None:
    """What the workload needs that these conditions cannot give. Such a target is not run, and is never a pass."""
    return None
