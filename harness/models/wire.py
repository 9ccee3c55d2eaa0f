"""Reads and writes the two shapes of a model's reply: one JSON document, or a stream of them as server-sent events."""

import json
import re
from typing import Any

from harness.system.local_http import Response

_DATA_LINE = re.compile(r"^data: ?(\{[^\r\n]*)", re.MULTILINE)
_STREAM_START = re.compile(rb"\s*(data|event|id|retry)?:")


def is_stream(reply: Response) -> bool:
    return bool(_STREAM_START.match(reply.body))


def documents(reply: Response) -> list[Any]:
    """The reply's JSON documents, in order. Raises ValueError where one is not whole."""
    text = reply.body.decode()
    return [json.loads(each) for each in (_DATA_LINE.findall(text) if is_stream(reply) else [text])]


def with_documents(reply: Response, replacements: list[Any]) -> bytes:
    """The reply's body, with each of its documents replaced."""
    written = map(json.dumps, replacements)
    if not is_stream(reply):
        return next(written).encode()
    return _DATA_LINE.sub(lambda _: f"data: {next(written)}", reply.body.decode()).encode()
