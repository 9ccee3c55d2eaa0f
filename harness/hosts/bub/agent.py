"""Bub as a Harbor agent. Each step is a new ACP session in a new process, with nothing kept from the last."""

from contextvars import ContextVar
from typing import Any

from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from harness.config import NO_CALLS_HOME
from harness.errors import SetupError
from harness.execution.harbor.internals import PreinstalledAcpAgent
from harness.sandboxes.bubblewrap.mounts import AGENT_HOME, KIT
from harness.sandboxes.docker.container import CONTAINER_HOME, END_AGENT_PROCESSES

# Kept out of Harbor's configuration, which it writes to disk.
agent_environment: ContextVar[dict[str, str]] = ContextVar("agent_environment")

# Verifiers written for PowerContext's own harness read this.
_STEP_FAILED = "/logs/agent/powercontext-step-failed"
# Freezes every process first, so that none can fork away from the list. One that lived on could read the verifier.
# Only for bubblewrap: a container may run services of its own, or share the host's processes.
_END_NEW_PROCESSES = """
kill -STOP -1
for path in /proc/[0-9]*; do
    case " $EARLIER /proc/$$ " in *" $path "*) ;; *) kill -KILL "${path#/proc/}" ;; esac
done
kill -CONT -1
"""


class BubAgent(PreinstalledAcpAgent):
    def __init__(self, **options: Any) -> None:
        entry = {
            "id": "bub",
            "name": "Bub",
            "version": options.pop("version"),
            "description": "Bub with the PowerContext plugin",
            "distribution": {"local": {"cmd": f"{KIT}/bub-acp"}},
        }
        super().__init__(registry_entry=entry, auth_policy="disabled", **options)

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        in_container = environment.type() == "docker"
        home = CONTAINER_HOME if in_container else AGENT_HOME
        end_processes = f"{END_AGENT_PROCESSES} || exit\n" if in_container else _END_NEW_PROCESSES
        reset = f": >{_STEP_FAILED} && rm -rf {home} && mkdir -p -m 777 {home} && echo /proc/[0-9]*"
        earlier = await _checked(environment, reset, {})
        afterwards = "true"
        try:
            with environment.scoped_exec_env({**agent_environment.get(), **NO_CALLS_HOME, "BUB_HOME": f"{home}/.bub"}):
                await super().run(instruction, environment, context)
            afterwards = f"rm -f {_STEP_FAILED}"
        finally:
            await _checked(environment, end_processes + afterwards, {"EARLIER": earlier})


async def _checked(environment: BaseEnvironment, command: str, env: dict[str, str]) -> str:
    result = await environment.exec(command, cwd="/", env=env, timeout_sec=30, user="root")
    if result.return_code:
        raise SetupError(f"The sandbox could not be reset around the step: {result.stderr or result.stdout}")
    return (result.stdout or "").strip()
