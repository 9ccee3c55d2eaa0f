"""PowerContext's public HTTP API."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, Self
from urllib.parse import quote
from weakref import WeakValueDictionary

import httpx
from pydantic import BaseModel
from pydantic_core import from_json
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

from harness.config import Config
from harness.errors import SetupError, describe
from harness.system import budgets
from harness.system.answers import ListedMemory, NamedScope, Page, ServerInfo

type Json = dict[str, Any]

PAGE_SIZE = 100
_STATES = ("active", "forgotten", "merged", "retired")
_ATTEMPTS = 5
# Every new Scope and Memory bumps one server-wide access revision, and of two at once, one gets `binding-version`.
_PUT_OFF = ("binding-version", "artifact_owner_pending")
_SCOPE_CREATION_BY_URL = WeakValueDictionary[str, threading.Lock]()  # several campaigns may watch one server


class ServerError(SetupError):
    """The server gave no usable answer. The message names the URL and the cause."""

    def __init__(self, message: str, request: httpx.Request | None = None, request_id: str | None = None) -> None:
        super().__init__(message)
        self.request = f"{request.method} {request.url.path} {request.content.decode()}".strip() if request else None
        self.request_id = request_id
        """What the server's log calls the request."""

    @classmethod
    def about(cls, response: httpx.Response, what: str) -> Self:
        # The body is whole, so that redaction sees every secret in one piece; reports shorten it afterwards.
        request, request_id = response.request, response.headers.get("x-powercontext-request-id")
        return cls(f"{request.method} {request.url} answered {what}: {response.text}", request, request_id)


class ServerTimeout(ServerError):
    """The server may be sound, and the machine too busy."""


