"""How the agent and a private server reach their models. Every call passes through the harness, which records it."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from harness.catalog.workload import Workload
from harness.evidence.replay import ModelCall
from harness.execution.conditions import Conditions
from harness.execution.gateway import MODEL_PATH
from harness.execution.run_secrets import learn_secrets, refuse_collisions
from harness.hosts.bub.providers import BubSettings
from harness.models.record import CallRecord
from harness.models.relay import relay
from harness.models.scripted.api import scripted_model
from harness.models.server import Route, server_routes
from harness.plumbing.local_http import Handler, Request, Response, error_response, serving
from harness.system import budgets, configuration
from harness.system.runtime import Runtime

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
    # Once more, since a cluster's worker holds credentials of its own, and a campaign makes workloads as it goes.
    learn_secrets(conditions, workload)
    refuse_collisions(conditions.redactor, [workload])
    record, model = CallRecord(), conditions.agent_model(workload)
    if model is None:
        return AgentModel(None)
    if model == configuration.SCRIPTED:
        return AgentModel(partial(record.call, "agent", scripted_model), record.calls)
    providers = dict(enumerate(BubSettings(configuration.bub_settings()).providers()))

    def handler(request: Request) -> Response:
        call = _AGENT_CALL.fullmatch(request.path)
        if request.method != "POST" or not call or not (provider := providers.get(int(call["provider"]))):
            return error_response(403, "refused_by_gateway", "The gateway passes only calls to the agent's model.")
        return record.call("agent", partial(relay, provider), replace(request, path=call["path"]))

    return AgentModel(handler, record.calls)


@contextmanager
def server_models(conditions: Conditions, runtime: Runtime) -> Iterator[ServerModels]:
    settings, record = configuration.server_settings(), CallRecord()
    # Roles that share a provider's variable share its address too. Nobody else on this machine can guess the path.
    routes = {secrets.token_hex(8): route for route in server_routes(settings)}
    chosen = budgets.for_server(settings, runtime)

    def handler(request: Request) -> Response:
        name, _, path = request.path.removeprefix("/").partition("/")
        if name not in routes:
            return record.call("generation", scripted_model, request)
        return _relay_for_server(routes[name], replace(request, path=f"/{path}"), record)

    with serving(handler) as url:
        if conditions.generation_model == configuration.SCRIPTED:
            settings |= {**configuration.scripted_generation(f"{url}/v1"), "OPENAI_API_KEY": "unused"}
            if not routes:  # then all servers have equal settings of their own, and can be forked later in their start
                settings["OPENAI_BASE_URL"] = settings.pop(configuration.GENERATION_BASE_URL)
        for route in routes.values():
            settings |= route.variables
            chosen |= route.renamed
        for name, route in reversed(routes.items()):
            settings |= route.through(f"{url}/{name}")
        yield ServerModels(settings | chosen, chosen, record.calls)


def _relay_for_server(route: Route, request: Request, record: CallRecord) -> Response:
    role = "embedding" if request.endpoint == "embeddings" else route.role
    return record.call(role, partial(relay, route.provider), request)
