"""The agent's only way to PowerContext. It holds the real token, keeps a run in its Scope, and records it all."""

import re
import secrets
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import httpx
from opentelemetry.trace import Span
from pydantic_core import from_json

from harness.evidence.replay import Exchange, Operation
from harness.execution.spans import Spans, end
from harness.system.client import Client, Json, ServerError
from harness.system.local_http import Handler, Request, Response, error_response

MODEL_PATH = "/model/v1"

_OPEN_TO_ALL = ("/health/live", "/health/ready", "/v1/server-info", "/v1/capabilities")
# An allow-list: many other calls, such as editing the Scope's references, would reach into a neighbour.
_SCOPED_POSTS: dict[str, Operation] = {
    "/v1/atomic-memory/lifecycle": "forget",
    "/v1/atomic-memory/list": "other",
    "/v1/atomic-memory/search": "other",
    "/v1/context/prepare": "prepare",
    "/v1/memory/flush": "flush",
    "/v1/memory/remember": "remember",
    "/v1/memory/search": "other",
    "/v1/scope-bindings/resolve": "other",
    "/v1/sources/content": "capture",
}
_MEMORY_PATH = re.compile(r"/v1/scopes/(?P<scope>[\w-]+)/artifacts/atomic-memory/[\w-]+(/revisions/\d+)?")
_PASSED_HEADERS = ("content-type", "etag", "if-match")
_CALLERS_FAULT = (400, 409, 412, 413, 422, 428)


class Gateway:
    def __init__(self, client: Client, scope_id: str, spans: Spans, model: Handler | None, *, closed: bool) -> None:
        """A `closed` gateway passes nothing to PowerContext."""
        self._closed = closed
        self.token = secrets.token_hex(24)
        self.exchanges: list[Exchange] = []
        self.step: str | None = None
        self.parent_span: Span = spans.run
        self._client = client
        self._scope_id = scope_id
        self._spans = spans
        self._model = model

    @property
    def faults(self) -> list[str]:
        """What the server got wrong. The plugin swallows some of these, so nothing else would tell."""
        return list(dict.fromkeys(str(each.detail) for each in self.exchanges if each.outcome == "failed"))

    def __call__(self, request: Request) -> Response:
        if not secrets.compare_digest(
            request.headers.get("authorization", "").encode(), f"Bearer {self.token}".encode()
        ):
            return self._refuse(request, 401, "The request does not carry this run's token.")
        if self._model and request.path.startswith(MODEL_PATH):
            return self._model(request)
        try:
            body = from_json(request.body, allow_inf_nan=False) if request.body else None
        except ValueError:
            return self._refuse(request, 400, "The body is not JSON.")
        if reason := self._why_refused(request, body):
            return self._refuse(request, 403, reason)
        try:
            # The body is sent as we parsed it, so the server cannot read another Scope out of the same bytes.
            response = self._forward("agent", request.method, request.path, body, _passed(request.headers))
        except ServerError as error:
            return error_response(502, "upstream_failed", str(error))
        return Response(response.status_code, response.content, _passed(response.headers))

    def call(self, method: str, path: str, body: Json, headers: Mapping[str, str] | None = None) -> Json:
        """A write by the harness itself, recorded as an agent's would be."""
        return self._client.answer(path, self._forward("harness", method, path, body, headers))

    def _why_refused(self, request: Request, body: Any) -> str | None:
        if self._closed:
            return "PowerContext is off in this run."
        if request.method == "GET" and request.path in _OPEN_TO_ALL:
            return None
        scopes = list(_scopes_named(body))
        if (memory := _MEMORY_PATH.fullmatch(request.path)) and request.method in ("GET", "PUT"):
            scopes.append(memory["scope"])
        elif request.method != "POST" or request.path not in _SCOPED_POSTS:
            return "The gateway passes only Memory, Source and context calls."
        elif not isinstance(body, dict) or not body.get(
            "explicit_scope_id" if "bindings" in request.path else "scope_id"
        ):
            return "The request names no Scope."
        others = [scope for scope in scopes if scope != self._scope_id]
        return f"The Scope {others[0]} is not this run's own." if others else None

    def _refuse(self, request: Request, status: int, reason: str) -> Response:
        seen = {"step": self.step, "actor": "agent", "method": request.method, "path": request.path}
        self.exchanges.append(
            Exchange.model_validate({**seen, "operation": "other", "outcome": "refused", "detail": reason})
        )
        return error_response(status, "refused_by_gateway", reason)

    def _forward(
        self, actor: Literal["agent", "harness"], method: str, path: str, body: Any, headers: Mapping[str, str] | None
    ) -> httpx.Response:
        operation = "revise" if method == "PUT" else _SCOPED_POSTS.get(path, "other")
        seen = {"step": self.step, "actor": actor, "method": method, "path": path, "operation": operation}
        span = self._spans.start("powercontext", f"{method} {path}", self.parent_span, {"harness.actor": actor})
        outcome = "failed"
        try:
            response = self._client.send(method, path, body, headers)
            if response.status_code in _CALLERS_FAULT or (response.status_code == 404 and _MEMORY_PATH.fullmatch(path)):
                outcome, facts = "invalid", {"detail": f"{response.status_code}: {response.text}"}
            else:
                outcome, facts = "passed", _facts(operation, body, self._client.answer(path, response))
            self.exchanges.append(Exchange.model_validate({**seen, **facts, "outcome": outcome}))
        except (ServerError, LookupError, TypeError, ValueError) as error:
            unreadable = f"{method} {self._client.url}{path} answered with an unexpected body: {error!r}"
            outcome, detail = "failed", str(error) if isinstance(error, ServerError) else unreadable
            self.exchanges.append(Exchange.model_validate({**seen, "outcome": outcome, "detail": detail}))
            raise ServerError(detail) from None
        finally:
            end(span, failed=outcome != "passed")
        return response


def _facts(operation: Operation, sent: Json, answer: Json) -> Json:
    match operation:
        case "capture":
            return {"text": sent["content"], "source_id": sent["source_id"], "position": answer["position"]}
        case "flush":
            return {"position": answer["current_cursor"]}
        case "remember":
            return {
                "text": sent["text"],
                "kind": sent["kind"],
                "artifacts": [record["artifact"] for record in answer["records"]],
            }
        case "forget":
            return {"artifacts": [sent["target"]["artifact"]]}
        case "revise":
            revised = {key: answer[key] for key in ("family", "artifact_id", "revision")}
            return {"text": sent["content"]["text"], "kind": sent["content"]["kind"], "artifacts": [revised]}
        case "prepare":
            return {
                "text": sent["query"],
                "delivered": {"status": answer["status"], "content": answer["content"] or ""},
            }
        case "other":
            return {}


def _scopes_named(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [item] if key.endswith("scope_id") and item is not None else _scopes_named(item)
    elif isinstance(value, list):
        for item in value:
            yield from _scopes_named(item)


def _passed(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: headers[name] for name in _PASSED_HEADERS if name in headers}
