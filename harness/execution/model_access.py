"""How the agent and a private server reach their models. Every call passes through the harness, which records it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from harness.catalog.workload import Workload
from harness.evidence.replay import ModelCall
from harness.execution.conditions import Conditions
from harness.settings import setting
from harness.system import configuration
from harness.system.local_http import Handler, serving
from harness.system.runtime import Runtime
from harness.system.scripted.api import scripted_model


@dataclass(frozen=True)
class AgentModel:
    """One run's model. The gateway serves `handler` under its `MODEL_PATH`."""

    handler: Handler | None
    calls: list[ModelCall] = field(default_factory=list)


@dataclass(frozen=True)
class ServerModels:
    """One private server's models."""

    environment: dict[str, str]
    """The user's settings for the server, and those that lead its model calls through the harness."""
    chosen: dict[str, str] = field(default_factory=dict)
    """Those settings that the harness chose, such as time limits. The replay records them."""
    calls: list[ModelCall] = field(default_factory=list)


def agent_model(conditions: Conditions, workload: Workload) -> AgentModel:
    return AgentModel(scripted_model if conditions.agent_model(workload) == configuration.SCRIPTED else None)


@contextmanager
def server_models(conditions: Conditions, runtime: Runtime) -> Iterator[ServerModels]:
    settings = configuration.server_settings()
    with serving(scripted_model) as url:
        if conditions.generation_model == configuration.SCRIPTED:
            settings |= configuration.scripted_generation(f"{url}/v1")
            settings["OPENAI_API_KEY"] = setting("OPENAI_API_KEY") or "unused"
        yield ServerModels(settings)
