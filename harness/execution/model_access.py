"""How the agent and a private server reach their models. Every call passes through the harness, which records it."""

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from harness.catalog.workload import Workload
from harness.config import (
    EMBEDDING_PREFIX,
    GENERATION_BASE_URL,
    SCRIPTED,
    SERVER_PREFIX,
    Embeddings,
    scripted_generation,
)
from harness.evidence.replay import ModelCall
from harness.execution.conditions import Conditions
from harness.execution.gateway import MODEL_PATH
from harness.execution.run_secrets import learn_secrets, refuse_collisions
from harness.hosts.registry import DEFAULT_HOST, host_of
from harness.models.embeddings import embedding_model
from harness.models.record import CallRecord
from harness.models.relay import relay
from harness.models.scripted.api import scripted_model
from harness.models.server import Route, server_routes
from harness.plumbing.cache import Announce
from harness.plumbing.local_http import Handler, Request, Response, error_response, serving
from harness.system import budgets
from harness.system.runtime import Runtime

_WRITE_GATE = f"{SERVER_PREFIX}RUNTIME_MEMORY_WRITE_GATE_ENABLED"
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
    chosen: dict[str, str]
    """Those settings that the harness or the workload chose, such as time limits. The replay records them."""
    record: CallRecord
    embedding_model: str | None


def agent_model(conditions: Conditions, workload: Workload) -> AgentModel:
    # Once more, since a cluster's worker holds credentials of its own, and a campaign makes workloads as it goes.
    learn_secrets(conditions, workload)
    refuse_collisions(conditions.redactor, [workload])
    record, model = CallRecord(), conditions.agent_model(workload)
    if model is None:
        return AgentModel(None)
    if model == SCRIPTED:
        return AgentModel(partial(record.call, "agent", partial(scripted_model, host_of(workload).style)), record.calls)
    providers = dict(enumerate(conditions.host_settings(workload).providers()))

    def handler(request: Request) -> Response:
        call = _AGENT_CALL.fullmatch(request.path)
        if request.method != "POST" or not call or not (provider := providers.get(int(call["provider"]))):
            return error_response(403, "refused_by_gateway", "The gateway passes only calls to the agent's model.")
        return record.call("agent", partial(relay, provider), replace(request, path=call["path"]))

    return AgentModel(handler, record.calls)


@contextmanager
def server_models(
    conditions: Conditions,
    runtime: Runtime,
    embeddings: Embeddings | None = None,
    own_settings: Mapping[str, str] | None = None,
    announce: Announce = lambda _: None,
) -> Iterator[ServerModels]:
    """Serves one server's models until the block ends.

    `embeddings` replaces the user's embedding model. `own_settings` are a workload's, named without their prefix, and
    win over the user's.
    """
    settings, record = conditions.config.server_settings, CallRecord()
    chosen = {SERVER_PREFIX + name: value for name, value in (own_settings or {}).items()}
    embedder = embedding_model(embeddings, DEFAULT_HOST.style, conditions.config, announce) if embeddings else None
    if embedder:
        settings = {name: value for name, value in settings.items() if not name.startswith(EMBEDDING_PREFIX)}
    providers = [route for route in server_routes(conditions.config) if not (embedder and route.role == "embedding")]
    # Roles that share a provider's variable share its address too. Nobody else on this machine can guess the path.
    routes = {secrets.token_hex(8): route for route in providers}
    chosen |= embedder.settings if embedder else {}
    chosen |= budgets.for_server(settings | chosen, runtime)

    def handler(request: Request) -> Response:
        name, _, path = request.path.removeprefix("/").partition("/")
        if name in routes:
            return _relay_for_server(routes[name], replace(request, path=f"/{path}"), record)
        if embedder and request.endpoint == "embeddings":
            return record.call("embedding", embedder.answer, request)
        return record.call("generation", partial(scripted_model, DEFAULT_HOST.style), request)

    with serving(handler) as url:
        addresses = {f"{EMBEDDING_PREFIX}BASE_URL": f"{url}/v1"} if embedder else {}
        if conditions.generation_model == SCRIPTED:
            settings |= scripted_generation(f"{url}/v1")
            addresses[GENERATION_BASE_URL] = settings.pop(GENERATION_BASE_URL)
        if addresses:
            # With the address in the SDK's variable, servers have equal settings, and can be forked later.
            # But a route may need that variable, and the write gate trusts only a loopback address in a setting.
            by_role = routes or _WRITE_GATE in settings | chosen
            settings |= {"OPENAI_API_KEY": "unused"} | (addresses if by_role else {"OPENAI_BASE_URL": f"{url}/v1"})
        for route in routes.values():
            settings |= route.variables
            chosen |= route.renamed
        for name, route in reversed(routes.items()):
            settings |= route.through(f"{url}/{name}")
        embedding = embedder.name if embedder else conditions.embedding_model
        yield ServerModels(settings | chosen, chosen, record, embedding)


def _relay_for_server(route: Route, request: Request, record: CallRecord) -> Response:
    role = "embedding" if request.endpoint == "embeddings" else route.role
    return record.call(role, partial(relay, route.provider), request)
