"""Any request. Its answer is recorded, and the evaluator judges it."""

import secrets
import time

from harness.catalog.actions.call import Call
from harness.catalog.actions.patterns import mismatch
from harness.catalog.actions.search import Search
from harness.catalog.actions.values import Kept, Unresolved, resolved
from harness.evidence.replay import Reply
from harness.execution.actions.performer import NoTarget, Performer

_POLL_SECONDS = 0.2


def call(action: Call, by: Performer) -> None:
    for number in by.showing_progress(range(1, action.repeat + 1), action):
        try:
            reply = _last_reply(action, number, by)
        except Unresolved as why:
            raise NoTarget(f"`{action.call}` could not be sent: {why}.") from None
        if name := action.name_of(number):
            by.names[name] = Kept(reply.body, reply.etag)


def search(action: Search, by: Performer) -> None:
    call(action.as_call(), by)


def _last_reply(action: Call, number: int, by: Performer) -> Reply:
    request, awaited = action.request(by.names, number), resolved(action.until, by.names, number)
    token = {"right": by.gateway.client.token, "wrong": secrets.token_hex(24), "none": None}[action.token]
    deadline = time.monotonic() + action.within_seconds
    while True:
        reply = by.gateway.ask(request, (*by.place, number), token, action.expected_failures)
        if action.until is None or not mismatch(awaited, reply.body) or time.monotonic() > deadline:
            return reply
        time.sleep(_POLL_SECONDS)
