"""Bub's input: a command starts with a comma, and all else is speech for its model."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from harness.catalog.dialect import InputKind, Meaning
from harness.errors import suggest

_COMMAND_PREFIX = ","
_PLUGIN_COMMAND = ",powercontext."
# The plugin's commands: the argument that each needs, then those that it allows.
_COMMANDS = {
    "powercontext.remember": ("text", "kind", "reason"),
    "powercontext.context": ("query",),
    "powercontext.search": ("query", "limit"),
}
_KINDS: dict[str, InputKind] = {"remember": "remember", "context": "context"}
# No comma, a full-width one, or one behind a character that cannot be seen.
_WITHOUT_ITS_COMMA = re.compile(r"(\uff0c|[\ufeff\u200b],)?powercontext\.\w+\s+\w+=")


class BubDialect:
    plugin_settings: tuple[str, ...] = ("MAX_BYTES", "CONTEXT_ASSEMBLY", "TIMEOUT")

    @staticmethod
    @lru_cache(maxsize=1024)  # tracing asks about each input for each fact, and shlex is slow
    def read(step_input: str) -> Meaning:
        line = step_input.strip()
        problems = tuple(_problems(line))
        if not line.startswith(_COMMAND_PREFIX):
            return Meaning("speech", (step_input,), None, problems)
        arguments = _arguments(line)
        query = arguments.get("query", "").strip() or None
        if not line.startswith(_PLUGIN_COMMAND):
            return Meaning("shell", (step_input,), query, problems, line.removeprefix(_COMMAND_PREFIX))
        name = line.split(maxsplit=1)[0].removeprefix(_PLUGIN_COMMAND)
        texts = (arguments["text"],) if "text" in arguments else ()
        return Meaning(_KINDS.get(name, "search"), texts, query, problems)

    def tell(self, fact: str) -> str:
        return f"{_PLUGIN_COMMAND}remember kind=fact text={shlex.quote(fact)}"

    def ask(self, question: str) -> str:
        return f"{_PLUGIN_COMMAND}context query={shlex.quote(question)}"


def _arguments(command: str) -> dict[str, str]:
    """The `name=value` arguments, unquoted as Bub does it."""
    with suppress(ValueError):  # unbalanced quotes, which are among its problems
        return dict(word.split("=", 1) for word in shlex.split(command) if "=" in word)
    return {}


def _problems(line: str) -> Iterator[str]:
    if _WITHOUT_ITS_COMMA.match(line):
        yield "lacks the comma that starts a command, so a model would read it as speech."
    if not line.startswith(_COMMAND_PREFIX):
        return
    try:
        name, *words = shlex.split(line.removeprefix(_COMMAND_PREFIX)) or [""]
    except ValueError:
        yield "has a quote that is never closed. Put double quotes around text that holds an apostrophe."
        return
    if name in _COMMANDS:
        yield from _argument_problems(name, words)
    elif line.lower().startswith(_PLUGIN_COMMAND):
        yield f"'{name}' is not a command, so Bub would run it in a shell. {suggest(name, list(_COMMANDS))}"


def _argument_problems(name: str, words: list[str]) -> Iterator[str]:
    if name == "powercontext.context" and len(words) == 1 and "=" not in words[0]:
        return  # the one command that takes its argument without a name
    needed, arguments = _COMMANDS[name][0], dict(word.split("=", 1) for word in words if "=" in word)
    if loose := [word for word in words if "=" not in word]:
        yield f"'{loose[0]}' stands alone. Write {needed}='...', with straight quotes around the whole value."
    elif not arguments.get(needed, "").strip():
        yield f"{name} needs {needed}='...'."
    for argument in sorted(arguments.keys() - _COMMANDS[name]):
        yield f"{name} has no argument '{argument}'. {suggest(argument, list(_COMMANDS[name]))}"
