"""Finds and loads the workloads in a file or folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness.catalog.dialect import Dialects
from harness.catalog.documents.validation import validated
from harness.catalog.documents.yaml_text import Document, read_yaml
from harness.catalog.lowering import lower
from harness.catalog.manifest import Manifest
from harness.catalog.scenario import Scenario
from harness.catalog.strays import is_stray
from harness.catalog.workload import Spec, Workload
from harness.config import Config
from harness.errors import InputError, suggest

SCHEMAS: dict[str, type[Spec]] = {"powercontext.e2e-task/v1": Manifest, "powercontext.session-replay/v1": Scenario}


def load_catalog(path: Path, dialects: Dialects, config: Config | None = None) -> list[Workload]:
    """Every workload under `path`. One error reports the problems of all files."""
    workloads, problems = read_catalog(path, dialects, config)
    if problems:
        raise InputError("\n".join(problems))
    return workloads


def read_catalog(path: Path, dialects: Dialects, config: Config | None = None) -> tuple[list[Workload], list[str]]:
    """The workloads that load, and one line for each problem of the others."""
    workloads: dict[str, Workload] = {}
    problems, config = [], config or Config.from_environment()
    for file in workload_files(path):
        try:
            workload = load_workload(file, dialects, config)
            if (first := workloads.setdefault(workload.id, workload)) is not workload:
                taken = f"'{workload.id}' is taken by {first.document.place('id')}"
                raise workload.refuse(("id",), f"{taken}. Rename one, or remove the file that is a copy.")
        except InputError as error:
            problems += str(error).splitlines()
    return list(workloads.values()), problems


def load_workload(path: Path, dialects: Dialects, config: Config | None = None) -> Workload:
    spec = spec_in(document := read_yaml(path))
    return lower(spec, dialects[spec.execution.type], document, config)


def spec_in(document: Document) -> Spec:
    if not isinstance(document.data, dict) or not isinstance(schema := document.data.get("schema"), str):
        raise InputError(
            f"{document.place()}: schema: is missing; start with `schema: {'` or `schema: '.join(SCHEMAS)}`."
        )
    if schema not in SCHEMAS:
        raise InputError(
            f"{document.place('schema')}: schema: '{schema}' is not known. {suggest(schema, list(SCHEMAS))}"
        )
    return validated(SCHEMAS[schema], document)


def workload_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    files = sorted(_yaml_files(path), key=str) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no .yaml or .yml file.")
    return files


def _yaml_files(root: Path) -> Iterator[Path]:
    seen = set()  # a link may lead back to a folder above it
    for folder, folders, names in os.walk(root, followlinks=True, onerror=_refuse_unreadable):
        real = os.path.realpath(folder)
        if real in seen or "task.toml" in names:  # YAML inside a Harbor task is the task's own data
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_is_the_users_own, folders))
        for name in names:
            if name.lower().endswith((".yaml", ".yml")) and _is_the_users_own(name):
                yield Path(folder, name)


def _is_the_users_own(name: str) -> bool:
    return not (name.startswith(".") or is_stray(name))


def _refuse_unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be read: {error.strerror}.")
