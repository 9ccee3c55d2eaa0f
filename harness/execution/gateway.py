"""The agent's only way to PowerContext. It holds the real token, keeps a run in its Scope, and records it all."""

import re
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, Self

import httpx
from opentelemetry.trace import Span
from pydantic_core import from_json

from harness.catalog.actions.call import ApiRequest
from harness.evidence.replay import Actor, Exchange, MemoryEntry, Reply, Timing
from harness.execution.blame import Faults
from harness.execution.operations import answer_facts, request_facts
from harness.execution.race import NoAnswer, Race, Runner
from harness.execution.spans import Spans, end
from harness.hosts.host import Host
from harness.plumbing.local_http import Handler, Request, Response, error_response
from harness.system.client import Client, Json, ServerError, ServerTimeout, asks_to_try_again, unless_malformed
from harness.system.contract import is_plainly_valid

MODEL_PATH = "/model/v1"

_OPEN_TO_ALL = ("/health/live", "/health/ready", "/v1/server-info", "/v1/capabilities")
_MEMORY_PATH = re.compile(r"/v1/scopes/(?P<scope>[\w-]+)/artifacts/atomic-memory/[\w-]+(/revisions/\d+)?")
_PASSED_HEADERS = ("content-type", "etag", "if-match")
# Each model provider's library has its own place for a key.
_TOKEN_HEADERS = {"authorization": "Bearer ", "x-api-key": "", "x-goog-api-key": "", "api-key": ""}
_MALFORMED_REQUEST = (400, 413, 422)
_OUTDATED_REQUEST = (409, 412, 428)


