"""Refuses, before anything starts, the settings with which workloads could not be run or judged."""

import re
from collections.abc import Sequence

from harness.catalog.workload import Workload
from harness.config import SCRIPTED
from harness.execution.conditions import Conditions
from harness.execution.run_secrets import learn_secrets, refuse_collisions
from harness.models.server import server_routes
from harness.system.builds import Release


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
        if "local" in {conditions.embeddings or workload.server.embeddings for workload in workloads}:
            from harness.models.minilm import require_extra

            require_extra()


def why_skipped(workload: Workload, conditions: Conditions) -> str | None:
    """What the workload needs that these conditions cannot give. Such a target is not run, and is never a pass."""
    if (conditions.external_url or conditions.in_campaign) and (call := workload.server_wide_call):
        return f"It needs a private server: `{call}` could touch more than the run's own Scopes."
    if not workload.needs_private_server:
        return None
    if conditions.external_url or conditions.in_campaign:
        shared = "POWERCONTEXT_CLIENT_SERVER_URL names yours" if conditions.external_url else "a campaign shares one"
        return f"It sets up or restarts a server of its own, and {shared}."
    first, build = workload.server.starts_on, conditions.build
    if first and isinstance(build, Release) and _numbers(build.version) <= _numbers(first):
        return f"It upgrades from {first}, and the build under test, {build.version}, is no later."
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
