"""A Bub plugin that changes nothing. It notes when each model and tool call ended, which no ACP event says."""

import json
import time
from pathlib import Path
from typing import Any

import pluggy

LOG = Path("/logs/agent/calls.jsonl")
hook = pluggy.HookimplMarker("bub")


class Timings:
    def __init__(self, framework: object) -> None:
        pass

    @hook(tryfirst=True)  # type: ignore[untyped-decorator, unused-ignore]
    def after_llm_call(self, request: Any, result: Any) -> None:
        usage = result.usage or {}
        tokens = {
            "input_tokens": usage.get("prompt_tokens", usage.get("input_tokens")),
            "output_tokens": usage.get("completion_tokens", usage.get("output_tokens")),
        }
        _note("model", request.model, result, **tokens)

    @hook(tryfirst=True)  # type: ignore[untyped-decorator, unused-ignore]
    def after_tool_call(self, call: Any, result: Any) -> None:
        _note("tool", call.tool, result)


def _note(kind: str, name: str, result: Any, **details: object) -> None:
    ended = time.time_ns()
    timing = {"started": ended - result.duration_ms * 1_000_000, "ended": ended}
    with LOG.open("a", encoding="utf-8") as log:
        log.write(
            json.dumps({"kind": kind, "name": name, "failed": result.error is not None, **timing, **details}) + "\n"
        )
