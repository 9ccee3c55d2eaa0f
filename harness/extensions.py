"""The checks and samplers that other packages add, through entry points."""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.errors import InputError, describe
from harness.plumbing.digests import digest_of, file_sha256, is_bytecode, tree_digest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

CHECKS, SAMPLERS = "powercontext_harness.checks", "powercontext_harness.samplers"


@cache
def installed(group: str) -> "list[EntryPoint]":
    """The group's entry points, in the order of their names. None is imported."""
    if not _is_mentioned(group):
        return []
    from importlib.metadata import entry_points

    return sorted(entry_points(group=group), key=lambda entry: (entry.name, entry.value))


def load[T](entry: "EntryPoint", base: type[T]) -> type[T]:
    """The subclass of `base` that an entry point names."""
    try:
        found: Any = entry.load()
    except (Exception, SystemExit) as error:
        raise broken(entry, describe(error)) from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise broken(entry, f"it is not a subclass of {base.__name__}")
    return found


def broken(entry: "EntryPoint", cause: str) -> InputError:
    package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
    return InputError(
        f"The package {package} adds '{entry.name} = {entry.value}' to {entry.group}, which cannot be used: "
        f"{cause}. Mend the package, or uninstall it."
    )


@cache
def checks_digest() -> str:
    """Covers the version and the files of each package that adds a check, as this process first saw them."""
    return digest_of([_identity(entry) for entry in checks]) if (checks := installed(CHECKS)) else "none"


def _identity(entry: "EntryPoint") -> list[object]:
    spec = find_spec(entry.value.partition(":")[0].partition(".")[0].strip())
    if not (spec and entry.dist):
        raise broken(entry, "its module is not installed")
    # An editable install changes with neither its version nor its RECORD.
    folders = [tree_digest(Path(folder), is_bytecode) for folder in spec.submodule_search_locations or ()]
    code = folders or file_sha256(str(spec.origin))
    return [entry.name, entry.value, entry.dist.version, entry.dist.read_text("RECORD"), code]


def _is_mentioned(group: str) -> bool:
    """Whether any package names the group. Asking `importlib.metadata` would slow a run that has nothing to do."""
    for folder in sys.path:
        with suppress(OSError):
            for name in os.listdir(folder or "."):  # noqa: PTH208
                if name.endswith((".dist-info", ".egg-info")):
                    with suppress(OSError), open(f"{folder or '.'}/{name}/entry_points.txt", "rb") as file:  # noqa: PTH123
                        if group.encode() in file.read():
                            return True
    return False
