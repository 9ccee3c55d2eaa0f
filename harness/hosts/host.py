"""All that is particular to an agent. The rest of the harness knows an agent only as a `Host`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from harness.catalog.dialect import Dialect
from harness.catalog.workload import Workload
from harness.config import Config
from harness.models.provider import Provider
from harness.models.scripted.style import AgentStyle
from harness.plumbing.cache import Announce
from harness.plumbing.processes import Supervisor
from harness.sandboxes.kit import Kit
from harness.system.runtime import AgentPackages, Runtime

if TYPE_CHECKING:
    from harbor.models.trial.config import AgentConfig

    from harness.hosts.logs import StepLogs


@dataclass(frozen=True)
class AgentRun:
    """What an agent has to be told of one run."""

    workload: Workload
    gateway_url: str
    model_url: str
    """The scripted model is served here, and each real provider one level down, by its place in `providers()`."""
    token: str
    """Opens both addresses. It is the only credential that the sandbox may hold."""
    scope_id: str
    model: str | None
    has_plugin: bool
    next_turn_url: str | None = None
    """Where a session has several turns: a POST here ends one, and answers with the next input, or with nothing."""


class HostSettings(Protocol):
    """The user's variables, read as the agent would. One that cannot be used raises `InputError`."""

    plugin_variables: dict[str, str]
    model_variables: dict[str, str]
    """These count only with a real model, and may hold secrets."""
    model: str

    def model_problem(self, *, needs_key: bool) -> str | None:
        """What the user must still set for a real model, if anything."""

    def providers(self) -> list[Provider]:
        """Where the relay sends the agent's model calls."""

    def for_run(self, run: AgentRun) -> dict[str, str]:
        """The agent's whole environment."""


class HostVersions(NamedTuple):
    agent: str
    protocol: str
    packages: dict[str, str]


class Host(Protocol):
    """Every command imports each host, so import Harbor only inside the methods that need it."""

    name: str
    """As `execution.type` spells it."""
    dialect: Dialect
    """What an input means, and how a user tells the agent something or asks."""
    style: AgentStyle
    requirements: AgentPackages
    allowed_calls: re.Pattern[str]
    """Matches each `METHOD /path` that the gateway passes to PowerContext, within the run's Scope."""
    timeout_variable: str
    """Sets how long the plugin waits for PowerContext."""

    def settings(self, config: Config) -> HostSettings: ...

    def kit(self, runtime: Runtime, supervisor: Supervisor, announce: Announce, *, plugin: bool) -> Kit:
        """What a sandbox needs to run the agent. Without `plugin`, nothing of PowerContext is in it."""

    def versions(self, runtime: Runtime) -> HostVersions: ...

    def harbor_agent(self, runtime: Runtime) -> "AgentConfig": ...

    def read_logs(self, trial: Path, step: str | None, turn: int = 0) -> "StepLogs":
        """What one turn of a step left in Harbor's folder for the trial. A task without steps has no step name."""
