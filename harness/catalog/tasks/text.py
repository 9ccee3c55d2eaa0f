"""A task's text files, read the same whichever system's editor saved them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.catalog.strays import is_stray
from harness.errors import InputError
from harness.plumbing.digests import walk
from harness.plumbing.limits import encoding_of, read_within

MAX_BYTES = 16 * 2**20

# What Harbor reads or runs, which must be text.
_HARBORS_OWN = re.compile(
    r"task\.toml|environment/(Dockerfile|docker-compose\.yaml)"
    r"|(steps/[^/]+/)?(instruction\.md|tests/[^/]+\.sh|workdir/setup\.sh)"
)
_VERIFIERS_SCRIPT = re.compile(r"(steps/[^/]+/)?tests/(.+/)?([^/.]+|[^/]+\.(sh|bash|py))")


def read_text(path: Path) -> str:
    """The text without a byte order mark, and with Unix line ends. Refuses a legacy code page."""
    content = read_within(path, MAX_BYTES, "one text file of a task")
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not UTF-8, perhaps a Windows code page. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes, as UTF-16 and UTF-32 do. Save the file as UTF-8.")
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def read_config(task: Path) -> dict[str, Any]:
    """The tables of the task's `task.toml`."""
    import tomllib

    try:
        return tomllib.loads(read_text(task / "task.toml"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{task / 'task.toml'}: not valid TOML: {error}.") from None


def rewritten_files(task: Path) -> dict[str, str]:
    """The plain text of each file that a run needs saved anew, by its path in the task.

    A task's data keeps its bytes, which may be the point of the task, unless `task.toml` shows that the whole task was
    written or checked out on Windows.
    """
    is_from_windows = b"\r" in (task / "task.toml").read_bytes()
    texts = {}
    for name, entry in walk(task, is_stray):
        path = Path(entry.path)
        if entry.is_dir():
            continue
        if not entry.is_file():
            raise InputError(f"{path}: is a link that leads nowhere, or a pipe or a socket. Remove it from the task.")
        if _HARBORS_OWN.fullmatch(name):
            texts[name] = read_text(path)
        elif is_from_windows or _VERIFIERS_SCRIPT.fullmatch(name):
            with suppress(InputError):  # it is not text
                texts[name] = read_text(path)
    return {name: text for name, text in texts.items() if text.encode() != (task / name).read_bytes()}
