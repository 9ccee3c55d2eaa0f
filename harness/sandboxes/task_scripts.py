"""Finds in a task's own scripts what the host's read-only programs cannot stand in for."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
"""A bubblewrap sandbox shows the host's, read-only."""
OWN_SYSTEM_FOLDERS = ("/usr/local", "/usr/src")
"""These are the sandbox's own, and writable."""

# Not as a part of a longer path, or of a list such as PATH.
_SYSTEM_PATH = re.compile(rf"(?<![\w./:~}})*-])(?:{'|'.join(SYSTEM_FOLDERS)})(?:/[\w.+-]*)*(?![\w/:.+-])")
_INSTALL = re.compile(
    r"(?:^|[;&|(]|\b(?:sudo|then|do|if|uv)\s|\s-m\s)\s*(?:\w+=\S*\s+)*(?:\S*/)?"
    r"((?:apt|apt-get|apk|dnf|yum|pip[\d.x]*|uv|npm|conda|gem|cargo)\s+(?:-\S+\s+)*(?:install|add|update|sync)\b|uvx\s)",
    re.MULTILINE,
)
_WRITE_TARGET = re.compile(
    r"(?:>|\bof=|\b(?:touch|mkdir|tee|rm|chmod)\s(?:[^;&|<\n]*?\s)?)\s*(/[\w./+-]+)"
    r"|\b(?:cp|mv|ln|install)\s[^;&|\n]*\s(/[\w./+-]+)\s*(?:$|[;&|)]|\d?>)",
    re.MULTILINE,
)
_QUOTED = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_COMMENT = re.compile(r"(^|\s)#.*")


def task_scripts(folder: Path) -> dict[str, str]:
    """The verifiers and set-up scripts without their comments, each by its path in the task."""
    patterns = ("tests/**/*", "steps/*/tests/**/*", "steps/*/workdir/setup.sh")
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern) if path.suffix in (".sh", ".py"))
    return {str(path.relative_to(folder)): _COMMENT.sub("", _text(path)) for path in paths if path.is_file()}


def instruction_files(folder: Path) -> dict[str, str]:
    paths = sorted([*folder.glob("instruction.md"), *folder.glob("steps/*/instruction.md")])
    return {str(path.relative_to(folder)): _text(path) for path in paths}


def package_installs(scripts: dict[str, str]) -> Iterator[str]:
    for name, text in scripts.items():
        if found := _INSTALL.search(_QUOTED.sub("", text)):
            yield f"`{found[1].strip()}` in {name}"


def system_writes(scripts: dict[str, str]) -> Iterator[str]:
    for name, text in scripts.items():
        targets = ("".join(groups) for groups in _WRITE_TARGET.findall(_QUOTED.sub("_", text)))
        if path := next(filter(is_read_only, targets), None):
            yield f"its write to {path} in {name}"


def system_paths(scripts: dict[str, str], told: str) -> Iterator[str]:
    """The system paths that scripts name, and so may write or expect to be the image's.

    A program of the host's does not count. Nor does a path that the agent is `told`, which may be a fact to keep.
    """
    for name, text in scripts.items():
        for path in _SYSTEM_PATH.findall(text):
            if is_read_only(path) and path not in told and not (Path(path).is_file() and os.access(path, os.X_OK)):
                yield f"{path} in {name}"
                break


def is_read_only(path: str) -> bool:
    return any(map(Path(path).is_relative_to, SYSTEM_FOLDERS)) and not any(
        map(Path(path).is_relative_to, OWN_SYSTEM_FOLDERS)
    )


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
