"""The digest of a piece of the harness's own code, worked out from what it imports.

Comments, docstrings and layout do not count. What parsing finds is cached by each file's contents.
"""

import hashlib
import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from harness.config import Config
from harness.plumbing.digests import PACKAGE, digest_of, file_sha256, walk

# The others are named as they are imported.
_DISTRIBUTIONS = {"yaml": "pyyaml", "pydantic_ai": "pydantic_ai_slim", "opentelemetry": "opentelemetry_sdk"}
_SHAPE_NO_RESULT = {"rich", "uv"}  # one draws progress, and the other installs what is pinned


@dataclass(frozen=True)
class Code:
    """Some files and all that they use. Each path is a file or a folder in the package."""

    roots: tuple[str, ...]
    without: tuple[str, ...] = ()
    """Left out, along with whatever is reached only through them."""

    @cached_property
    def digest(self) -> str:
        """Covers the files as this process first saw them, their libraries' versions, and Python's."""
        files = {path: _sources()[path].digest for path in self.files}
        versions = {name: installed_versions().get(name) for name in self.libraries}
        return digest_of([files, versions, sys.version_info[:2]])

    @cached_property
    def modules(self) -> set[str]:
        """The roots and all that they import, at the top of a file or inside a function."""
        left_out, found = _files_at(*self.without), set[str]()
        reached = _files_at(*self.roots)
        while reached := reached - left_out - found:
            found |= reached
            reached = {file for path in reached for file in _loaded_with(path)}
        return found

    @property
    def files(self) -> set[str]:
        """The modules, and the data and scripts that they name beside themselves."""
        named = [place for path in self.modules for place in _sources()[path].places]
        return self.modules | (_files_at(*named) - _files_at(*self.without))

    @property
    def libraries(self) -> set[str]:
        imported = {name.partition(".")[0] for path in self.modules for name in _sources()[path].imports}
        others = imported - sys.stdlib_module_names - {PACKAGE.name} - _SHAPE_NO_RESULT
        return {_DISTRIBUTIONS.get(name, name) for name in others}


@cache
def installed_versions() -> dict[str, str]:
    """Read from folder names, because `importlib.metadata` would slow a run that has nothing to do."""
    versions: dict[str, str] = {}
    for folder in sys.path:
        with suppress(OSError):
            for entry in os.listdir(folder):  # noqa: PTH208
                if entry.endswith(".dist-info"):
                    name, _, version = entry.removesuffix(".dist-info").partition("-")
                    versions.setdefault(name.lower(), version)
    return versions


class _ParsedFile(NamedTuple):
    digest: str
    imports: list[str]
    places: list[str]
    """Paths in the package that its strings may name."""


@cache
def _sources() -> dict[str, _ParsedFile]:
    """Every file of the package, by its path there."""
    entries = walk(PACKAGE, lambda name: name.startswith(".") or name in ("__pycache__", "workloads"))
    parser = f"{sys.version_info[:2]} {file_sha256(PACKAGE / 'graph/code/parsing.py')}"
    keys = {path: f"{path} {file_sha256(entry.path)}" for path, entry in entries if entry.is_file()}
    store, known = Config.from_environment().cache_folder / "code" / f"{digest_of(str(PACKAGE))}.json", {}
    with suppress(OSError, ValueError):
        known = json.loads(store.read_bytes()).get(parser, {})
    if unknown := [path for path, key in keys.items() if key not in known]:
        from harness.graph.code.parsing import parse

        for path in unknown:
            content = (PACKAGE / path).read_bytes()
            keys[path] = f"{path} {hashlib.sha256(content).hexdigest()}"  # it may have been edited just now
            known[keys[path]] = parse(path, content)
        with suppress(OSError):  # a cache may be read-only, and is not made until something is built
            store.parent.mkdir(exist_ok=True)
            store.write_text(json.dumps({parser: {key: known[key] for key in keys.values()}}))
    return {path: _ParsedFile(*known[key]) for path, key in keys.items()}


def _files_at(*places: str) -> set[str]:
    wanted = tuple(f"{place}/" for place in places)
    return {path for path in _sources() if f"{path}/".startswith(wanted)}


@cache
def _loaded_with(path: str) -> set[str]:
    """The files that run when this one does: the packages above it, and what it imports with the packages above."""
    ours = (name.split(".")[1:] for name in _sources()[path].imports if name.startswith(f"{PACKAGE.name}."))
    above = {tuple(parts[:depth]) for parts in (path.split("/"), *ours) for depth in range(len(parts) + 1)}
    files = {file for parts in above for file in ("/".join(parts) + ".py", "/".join([*parts, "__init__.py"]))}
    return (files & _sources().keys()) - {"__init__.py"}  # the public names load nothing until they are used