class Gateway:
    def __init__(
        self, host: Host, client: Client, spans: Spans, faults: Faults, model: Handler | None, *, closed: bool
    ) -> None:
        """A `closed` gateway passes nothing to PowerContext."""
        self.client = client.reporting_retries(self._note_retry)
        """For the harness's own requests."""
        self.token = secrets.token_hex(24)
        self.exchanges: list[Exchange] = []
        self.step: str | None = None
        self.parent_span: Span = spans.run
        self.runner: Runner | None = None
        self._host = host
        self._closed = closed
        self._spans = spans
        self._faults = faults
        self._model = model
        self._unanswered: list[Request] = []

    def end_step(self) -> None:
        for request in list(self._unanswered):
            self._note_impatience(request)
        self.step, self.parent_span = None, self._spans.run

    def answer_agent(self, scope_id: str, request: Request) -> Response:
        """Answers one request of an agent that is held to that Scope."""
        if not any(
            secrets.compare_digest(request.headers.get(name, "").encode(), f"{scheme}{self.token}".encode())
            for name, scheme in _TOKEN_HEADERS.items()
        ):
            return self._refuse(request, 401, "The request does not carry this run's token.")
        if self._model and request.path.startswith(MODEL_PATH):
            return self._model(request)
        try:
            body = from_json(request.body, allow_inf_nan=False) if request.body else None
        except ValueError:
            return self._refuse(request, 400, "The body is not JSON.")
        if reason := self._why_refused(request, body, scope_id):
            return self._refuse(request, 403, reason)
        self._unanswered.append(request)
        try:
            # The body is sent as we parsed it, so the server cannot read another Scope out of the same bytes.
            response = self._exchange("agent", ApiRequest(request.method, request.path, body, _passed(request.headers)))
        except ServerError as error:
            return error_response(502, "upstream_failed", str(error))
        finally:
            if request.is_abandoned():
                self._note_impatience(request)
            self._unanswered.remove(request)
        return Response(response.status_code, response.content, _passed(response.headers))

    def send(self, method: str, path: str, body: Json, headers: Mapping[str, str] | None = None) -> httpx.Response:
        """A write by the harness itself, recorded as an agent's would be."""
        return self._exchange("harness", ApiRequest(method, path, body, headers or {}))

    def ask(
        self, request: ApiRequest, place: tuple[int, ...], token: str | None, expected_failures: Collection[int]
    ) -> Reply:
        """Makes a scenario's `call`, and records the whole answer. Whether a refusal is right is for the evaluator."""
        if expected_failures:  # the server drops a connection after a 500, without saying so
            request = request._replace(headers={**request.headers, "connection": "close"})
        response = self._send("harness", request, self.client.with_token(token))
        reply = Reply(place=place, status=response.status_code, etag=response.headers.get("etag"), body=_body(response))
        is_declined = not response.is_success and (not response.is_server_error or reply.status in expected_failures)
        self._record_answer("harness", request, response, is_declined, reply=reply)
        return reply

    def in_race(self, runner: Runner) -> Self:
        """The same gateway, for one action of a `together`."""
        racing = copy(self)
        racing.runner = runner
        racing.client = self.client.waiting_for_nobody().reporting_retries(racing._note_retry)
        return racing

    def record_listing(self, race: Race, scope_id: str, entries: Sequence[MemoryEntry]) -> None:
        """Records all that a Scope held when a race was over."""
        listing = {"scope_id": scope_id, "found": entries, "race": Timing(place=race.place)}
        self._record("harness", "POST", "/v1/atomic-memory/list", operation="list", outcome="passed", **listing)

    def _why_refused(self, request: Request, body: Any, scope_id: str) -> str | None:
        if self._closed:
            return "PowerContext is off in this run."
        if request.method == "GET" and request.path in _OPEN_TO_ALL:
            return None
        if not self._host.allowed_calls.fullmatch(f"{request.method} {request.path}"):
            return "The gateway passes only Memory, Source and context calls."
        scopes = list(_scopes_named(body))
        if memory := _MEMORY_PATH.fullmatch(request.path):
            scopes.append(memory["scope"])
        elif not isinstance(body, dict) or not body.get(
            "explicit_scope_id" if "bindings" in request.path else "scope_id"
        ):
            return "The request names no Scope."
        others = [scope for scope in scopes if scope != scope_id]
        return f"The Scope {others[0]} is not this run's own." if others else None

    def _refuse(self, request: Request, status: int, reason: str) -> Response:
        self._record("agent", request.method, request.path, operation="other", outcome="refused", detail=reason)
        return error_response(status, "refused_by_gateway", reason)

    def _exchange(self, actor: Actor, request: ApiRequest) -> httpx.Response:
        """Sends a request, records it, and notes a fault of the server's."""
        step = self.step  # the answer may come after the step has ended
        response = self._send(actor, request, self.client)
        self._record_answer(
            actor, request, response, _is_callers_fault(request.path, request.body, response), step=step
        )
        return response

    def _send(self, actor: Actor, request: ApiRequest, client: Client) -> httpx.Response:
        """An agent's request is sent just once."""
        method, path, step, runner = request.method, request.path, self.step, self.runner
        if runner:
            runner.sending()
        span = self._spans.start("powercontext", f"{method} {path}", self.parent_span, {"harness.actor": actor})
        try:
            response = (client.send_once if actor == "agent" else client.send)(*request)
        except ServerError as error:
            end(span, failed=True)
            record = partial(self._record, actor, method, path, step=step, detail=str(error), **request_facts(*request))
            if runner and runner.race.may_go_unanswered and not isinstance(error, ServerTimeout):
                record(outcome="unanswered")
                raise NoAnswer from None
            record(outcome="failed")
            self._faults.add_error(error)
            raise
        if runner:
            runner.answered()
        end(span, failed=response.is_error)
        return response

    def _record_answer(
        self, actor: Actor, request: ApiRequest, response: httpx.Response, is_declined: bool, **details: Any
    ) -> None:
        method, path, body, _ = request
        asked = request_facts(*request)
        record = partial(self._record, actor, method, path, **asked, **details)
        try:
            if is_declined:
                record(outcome="invalid", detail=f"{response.status_code}: {response.text}")
            elif "reply" in details and response.is_success and asked["operation"] in ("other", "add_sources"):
                record(outcome="passed")  # it need not be JSON
            else:
                with unless_malformed(response):
                    answer = self.client.answer(path, response)
                    record(outcome="passed", **answer_facts(asked["operation"], path, body, answer))
        except ServerError as error:
            record(outcome="failed", detail=str(error))
            self._faults.add_error(error)  # the plugin swallows some of these, so nothing else would tell

    def _record(self, actor: Actor, method: str, path: str, **details: Any) -> None:
        race = self.runner and self.runner.timing
        seen = {"step": self.step, "actor": actor, "method": method, "path": path, "race": race}
        self.exchanges.append(Exchange.model_validate(seen | details))

    def _note_retry(self, response: httpx.Response) -> None:
        request, detail = response.request, f"{response.status_code}: {response.text}"
        self._record("harness", request.method, request.url.path, operation="other", outcome="retried", detail=detail)

    def _note_impatience(self, request: Request) -> None:
        message = f"The agent stopped waiting for {request.method} {request.path}, which was still under way."
        self._faults.add("infrastructure", f"{message} {self._host.timeout_variable} sets how long it waits.")


def _is_callers_fault(path: str, body: Any, response: httpx.Response) -> bool:
    if response.status_code in _MALFORMED_REQUEST:
        return not is_plainly_valid(path, body)
    is_unknown_memory = response.status_code == httpx.codes.NOT_FOUND and bool(_MEMORY_PATH.fullmatch(path))
    return is_unknown_memory or is_outdated(response)


def is_outdated(response: httpx.Response) -> bool:
    return response.status_code in _OUTDATED_REQUEST and not asks_to_try_again(response)


def _body(response: httpx.Response) -> Any:
    with suppress(ValueError):
        return from_json(response.content, allow_inf_nan=False)
    return response.text or None


def _scopes_named(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [item] if key.endswith("scope_id") and item is not None else _scopes_named(item)
    elif isinstance(value, list):
        for item in value:
            yield from _scopes_named(item)


def _passed(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: headers[name] for name in _PASSED_HEADERS if name in headers}
