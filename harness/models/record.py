"""Records every model call, with what went wrong in it. Agents and PowerContext carry on after many such faults."""

import json
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from harness.evidence.replay import ModelCall
from harness.models.relay import NoReply
from harness.models.replies import reply_problem
from harness.models.server import ServerRole
from harness.plumbing.local_http import Handler, Request, Response

type Role = Literal["agent"] | ServerRole

_HEALTH_TEXT = "PowerContext readiness probe"


@dataclass(frozen=True)
class _Question:
    role: Role
    subject: str
    """The same in every attempt at one question."""
    earlier_attempts: int
    is_health_check: bool = False
    """PowerContext asks each model for a token or two as it starts. No Memory depends on the answer."""

    def as_call(self, seconds: float, problem: str | None) -> ModelCall:
        call = partial(ModelCall, role=self.role, seconds=round(seconds, 3))
        if not problem:
            return call()
        if self.is_health_check:
            return call(overcome=f"A health check of the {self.role} model went wrong: {problem}")
        return call(problem=f"A call to the {self.role} model failed: {problem}")


class CallRecord:
    def __init__(self) -> None:
        self.calls: list[ModelCall] = []
        """A call is here from its start, and has a problem until it ends well."""
        self._failed: dict[str, list[int]] = defaultdict(list)  # positions in `calls`, by what was asked
        self._under_way: dict[int, Request] = {}
        self._changing = threading.Lock()

    def settled_since(self, start: int) -> list[ModelCall]:
        """The calls from that position on, less those that their caller is still waiting for."""
        with self._changing:
            awaited = {position for position, request in self._under_way.items() if not request.is_abandoned()}
            return [call for position, call in enumerate(self.calls[start:], start) if position not in awaited]

    def call(self, role: Role, model: Handler, request: Request) -> Response:
        """Passes the request to `model`, and records how it went."""
        question = _read_question(role, request)
        with self._changing:
            position = len(self.calls)
            self._under_way[position] = request
            self.calls.append(question.as_call(0, "it had not answered when the run ended"))
        started = time.monotonic()
        try:
            reply = model(request)
            problem = reply_problem(request, reply, wants_json=role != "agent" and not question.is_health_check)
        except NoReply as failure:
            reply, problem = failure.response, str(failure)
        seconds = time.monotonic() - started
        if request.is_abandoned():
            problem = f"it took {seconds:.2f} s, which is longer than its caller waited"
        with self._changing:
            del self._under_way[position]
            self.calls[position] = question.as_call(seconds, problem)
            if not problem:
                self._overcome_earlier_attempts(question)
            elif not question.is_health_check:
                self._failed[question.subject].append(position)
        return reply

    def _overcome_earlier_attempts(self, question: _Question) -> None:
        """The component's own retry got through, so nothing went on without an answer."""
        failed = self._failed.get(question.subject, [])
        for _ in range(min(len(failed), question.earlier_attempts)):
            attempt = self.calls[position := failed.pop()]
            self.calls[position] = attempt.model_copy(update={"problem": None, "overcome": attempt.problem})


def _read_question(role: Role, request: Request) -> _Question:
    retries = request.headers.get("x-stainless-retry-count", "")  # OpenAI's and Anthropic's SDKs count here
    question = _Question(role, request.body.decode(errors="replace"), int(retries) if retries.isdecimal() else 0)
    with suppress(ValueError, LookupError, AttributeError, TypeError):
        if role == "embedding":
            return replace(question, is_health_check=json.loads(request.body)["input"] == [_HEALTH_TEXT])
        if role != "agent":
            return _with_conversation(question, json.loads(request.body))
    return question


def _with_conversation(question: _Question, asked: dict[str, Any]) -> _Question:
    """PowerContext answers a reply that it cannot use with a further message, after the one that it began with."""
    messages = asked.get("messages") or asked["input"]
    first, *further = (message for message in messages if message.get("role") == "user")
    limit = asked.get("max_completion_tokens") or asked.get("max_output_tokens") or asked.get("max_tokens")
    has_instructions = len(messages) > 1 or bool(asked.get("system") or asked.get("instructions"))
    return replace(
        question,
        subject=json.dumps(first),
        earlier_attempts=question.earlier_attempts + len(further),
        is_health_check=bool(limit) and not has_instructions,
    )
