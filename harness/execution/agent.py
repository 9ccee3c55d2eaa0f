"""Bub as a Harbor agent. Each step is a new ACP session in a new process, with nothing kept from the last."""

from contextvars import ContextVar
from typing import Any

from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from harness.errors import SetupError
from harness.execution.bubblewrap import AGENT_HOME, KIT
from harness.execution.harbor_internals import PreinstalledAcpAgent

# Kept out of Harbor's configuration, which it writes to disk.
agent_environment: ContextVar[dict[str, str]] = ContextVar("agent_environment")

# Verifiers written for PowerContext's own harness read this.
_STEP_FAILED = "/logs/agent/powercontext-step-failed"
_BEFORE_STEP = f": >{_STEP_FAILED} && rm -rf {AGENT_HOME} && mkdir -p {AGENT_HOME} && echo /proc/[0-9]*"
# Freezes every process first, so that none can fork away from the list. One that lived on could read the verifier.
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
        earlier = await _checked(environment, _BEFORE_STEP, {})
        afterwards = "true"
        try:
            with environment.scoped_exec_env(agent_environment.get()):
                await super().run(instruction, environment, context)
            afterwards = f"rm -f {_STEP_FAILED}"
        finally:
            await _checked(environment, _END_NEW_PROCESSES + afterwards, {"EARLIER": earlier})


async def _checked(environment: BaseEnvironment, command: str, env: dict[str, str]) -> str:
    result = await environment.exec(command, cwd="/", env=env, timeout_sec=30, user="root")
    if result.return_code:
        raise SetupError(f"The sandbox could not be reset around the step: {result.stderr}")
    return (result.stdout or "").strip()
