"""Records every model call, with what went wrong in it. Bub and PowerContext both carry on after many such faults."""

import json
import threading
import time
from contextlib import suppress
from typing import Literal

from harness.evidence.replay import ModelCall
from harness.models.relay import NoReply
from harness.models.replies import reply_problem
from harness.system.local_http import Handler, Request, Response

type Role = Literal["agent", "generation", "embedding", "reranker"]

_HEALTH_PROMPT_TOKENS = 16
_HEALTH_TEXT = "PowerContext readiness probe"


class CallRecord:
    def __init__(self) -> None:
        self.calls: list[ModelCall] = []
        """A call is here from its start, and has a problem until it ends well."""
        self._changing = threading.Lock()

    def watching(self, role: Role, model: Handler) -> Handler:
        """A handler that passes each request to `model`, and records how it went."""

        def watched(request: Request) -> Response:
            is_health_check = role != "agent" and _is_health_check(request)

            def call(seconds: float, problem: str | None) -> ModelCall:
                sentence = problem and f"A call to the {role} model failed: {problem}"
                return ModelCall(role=role, seconds=round(seconds, 3), problem=None if is_health_check else sentence)

            with self._changing:
                position = len(self.calls)
                self.calls.append(call(0, "it had not answered when the run ended"))
            started = time.monotonic()
            try:
                reply = model(request)
                problem = reply_problem(request, reply)
            except NoReply as failure:
                reply, problem = failure.response, str(failure)
            seconds = time.monotonic() - started
            if request.is_abandoned():
                problem = f"it took {seconds:.2f} s, which is longer than its caller waited"
            self.calls[position] = call(seconds, problem)
            return reply

        return watched


def _is_health_check(request: Request) -> bool:
    """PowerContext asks each model for a token or two as it starts. No Memory depends on the answer."""
    with suppress(ValueError, AttributeError, TypeError):
        asked = json.loads(request.body)
        limit = asked.get("max_completion_tokens") or asked.get("max_output_tokens") or asked.get("max_tokens")
        if limit and not (asked.get("system") or asked.get("instructions")):
            return bool(limit <= _HEALTH_PROMPT_TOKENS and len(asked.get("messages") or asked.get("input")) == 1)
        return (asked.get("input") or asked.get("texts")) in (_HEALTH_TEXT, [_HEALTH_TEXT])
    return False
