"""Runs one Harbor job of one trial."""

import asyncio
import warnings
from collections.abc import Callable
from pathlib import Path

from harbor.models.job.config import JobConfig
from harbor.models.trial.config import AgentConfig, EnvironmentConfig, ResourceMode, TaskConfig, VerifierConfig
from harbor.models.trial.result import TrialResult

from harness.execution.harbor.internals import QuietJob
from harness.execution.harbor.steps import extend_steps
from harness.hosts.bub.agent import BubAgent, agent_environment
from harness.sandboxes.bubblewrap.environment import BubblewrapEnvironment, open_sandbox
from harness.sandboxes.bubblewrap.sandbox import Sandbox
from harness.sandboxes.docker.container import Container, open_container
from harness.sandboxes.needs import TaskNeeds

warnings.filterwarnings("ignore", "Task.checksum", DeprecationWarning)
extend_steps()


def run_job(
    task: Path,
    job: Path,
    *,
    sandbox: Sandbox | Container,
    needs: TaskNeeds,
    agent_env: dict[str, str],
    bub_version: str,
    verify: bool,
    before_step: Callable[[], None],
    after_step: Callable[[], None],
) -> TrialResult:
    """The two callbacks run outside the step's time limit. If one raises, the step fails."""
    config = JobConfig(
        job_name=job.name,
        jobs_dir=job.parent,
        quiet=True,
        tasks=[TaskConfig(path=task)],
        agents=[AgentConfig(import_path=_import_path(BubAgent), kwargs={"version": bub_version})],
        environment=_environment(sandbox),
        verifier=VerifierConfig(disable=not verify),
    )

    async def on_agent_started(_: object) -> None:
        before_step()

    async def on_agent_ended(_: object) -> None:
        after_step()

    async def run() -> TrialResult:
        if isinstance(sandbox, Container):
            open_container.set(sandbox)
        else:
            open_sandbox.set((sandbox, needs))
        agent_environment.set(agent_env)
        created = await QuietJob.create(config)
        result = await created.on_agent_started(on_agent_started).on_agent_ended(on_agent_ended).run()
        return result.trial_results[0]

    return asyncio.run(run())


def _environment(sandbox: Sandbox | Container) -> EnvironmentConfig:
    if isinstance(sandbox, Container):
        from harness.sandboxes.docker.environment import ContainerEnvironment

        return EnvironmentConfig(import_path=_import_path(ContainerEnvironment), extra_docker_compose=[sandbox.overlay])
    return EnvironmentConfig(
        import_path=_import_path(BubblewrapEnvironment),
        cpu_enforcement_policy=ResourceMode.IGNORE,  # the sandbox holds its limits by itself
        memory_enforcement_policy=ResourceMode.IGNORE,
    )


def _import_path(cls: type) -> str:
    return f"{cls.__module__}:{cls.__name__}"
