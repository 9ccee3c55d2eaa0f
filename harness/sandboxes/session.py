"""What happens around each step of any agent: it begins with an empty home, and leaves no process behind."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from harbor.environments.base import BaseEnvironment

from harness.config import NO_CALLS_HOME
from harness.errors import SetupError
from harness.sandboxes.sandbox import open_sandbox
from harness.sandboxes.variables import agent_variables

# Verifiers written for PowerContext's own harness read this.
_STEP_FAILED = "/logs/agent/powercontext-step-failed"


@asynccontextmanager
async def agent_session(environment: BaseEnvironment) -> AsyncIterator[str]:
    """Yields the agent's home. Commands that run in the block get the agent's settings."""
    sandbox = open_sandbox.get()
    reset = f": >{_STEP_FAILED} && rm -rf {sandbox.home} && mkdir -p -m 777 {sandbox.home} && echo /proc/[0-9]*"
    earlier = await _checked(environment, reset, {})
    afterwards = "true"
    try:
        with environment.scoped_exec_env({**agent_variables.get(), **NO_CALLS_HOME}):
            yield sandbox.home
        afterwards = f"rm -f {_STEP_FAILED}"
    finally:
        await _checked(environment, sandbox.end_processes + afterwards, {"EARLIER": earlier})


async def _checked(environment: BaseEnvironment, command: str, env: dict[str, str]) -> str:
    result = await environment.exec(command, cwd="/", env=env, timeout_sec=30, user="root")
    if result.return_code:
        raise SetupError(f"The sandbox could not be reset around the step: {result.stderr or result.stdout}")
    return (result.stdout or "").strip()
