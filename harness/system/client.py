"""PowerContext's public HTTP API."""

import secrets
import threading
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import httpx
from pydantic_core import from_json
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

from harness.errors import SetupError
from harness.settings import setting

type Json = dict[str, Any]

PAGE_SIZE = 100
_ATTEMPTS = 5
_CREATING_BY_URL: dict[str, threading.Lock] = {}  # several campaigns may watch one server

# What a successful answer must hold. A proxy or a broken server can send 200 with something else.
_ANSWER_FIELDS = {
    "/v1/atomic-memory/lifecycle": ("records",),
    "/v1/atomic-memory/list": ("items", "next_cursor"),
    "/v1/atomic-memory/search": ("hits",),
    "/v1/context/prepare": ("status", "content"),
    "/v1/memory/flush": ("current_cursor",),
    "/v1/memory/remember": ("records",),
    "/v1/memory/search": ("hits",),
    "/v1/scope-bindings/resolve": ("scope_id",),
    "/v1/server-info": ("package_version",),
    "/v1/sources/content": ("position",),
}


class ServerError(SetupError):
    """The server gave no usable answer. The message names the URL and the cause."""


class Client:
    """Safe to share between threads."""

    def __init__(self, url: str, token: str | None, *, use_proxies: bool = False) -> None:
        self.url = url.rstrip("/")
        self.token = token
        self.creating = _CREATING_BY_URL.setdefault(self.url, threading.Lock())
        """Held for each new Scope, and by whoever adds Memory in a stream, which would outlast a Scope's retries."""
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"} if token else None,
            timeout=httpx.Timeout(float(setting("POWERCONTEXT_CLIENT_TIMEOUT") or 120), connect=10),
            # The server drops idle connections after 5 s; never reuse one that it may be closing.
            limits=httpx.Limits(keepalive_expiry=2),
            trust_env=use_proxies,
            verify=use_proxies or self.url.startswith("https"),  # loading certificates takes as long as five requests
        )

    def send(
        self, method: str, path: str, body: Json | None = None, headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        """The server's answer, whatever its status. A transient failure is tried again for about two seconds."""
        retrying = Retrying(
            retry=retry_if_result(_is_transient),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_exponential(multiplier=0.1) + wait_random(0, 0.1),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return retrying(self._http.request, method, self.url + path, json=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServerError(f"{method} {self.url}{path} got no answer: {type(error).__name__}: {error}") from None

    def call(self, method: str, path: str, body: Json | None = None, headers: Mapping[str, str] | None = None) -> Json:
        return self.answer(path, self.send(method, path, body, headers))

    def answer(self, path: str, response: httpx.Response) -> Json:
        """The body of a successful answer."""
        try:
            body = from_json(response.content)
        except ValueError:
            body = None
        complete = isinstance(body, dict) and all(field in body for field in _ANSWER_FIELDS.get(path, ()))
        if response.is_success and complete and not body.get("error"):
            return dict(body)
        cause = f"{response.status_code}{' with an unexpected body' if response.is_success else ''}"
        if response.status_code == httpx.codes.UNAUTHORIZED:
            cause += " (is POWERCONTEXT_CLIENT_API_TOKEN right?)"
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE and path == "/v1/memory/flush":
            cause += " (this workload needs a server with a working generation model)"
        # Whole, so that redaction sees every secret in one piece; reports shorten it afterwards.
        raise ServerError(f"{response.request.method} {self.url}{path} answered {cause}: {response.text}")

    def version(self) -> str:
        return str(self.call("GET", "/v1/server-info")["package_version"])

    def create_scope(self, name: str) -> str:
        scope = {
            "title": f"Test run: {name}"[:200],
            "summary": "Created by powercontext-harness for one test run. It holds no real data.",
            "idempotency_key": f"powercontext-harness:{secrets.token_hex(16)}",
        }
        with self.creating:  # see _is_transient
            answer = self.call("POST", "/v1/scopes", scope)
        if "scope_id" not in answer:
            raise ServerError(f"POST {self.url}/v1/scopes answered with an unexpected body: {answer}")
        return str(answer["scope_id"])

    def memory(self, scope_id: str) -> Iterator[Json]:
        """Every Memory entry in the Scope, in any state."""
        request = {"scope_id": scope_id, "limit": PAGE_SIZE, "states": ["active", "forgotten", "merged", "retired"]}
        cursors: set[str] = set()
        while True:
            page = self.call("POST", "/v1/atomic-memory/list", request)
            yield from page["items"]
            if not (cursor := page["next_cursor"]):
                return
            if cursor in cursors:
                raise ServerError(f"POST {self.url}/v1/atomic-memory/list gave the same page cursor twice.")
            cursors.add(cursor)
            request["cursor"] = cursor


def _is_transient(response: httpx.Response) -> bool:
    # Every new Scope and Memory bumps one server-wide access revision, and of two at once, one gets this 409.
    lost_a_race = response.status_code == httpx.codes.CONFLICT and '"binding-version"' in response.text
    return lost_a_race or response.status_code == httpx.codes.SERVICE_UNAVAILABLE


def memory_path(scope_id: str, artifact_id: str) -> str:
    return f"/v1/scopes/{quote(scope_id, safe='')}/artifacts/atomic-memory/{quote(artifact_id, safe='')}"
