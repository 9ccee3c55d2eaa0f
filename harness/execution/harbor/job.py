"""Runs one Harbor job of one trial."""

import asyncio
import warnings
from pathlib import Path

from harbor.models.job.config import JobConfig
from harbor.models.trial.config import AgentConfig, TaskConfig, VerifierConfig
from harbor.models.trial.result import TrialResult

from harness.evidence.redaction import Redactor
from harness.execution.harbor.internals import QuietJob
from harness.execution.steps import StepRecorder
from harness.sandboxes.sandbox import Sandbox, open_sandbox

warnings.filterwarnings("ignore", "Task.checksum", DeprecationWarning)


def run_job(
    task: Path, job: Path, agent: AgentConfig, sandbox: Sandbox, recorder: StepRecorder, *, verify: bool
) -> TrialResult:
    """Calls the recorder around each step, outside the step's time limit. If that raises, the step fails."""
    config = JobConfig(
        job_name=job.name,
        jobs_dir=job.parent,
        quiet=True,
        tasks=[TaskConfig(path=task)],
        agents=[agent],
        environment=sandbox.harbor_environment,
        verifier=VerifierConfig(disable=not verify),
    )

    async def on_agent_started(_: object) -> None:
        recorder.before_step()

    async def on_agent_ended(_: object) -> None:
        recorder.after_step()

    async def run() -> TrialResult:
        open_sandbox.set(sandbox)
        created = await QuietJob.create(config)
        result = await created.on_agent_started(on_agent_started).on_agent_ended(on_agent_ended).run()
        return result.trial_results[0]

    return asyncio.run(run())


def redact_job(job: Path, redactor: Redactor) -> None:
    for folder, folders, names in job.walk(top_down=False):
        for name in names:
            content = (folder / name).read_bytes()
            if (redacted := redactor.file(name, content)) is not content:
                (folder / name).write_bytes(redacted)
        for name in (*names, *folders):
            if (safe := redactor.text(name)) != name and "agent" in folder.relative_to(job).parts:
                (folder / name).rename(folder / safe)