class Client:
    """Safe to share between threads."""

    def __init__(self, url: str, token: str | None, config: Config, *, is_the_users: bool = False) -> None:
        self.url = url.rstrip("/")
        self.token = token
        self._is_the_users = is_the_users
        self.scope_creation = _SCOPE_CREATION_BY_URL.setdefault(self.url, threading.Lock())
        """Stops a bulk write from racing a Scope's creation, which PowerContext would refuse."""
        self._on_retry: Callable[[httpx.Response], None] = lambda _: None
        self._http = httpx.Client(
            timeout=httpx.Timeout(_timeout_seconds(config), connect=10),
            # The server drops idle connections after 5 s; never reuse one that it may be closing.
            limits=httpx.Limits(keepalive_expiry=2),
            trust_env=is_the_users,
            verify=is_the_users or self.url.startswith("https"),  # loading certificates takes as long as five requests
        )

    def reporting_retries(self, on_retry: Callable[[httpx.Response], None]) -> Self:
        """The same client, which also hands over each answer that it is about to try again after."""
        reporting = copy(self)
        reporting._on_retry = on_retry
        return reporting

    def waiting_for_nobody(self) -> Self:
        """The same client, for writes that are meant to race each other."""
        other = copy(self)
        other.scope_creation = threading.Lock()
        return other

    def with_token(self, token: str | None) -> Self:
        other = copy(self)
        other.token = token
        return other

    def close(self) -> None:
        self._http.close()

    def send_once(
        self, method: str, path: str, body: Json | None = None, headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        """The server's answer, whatever its status."""
        headers = {**({"authorization": f"Bearer {self.token}"} if self.token else {}), **(headers or {})}
        try:
            return self._http.request(method, self.url + path, json=body, headers=headers)
        except httpx.RequestError as error:
            kind = ServerTimeout if isinstance(error, httpx.TimeoutException) else ServerError
            raise kind(f"{method} {self.url}{path} got no answer: {describe(error)}", error.request) from None
        except httpx.InvalidURL as error:
            raise ServerError(f"{self.url}{path} is not a valid URL: {error}") from None

    def send(
        self, method: str, path: str, body: Json | None = None, headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        """Like `send_once`, but asks again for about two seconds where PowerContext says that it did nothing yet."""
        retrying = Retrying(
            retry=retry_if_result(asks_to_try_again),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_exponential(multiplier=0.1) + wait_random(0, 0.1),
            before_sleep=lambda state: self._on_retry(state.outcome.result()) if state.outcome else None,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        return retrying(self.send_once, method, path, body, headers)

    def read[Shape: BaseModel](self, shape: type[Shape], method: str, path: str, body: Json | None = None) -> Shape:
        """Makes a request that must succeed, and returns its answer."""
        return self.parse(shape, path, self.send(method, path, body))

    def call(self, method: str, path: str, body: Json | None = None, headers: Mapping[str, str] | None = None) -> Json:
        """Like `read`, for an answer that has no model."""
        return self.answer(path, self.send(method, path, body, headers))

    def parse[Shape: BaseModel](self, shape: type[Shape], path: str, response: httpx.Response) -> Shape:
        with unless_malformed(response):
            return shape.model_validate(self.answer(path, response), extra="ignore")

    def answer(self, path: str, response: httpx.Response) -> Json:
        """The body of a successful answer."""
        try:
            body = from_json(response.content)
        except ValueError:
            body = None
        if response.is_success and isinstance(body, dict) and not body.get("error"):
            return body
        cause = f"{response.status_code}{' with an unexpected body' if response.is_success else ''}"
        if response.status_code == httpx.codes.UNAUTHORIZED and self._is_the_users:
            cause += " (is POWERCONTEXT_CLIENT_API_TOKEN right?)"
        if (
            response.status_code == httpx.codes.SERVICE_UNAVAILABLE
            and path == "/v1/memory/flush"
            and self._is_the_users
        ):
            cause += " (this workload needs a server with a working generation model)"
        raise ServerError.about(response, cause)

    def version(self) -> str:
        return self.read(ServerInfo, "GET", "/v1/server-info").package_version

    def create_scope(self, name: str) -> str:
        with self.scope_creation:
            return self.read(NamedScope, "POST", "/v1/scopes", new_scope(name)).scope_id

    def memory(self, scope_id: str, states: Sequence[str] = _STATES) -> Iterator[ListedMemory]:
        """Every Memory entry in the Scope, by default in any state."""
        request = {"scope_id": scope_id, "limit": PAGE_SIZE, "states": states}
        cursors: set[str] = set()
        while True:
            page = self.read(Page[ListedMemory], "POST", "/v1/atomic-memory/list", request)
            yield from page.items
            if not (cursor := page.next_cursor):
                return
            if cursor in cursors:
                raise ServerError(f"POST {self.url}/v1/atomic-memory/list gave the same page cursor twice.")
            cursors.add(cursor)
            request["cursor"] = cursor


def new_scope(name: str) -> Json:
    """The request that creates a Scope."""
    return {
        "title": f"Test run: {name}"[:200],
        "summary": "Created by powercontext-harness for one test run. It holds no real data.",
        "idempotency_key": f"powercontext-harness:{secrets.token_hex(16)}",
    }


def _timeout_seconds(config: Config) -> float:
    """By default a little longer than the plugin waits for a server with real models."""
    return float(config.setting("POWERCONTEXT_CLIENT_TIMEOUT") or (budgets.request_seconds(config) or 110) + 10)


@contextmanager
def unless_malformed(response: httpx.Response) -> Iterator[None]:
    """Blames the server for whatever goes wrong while its answer is read."""
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise ServerError.about(response, f"with an unexpected body ({describe(error)})") from None


def asks_to_try_again(response: httpx.Response) -> bool:
    """Whether PowerContext put off a request because another was under way. No model has been called for it."""
    try:
        return response.is_error and from_json(response.content)["error"]["code"] in _PUT_OFF
    except (ValueError, LookupError, TypeError):
        return False


def memory_path(scope_id: str, artifact_id: str) -> str:
    return f"/v1/scopes/{quote(scope_id, safe='')}/artifacts/atomic-memory/{quote(artifact_id, safe='')}"
