"""The mistakes in a Bub command that show without running it."""

import re
import shlex
from collections.abc import Iterator

from harness.catalog.scenario import COMMAND_PREFIX, PLUGIN_COMMAND
from harness.errors import suggest

# The plugin's commands: the argument that each needs, then those that it allows.
_COMMANDS = {
    "powercontext.remember": ("text", "kind", "reason"),
    "powercontext.context": ("query",),
    "powercontext.search": ("query", "limit"),
}
# No comma, a full-width one, or one behind a character that cannot be seen.
_WITHOUT_ITS_COMMA = re.compile(r"(\uff0c|[\ufeff\u200b],)?powercontext\.\w+\s+\w+=")


def command_problems(step_input: str) -> Iterator[str]:
    line = step_input.strip()
    if _WITHOUT_ITS_COMMA.match(line):
        yield "lacks the comma that starts a command, so a model would read it as speech."
    if not line.startswith(COMMAND_PREFIX):
        return
    try:
        name, *words = shlex.split(line.removeprefix(COMMAND_PREFIX)) or [""]
    except ValueError:
        yield "has a quote that is never closed. Put double quotes around text that holds an apostrophe."
        return
    if name in _COMMANDS:
        yield from _argument_problems(name, words)
    elif line.lower().startswith(PLUGIN_COMMAND):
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
