"""A target: one workload on one database, and the folder that holds its artifacts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.catalog.workload import Workload
from harness.errors import InputError, suggest
from harness.execution.conditions import Conditions
from harness.execution.executor import Order
from harness.system.configuration import DATABASES


@dataclass(frozen=True)
class Target:
    workload: Workload
    database: str
    conditions: Conditions
    catalog: Path
    """The file or folder that the workload was loaded from."""
    output: Path

    @property
    def name(self) -> str:
        return f"{self.database}/{self.workload.id}"

    @cached_property
    def folder(self) -> Path:
        return self.output / self.name

    @property
    def order(self) -> Order:
        return Order(self.workload, self.database)

    @cached_property
    def inputs(self) -> dict[str, str]:
        """Taken once, before any work starts."""
        return self.conditions.inputs(self.workload, self.database)


def make_targets(
    workloads: Sequence[Workload], databases: Sequence[str], conditions: Conditions, catalog: Path, output: Path
) -> list[Target]:
    """Refuses whatever can be known to be wrong without starting anything."""
    databases = list(dict.fromkeys(databases))
    for database in databases:
        if database not in DATABASES:
            raise InputError(f"The database '{database}' is not known. {suggest(database, list(DATABASES))}")
    if conditions.external_url and len(databases) > 1:
        raise InputError(
            "POWERCONTEXT_CLIENT_SERVER_URL names one server, which has one database. Pass one --database."
        )
    if output.exists() and not output.is_dir():
        raise InputError(f"--output {output}: is a file. Name a folder.")
    for workload in workloads:
        if workload.spec.is_paired:
            raise workload.refuse(("evaluation",), "compares PowerContext on and off, which `acceptance` does not do.")
        workload.check_provenance()
    targets = [Target(each, database, conditions, catalog, output) for database in databases for each in workloads]
    for target in targets:
        _ = target.inputs
    return targets
