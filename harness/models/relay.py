"""Passes a model call on to its provider, once, and brings back the whole reply without the credentials."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import httpx

from harness.evidence.redaction import Redactor
from harness.models.echoes import without_echoes
from harness.models.provider import Provider
from harness.plumbing.local_http import MAX_BODY_BYTES, Request, Response, error_response

_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")
_CONNECTION_HEADERS = ("host", "content-length", "connection", "accept-encoding", "transfer-encoding")
_REPLY_HEADERS = ("content-type", "retry-after", "retry-after-ms")
_TIMEOUT = httpx.Timeout(600, connect=10)  # as long as the providers' SDKs wait
# The SDKs retry any 5xx or timeout. Only these say that the provider did no work, and so charged nothing.
_TURNED_AWAY = (429, 503, 529)


class NoReply(Exception):
    """The provider could not be reached, or its reply did not arrive whole."""

    def __init__(self, reason: str, *, was_sent: bool) -> None:
        super().__init__(reason)
        self.response = replace(error_response(502, "no_reply", reason), headers=_retry_advice(not was_sent))


def relay(provider: Provider, request: Request) -> Response:
    """Sends a request whose path is relative to the provider's address. Raises `NoReply`."""
    credentials = Redactor()
    credentials.learn("address", provider.address)
    credentials.learn("proxy", provider.proxy or "")
    credentials.add(provider.key or "")
    headers = _headers(provider, request.headers)
    credentials.learn("call", {"headers": headers, "query": dict(provider.query), "fields": dict(provider.fields)})
    try:
        reply = _send(provider, request, headers)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError) as error:
        was_sent = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        reason = f"{provider.address} gave no whole reply: {type(error).__name__}: {error}"
        raise NoReply(credentials.text(reason), was_sent=was_sent) from None
    return without_echoes(reply, credentials)


def _headers(provider: Provider, given: Mapping[str, str]) -> dict[str, str]:
    headers = {name: value for name, value in given.items() if name not in _CONNECTION_HEADERS}
    if provider.key is not None:
        for name in headers.keys() & _KEY_HEADERS:
            del headers[name]
            if provider.key:
                headers[name] = f"Bearer {provider.key}" if name == "authorization" else provider.key
    return headers | {name.lower(): value for name, value in provider.headers.items()}


def _send(provider: Provider, request: Request, headers: Mapping[str, str]) -> Response:
    base, asked = httpx.URL(provider.address), httpx.URL(request.path)
    query = {**base.params, **asked.params, **provider.query}
    url = base.copy_with(path=base.path.rstrip("/") + asked.path).copy_merge_params(query)
    body = json.dumps({**json.loads(request.body), **provider.fields}).encode() if provider.fields else request.body
    outgoing = httpx.Request("POST", url, headers=headers, content=body, extensions={"timeout": _TIMEOUT.as_dict()})
    reply = _client(provider.proxy).send(outgoing, stream=True)
    received = bytearray()
    try:
        for chunk in reply.iter_bytes():
            received += chunk
            if request.is_abandoned():
                break  # hanging up tells the provider to stop generating
            if len(received) > 2 * MAX_BODY_BYTES:
                raise httpx.ReadError(f"it is longer than {2 * MAX_BODY_BYTES >> 20} MB")
    finally:
        reply.close()
    passed = {name: reply.headers[name] for name in _REPLY_HEADERS if name in reply.headers}
    return Response(reply.status_code, bytes(received), _retry_advice(reply.status_code in _TURNED_AWAY) | passed)


def _retry_advice(is_free_to_repeat: bool) -> dict[str, str]:
    return {"content-type": "application/json"} | ({} if is_free_to_repeat else {"x-should-retry": "false"})


@cache
def _client(proxy: str | None) -> httpx.Client:
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    # A kept connection may be closed by the provider just as it is used, and then the call would have to be repeated.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx.Client(transport=httpx.HTTPTransport(proxy=proxy, limits=limits))
