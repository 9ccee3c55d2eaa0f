"""The script for the agent's model. It follows the first rule that fits the user's message:

1. Fenced `sh` blocks: run each line as one shell call, then report the last result.
2. "Remember", "store" or "save", then a colon: store what follows the colon.
3. A question: answer with the injected context, or ask PowerContext when none was injected, unless the message says
   "without looking it up". When it says "write the answer to FILE", write it there too.
4. Anything else: acknowledge it.
"""

import json
import re
import shlex
from typing import Any

from harness.models.scripted.style import AgentStyle

type Message = dict[str, Any]

_SHELL_BLOCK = re.compile(r"^```(?:sh|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_STORE_REQUEST = re.compile(r"\b(?:remember|store|save)\b[^:?]*:\s+(.+)", re.IGNORECASE | re.DOTALL)
_ANSWER_FILE = re.compile(r"\bwrite (?:the|your) answer to `?([\w/.-]*\w)", re.IGNORECASE)
_CONTEXT_LINE = re.compile(r"^BEGIN_POWERCONTEXT_PREPARED_CONTEXT_V1\n(.*)$", re.MULTILINE)
_ASSEMBLED_LINE = re.compile(r"^> {5}(.+)$", re.MULTILINE)
_NO_LOOKUP = "without looking it up"


def reply(chat: Message, style: AgentStyle) -> Message:
    messages = chat["messages"]
    asked_at = max(index for index, message in enumerate(messages) if message["role"] == "user")
    said = style.without_header(text_of(messages[asked_at]))
    results = [text_of(message) for message in messages[asked_at:] if message["role"] == "tool"]
    tools = {tool["function"]["name"] for tool in chat["tools"]}

    if commands := [line for block in _SHELL_BLOCK.findall(said) for line in block.splitlines() if line.strip()]:
        if len(results) < len(commands):
            return _call(len(results), style.shell_tool, command=commands[len(results)])
        return {"content": f"I ran {len(commands)} commands. The last one printed: {results[-1]}"}
    if (fact := _STORE_REQUEST.search(said)) and style.remember_tool in tools:
        return {"content": "Stored."} if results else _call(0, style.remember_tool, text=fact[1], kind="fact")
    if "?" in said or "\N{FULLWIDTH QUESTION MARK}" in said:
        return _answer(said, messages, messages[asked_at:], tools, style)
    return {"content": "Noted."}


def _answer(said: str, messages: list[Message], turn: list[Message], tools: set[str], style: AgentStyle) -> Message:
    called = [call["function"]["name"] for message in turn for call in message.get("tool_calls") or ()]
    recalled = _recalled([text_of(message) for message in messages if message["role"] in ("system", "tool")])
    if not (recalled or called or _NO_LOOKUP in said.lower()) and style.context_tool in tools:
        return _call(0, style.context_tool, query=said)
    answer = "\n".join(recalled) or "I do not know."
    if (file := _ANSWER_FILE.search(said)) and style.shell_tool not in called:
        return _call(
            len(called), style.shell_tool, command=f"printf '%s\\n' {shlex.quote(answer)} > {shlex.quote(file[1])}"
        )
    return {"content": answer}


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _recalled(texts: list[str]) -> list[str]:
    lines = [line for text in texts for line in _CONTEXT_LINE.findall(text)]
    items = [item["content"] for line in lines for item in json.loads(line)["items"]]
    assembled = (text for text in texts if "BEGIN_POWERCONTEXT_PREPARED_TEXT_V1" in text)
    return list(dict.fromkeys([*items, *(line for text in assembled for line in _ASSEMBLED_LINE.findall(text))]))


def _call(number: int, tool: str, **arguments: str) -> Message:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": f"call-{number}", "type": "function", "function": function}]}
