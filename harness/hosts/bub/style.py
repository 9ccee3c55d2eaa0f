"""Bub's messages, tools and captured events, for the scripted models."""

import json
import re

from pydantic_core import from_json

_HEADER = re.compile(r"\A.*\n---Date: .*---\n")  # the channel and the date
_FENCED_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


class BubStyle:
    shell_tool = "bash"
    remember_tool = "powercontext_remember"
    context_tool = "powercontext_context"

    def without_header(self, message: str) -> str:
        return _HEADER.sub("", message).strip()

    def said_in(self, source: str) -> str:
        try:
            event = json.loads(source)
            if "payload_excerpt" in event:  # the plugin keeps only the start of a long event's JSON
                event = from_json(event["payload_excerpt"], allow_partial="trailing-strings")
            kind, payload = event["event"], event.get("payload", {})
        except (ValueError, LookupError, TypeError):
            return source  # plain content, not one of Bub's events
        if kind == "user_prompt":
            return _FENCED_BLOCK.sub("", self.without_header(payload.get("text", "")))
        is_shell = "command" in (payload.get("arguments") or {})  # the tool's name may be cut off
        return str(payload.get("result") or "").replace("\n", "\n\n") if is_shell else ""
