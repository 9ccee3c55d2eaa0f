"""A target: one workload on one database, and the folder that holds its artifacts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.analysis.outcome import Attempt, Side
from harness.catalog.provenance import check_provenance
from harness.catalog.workload import Workload
from harness.config import DATABASES, Config
from harness.errors import InputError, suggest
from harness.evidence.files import EVALUATION, HARBOR_JOBS, HISTORY, REPLAY
from harness.execution.admission import check_models_and_secrets
from harness.execution.conditions import Conditions
from harness.execution.request import RunRequest

# Output folders of their own, inside the output folder.
BASELINE = "baseline"
PAIRED = "paired"
CAMPAIGNS = "campaigns"
DREAM = "dream"
RESCORED = "rescored"


@dataclass(frozen=True)
class Target:
    workload: Workload
    database: str
    conditions: Conditions
    catalog: Path
    """The file or folder that the workload was loaded from."""
    output: Path
    attempt: Attempt = field(default_factory=Attempt, kw_only=True)

    @cached_property
    def name(self) -> str:
        return f"{self.database}/{self.workload.id}{self.attempt.suffix}"

    @cached_property
    def folder(self) -> Path:
        return self.output / self.name

    @property
    def request(self) -> RunRequest:
        return RunRequest(self.workload, self.database, self.attempt.arm)

    @cached_property
    def inputs(self) -> dict[str, str]:
        """Taken once, before any work starts."""
        inputs = self.conditions.inputs(self.workload, self.database)
        return {**inputs, "arm": self.attempt.arm} if self.attempt.arm else inputs


def json_files(output: Path) -> Iterator[Path]:
    """Those in an output folder that may be current replays. Other commands' folders inside it are left out."""
    top_if_default = str(output) if output.resolve() == Config.from_environment().default_output.resolve() else None
    for folder, folders, names in os.walk(output):
        is_output = REPLAY not in names and (bool(set(folders) & set(DATABASES)) or folder == top_if_default)
        skipped = [HARBOR_JOBS, HISTORY] if REPLAY in names else [HARBOR_JOBS]
        skipped += [name for name in folders if _is_another_commands(Path(folder, name), in_output=is_output)]
        folders[:] = [name for name in folders if name not in skipped]
        yield from (Path(folder, name) for name in names if name.endswith(".json") and name != EVALUATION)


def _is_another_commands(folder: Path, *, in_output: bool) -> bool:
    if folder.name == CAMPAIGNS or (in_output and folder.name in (BASELINE, PAIRED, DREAM, RESCORED)):
        return not (folder / REPLAY).exists()  # a workload may have such a name
    return in_output and folder.name not in DATABASES and any((folder / name).is_dir() for name in DATABASES)


def make_targets(
    workloads: Sequence[Workload],
    databases: Sequence[str],
    conditions: Conditions,
    catalog: Path,
    output: Path,
    *,
    trials: int = 1,
    paired: bool = False,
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
    for workload in workloads:
        _check_kind(workload, paired)
        check_provenance(workload)
    check_models_and_secrets(conditions, workloads)
    folder = output / PAIRED if paired else output
    targets = [
        Target(workload, database, conditions, catalog, folder, attempt=Attempt(trial, arm))
        for trial in range(1, trials + 1)
        for database in databases
        for place, workload in enumerate(workloads)
        for arm in (_arms(trial + place) if paired else (None,))
    ]
    for target in targets:
        _ = target.inputs
    return targets


def _arms(turn: int) -> tuple[Side, Side]:
    """Neither arm always goes first, so a drift in the model or the machine favours neither."""
    return ("off", "on") if turn % 2 else ("on", "off")


def _check_kind(workload: Workload, paired: bool) -> None:
    if workload.is_paired and not paired:
        raise workload.refuse(("evaluation",), "compares PowerContext on and off. Run it with `paired`.")
    if paired and not workload.is_paired:
        problem = "has neither `recall_step` nor `comparison: task-outcome`. Run it with `acceptance`."
        raise workload.refuse(("evaluation",), problem)
