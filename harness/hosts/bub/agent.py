"""Bub as a Harbor agent, over ACP. It overrides some of Harbor's private names."""

from collections.abc import Mapping
from typing import Any

from harbor.agents.installed.acp import AcpAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from harness.sandboxes.kit import KIT
from harness.sandboxes.session import agent_session
from harness.sandboxes.variables import task_variables


class BubAgent(AcpAgent):
    """Takes Bub and Harbor's ACP runner from the kit, where the stock agent would install them with apt."""

    _RUNNER_VENV_PATH = f"{KIT}/runner"
    _LAUNCHER_REMOTE_PATH = f"{KIT}/bub-acp"

    def __init__(self, **options: Any) -> None:
        entry = {
            "id": "bub",
            "name": "Bub",
            "version": options.pop("version"),
            "description": "Bub with the PowerContext plugin",
            "distribution": {"local": {"cmd": self._LAUNCHER_REMOTE_PATH}},
        }
        super().__init__(registry_entry=entry, auth_policy="disabled", **options)

    async def setup(self, environment: BaseEnvironment) -> None:
        self._selected_distribution_kind = "local"

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        async with agent_session(environment) as home:
            with environment.scoped_exec_env({"BUB_HOME": f"{home}/.bub"}):
                await super().run(instruction, environment, context)

    def _env_sources(self) -> tuple[Mapping[str, str], ...]:
        """Where the headers of an MCP server are resolved."""
        return self._resolved_env_vars, self._extra_env, task_variables.get({})
