"""Reads and writes the two shapes of a model's reply: one JSON document, or a stream of them as server-sent events."""

import json
import re
from typing import Any

from harness.plumbing.local_http import Response

_DATA_LINE = re.compile(r"^data: ?(\{[^\r\n]*)", re.MULTILINE)
_STREAM_START = re.compile(rb"\s*(data|event|id|retry)?:")


def is_stream(reply: Response) -> bool:
    return bool(_STREAM_START.match(reply.body))


def documents(reply: Response) -> list[Any]:
    """The reply's JSON documents, in order. One that is not whole stays a string."""
    return [_parsed(each) for each in (_DATA_LINE.findall(text(reply)) if is_stream(reply) else [text(reply)])]


def with_documents(reply: Response, replacements: list[Any]) -> str:
    """The reply's text, with each of its documents replaced."""
    written = (each if isinstance(each, str) else json.dumps(each) for each in replacements)
    return _DATA_LINE.sub(lambda _: f"data: {next(written)}", text(reply)) if is_stream(reply) else next(written)


def text(reply: Response) -> str:
    return reply.body.decode(errors="replace")


def _parsed(document: str) -> Any:
    try:
        return json.loads(document)
    except (ValueError, RecursionError):
        return document
