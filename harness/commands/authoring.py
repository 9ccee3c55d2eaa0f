"""`list`, `new`, `pin` and `validate`: the commands that read and write a catalog, and run nothing."""

import re
from pathlib import Path

from harness.catalog.authoring.pinning import Pin, pin, pins_local_task
from harness.catalog.authoring.scaffold import add_to_catalog, new_scenario, new_task
from harness.catalog.authoring.schemas import schema_files
from harness.catalog.documents.yaml_text import read_yaml
from harness.catalog.lint.review import review
from harness.catalog.loading import load_catalog, read_catalog, workload_files
from harness.catalog.selection import select
from harness.catalog.workload import Workload
from harness.config import Config
from harness.errors import InputError
from harness.evidence.files import write_artifacts, write_atomically
from harness.evidence.stamps import sealed_schema
from harness.hosts.dialects import DIALECTS
from harness.plumbing.cores import on_every_core

_SCHEMAS_OF_0_1_0 = (  # that release sealed none
    "70fc49b00036d7440b1011e8604e365b9d6d97ee80cfb2b2e0c024dc627289b3",
    "20a8c1d6ec874a730ef7f5487966365ff1092269d23dbefd86cf94d6bdbb0018",
)


def list_workloads(catalog: Path, ids: list[str], categories: list[str], config: Config) -> list[Workload]:
    """The selected workloads, or all of them when nothing selects, by ID."""
    workloads = load_catalog(catalog, DIALECTS, config)
    return sorted(select(workloads, ids, categories) if ids or categories else workloads, key=lambda each: each.id)


def new_workload(catalog: Path, name: str, *, harbor: bool = False) -> Path:
    """Writes a scenario that passes, or a Harbor task and its manifest. Returns the file to edit."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,119}", name):
        raise InputError(f"The ID '{name}' must be up to 120 lower-case letters, digits, '-' and '_'.")
    return add_to_catalog(catalog, {name: new_task(name) if harbor else new_scenario(name)})[0]


def pin_tasks(catalog: Path) -> list[Pin]:
    """Updates the checksums of local tasks in their manifests: all of them, or none if any has a problem."""
    pins, problems = [], []
    for path in workload_files(catalog):
        try:
            if pins_local_task(document := read_yaml(path)):
                pins.append(pin(document))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join([*problems, "No file was changed."]))
    for each in pins:
        if each.content:
            mode = each.path.stat().st_mode
            write_atomically(each.path.resolve(), each.content)
            each.path.chmod(mode)
    return pins


def validate(catalog: Path, config: Config) -> tuple[list[Workload], list[str]]:
    """The workloads that load, and a line for every problem in the catalog."""
    workloads, problems = read_catalog(catalog, DIALECTS, config)
    return workloads, problems + [problem for found in on_every_core(review, workloads) for problem in found]


def write_schemas(folder: Path) -> list[Path]:
    """Writes the JSON Schemas of the workload formats, for editors."""
    schemas = {name: sealed_schema(text) for name, text in schema_files().items()}
    write_artifacts(folder, schemas, known=_SCHEMAS_OF_0_1_0)
    return [folder / name for name in schemas]
