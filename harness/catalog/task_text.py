"""A task's text files, read the same whichever system's editor saved them."""

import codecs
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.limits import read_within

MAX_BYTES = 16 * 2**20


def read_text(path: Path) -> str:
    """The text without a byte order mark, and with Unix line ends. Refuses a legacy code page."""
    content = read_within(path, MAX_BYTES, "one text file of a task")
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not UTF-8, perhaps a Windows code page. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes, as UTF-16 and UTF-32 do. Save the file as UTF-8.")
    return text.replace("\r\n", "\n")


def read_config(task: Path) -> dict[str, Any]:
    """The tables of the task's `task.toml`."""
    import tomllib

    try:
        return tomllib.loads(read_text(task / "task.toml"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{task / 'task.toml'}: not valid TOML: {error}.") from None
