"""A Harbor task on disk: the files of a simple one, and what Harbor makes of any. Harbor loads on first use."""

import shutil
import stat
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from harness.catalog.strays import is_stray
from harness.catalog.tasks.text import read_config, read_text, rewritten_files
from harness.errors import InputError, describe
from harness.plumbing.digests import Ignore, walk

type Files = dict[str, str]
"""Each text by its relative path."""


def task_files(instructions: Mapping[str, str], timeout_seconds: float) -> Files:
    """One step for each instruction, and no verifier."""
    steps = "".join(f'\n[[steps]]\nname = "{step}"\n' for step in instructions)
    return {
        "task.toml": f"[agent]\ntimeout_sec = {timeout_seconds}\n{steps}",
        "environment/Dockerfile": "FROM python:3.12-slim\nWORKDIR /workspace\n",
        **{f"steps/{step}/instruction.md": text for step, text in instructions.items()},
    }


def write_files(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        if name.endswith(".sh"):
            path.chmod(0o755)


def task_checksum(folder: Path, pinned: str) -> str:
    """Harbor's checksum of the task's clean copy, or `pinned` if that is the checksum of the files as saved."""
    from harbor.utils.path_safety import validate_input_tree

    # Harbor's own refusals name neither the file nor the cause.
    read_config(folder)
    rewritten_files(folder)
    if saved_checksum(folder) == pinned:
        return pinned
    for part in ("steps", "tests", "solution"):  # Harbor's rule for links, of which a copy has none
        validate_input_tree(folder / part, folder, exclude=lambda path: is_stray(path.name))
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve() / folder.name
        copy_files(folder, copy, is_stray)
        write_files(copy, rewritten_files(copy))
        try:
            return _harbor_checksum(copy)
        except ValidationError as error:
            raise InputError(f"{folder / 'task.toml'}: {describe(error).rstrip('.')}.") from None
        except (OSError, ValueError) as error:
            raise InputError(str(error).replace(str(copy), str(folder))) from None


def saved_checksum(folder: Path) -> str | None:
    """What Harbor itself would pin. None where it cannot read the files as they are saved."""
    with suppress(OSError, ValueError, RuntimeError):
        return _harbor_checksum(folder)
    return None


def _harbor_checksum(folder: Path) -> str:
    from harbor.models.task.task import Task

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return Task(folder).checksum


def copy_files(source: Path, target: Path, ignore: Ignore) -> None:
    """Links become what they lead to, and of a file's mode only "executable" is kept, as in the task's digests."""
    target.mkdir(parents=True)
    target.chmod(0o755)
    for name, entry in walk(source, ignore):
        if entry.is_dir():
            (target / name).mkdir()
            (target / name).chmod(0o755)
        elif entry.is_file():
            shutil.copyfile(entry.path, target / name)
            (target / name).chmod(0o755 if entry.stat().st_mode & stat.S_IXUSR else 0o644)


def task_instructions(folder: Path) -> dict[str | None, str]:
    """By the name of each step. A task without steps has one instruction, which has no name."""
    from harbor.models.task.task import strip_canary

    folders = {step["name"]: folder / "steps" / step["name"] for step in read_config(folder).get("steps", ())}
    return {
        name: strip_canary(read_text(each / "instruction.md")) for name, each in (folders or {None: folder}).items()
    }
