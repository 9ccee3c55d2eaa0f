"""The chat-completions endpoint. It picks a script by what the request asks for."""

import json
from typing import Any

from harness.models.scripted import agent, generation
from harness.models.scripted.statements import said_in
from harness.models.scripted.style import AgentStyle
from harness.plumbing.local_http import Request, Response, error_response, json_response

_CHARACTERS_PER_TOKEN = 4


def scripted_model(style: AgentStyle, request: Request) -> Response:
    if not request.path.endswith("/chat/completions"):
        return error_response(404, "not_found", "The scripted model serves chat completions only.")
    said_in.set(style.said_in)
    try:
        chat = json.loads(request.body)
        message = agent.reply(chat, style) if chat.get("tools") else {"content": generation.reply(chat["messages"])}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        return error_response(400, "unsupported", f"The scripted model has no script for this request: {error!r}")
    asked, said = (len(json.dumps(part)) // _CHARACTERS_PER_TOKEN for part in (chat["messages"], message))
    usage = {"prompt_tokens": asked, "completion_tokens": said, "total_tokens": asked + said}
    finish = "tool_calls" if "tool_calls" in message else "stop"
    if said > (chat.get("max_completion_tokens") or chat.get("max_tokens") or said):
        finish = "length"
    choice = {"index": 0, "finish_reason": finish}
    head: dict[str, Any] = {"id": "scripted", "created": 0, "model": chat.get("model")}
    message = {"role": "assistant", **message}
    if not chat.get("stream"):
        choices = [{**choice, "message": message}]
        return json_response({**head, "object": "chat.completion", "choices": choices, "usage": usage})
    head["object"] = "chat.completion.chunk"
    chunks = [{**head, "choices": [{**choice, "delta": message}]}, {**head, "choices": [], "usage": usage}]
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return Response(200, events.encode(), {"content-type": "text/event-stream"})
