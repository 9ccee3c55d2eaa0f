"""How the agent and a private server reach their models. Every call passes through the harness, which records it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from harness.catalog.workload import Workload
from harness.evidence.replay import ModelCall
from harness.execution.conditions import Conditions
from harness.execution.gateway import MODEL_PATH
from harness.models.bub import BubSettings
from harness.models.record import CallRecord
from harness.models.relay import relay
from harness.settings import setting
from harness.system import configuration
from harness.system.local_http import Handler, Request, Response, error_response, serving
from harness.system.runtime import Runtime
from harness.system.scripted.api import scripted_model

AGENT_PROXY = "POWERCONTEXT_E2E_AGENT_PROXY_URL"
# The provider's key opens much else, such as the account's files and stored responses.
_AGENT_CALL = re.compile(
    rf"{MODEL_PATH}/(?P<provider>\d+)(?P<path>(/openai)?(/v1)?/(chat/completions|responses|messages)(\?beta=true)?)"
)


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
    record, model = CallRecord(), conditions.agent_model(workload)
    if model is None:
        return AgentModel(None)
    if model == configuration.SCRIPTED:
        return AgentModel(record.watching("agent", scripted_model), record.calls)
    providers = BubSettings(configuration.bub_settings()).providers(setting(AGENT_PROXY))
    relays = {str(n): record.watching("agent", partial(relay, each)) for n, each in enumerate(providers.values())}

    def handler(request: Request) -> Response:
        call = _AGENT_CALL.fullmatch(request.path)
        if request.method != "POST" or not call or call["provider"] not in relays:
            return error_response(403, "refused_by_gateway", "The gateway passes only calls to the agent's model.")
        return relays[call["provider"]](replace(request, path=call["path"]))

    return AgentModel(handler, record.calls)


@contextmanager
def server_models(conditions: Conditions, runtime: Runtime) -> Iterator[ServerModels]:
    settings = configuration.server_settings()
    with serving(scripted_model) as url:
        if conditions.generation_model == configuration.SCRIPTED:
            settings |= configuration.scripted_generation(f"{url}/v1")
            settings["OPENAI_API_KEY"] = setting("OPENAI_API_KEY") or "unused"
        yield ServerModels(settings)
