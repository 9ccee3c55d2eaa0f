"""A target: one workload on one database, and the folder that holds its artifacts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from harness.analysis.outcome import Arm, Attempt
from harness.catalog.provenance import check_provenance
from harness.catalog.workload import Workload
from harness.config import DATABASES, Config
from harness.errors import InputError, suggest
from harness.evidence.files import EVALUATION, HARBOR_JOBS, HISTORY, JUDGEMENTS, REPLAY
from harness.evidence.redaction import Redactor
from harness.execution.admission import check_models_and_secrets
from harness.execution.conditions import Conditions
from harness.execution.judge import Judge
from harness.execution.request import RunRequest
from harness.graph.inputs import replay_inputs
from harness.graph.marks import MARKS

if TYPE_CHECKING:
    from harness.evidence.replay import Replay

# Output folders of their own, inside the output folder.
BASELINE = "baseline"
PAIRED = "paired"
CAMPAIGNS = "campaigns"
DREAM = "dream"
RESCORED = "rescored"

_NO_REPLAYS = (JUDGEMENTS, EVALUATION, MARKS)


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

    @property
    def config(self) -> Config:
        return self.conditions.config

    @property
    def redactor(self) -> Redactor:
        return self.conditions.redactor

    @cached_property
    def judge(self) -> Judge | None:
        return Judge.of(self.workload, self.config)

    @property
    def catalog_note(self) -> dict[str, list[str]]:
        """`rescore` finds the current manifest by the first path if it moved with the output, else by the second."""
        catalog = self.catalog.resolve()
        return {"catalog": [os.path.relpath(catalog, self.folder.resolve()), str(catalog)]}

    @cached_property
    def inputs(self) -> dict[str, str]:
        """Taken once, before any work starts."""
        inputs = replay_inputs(self.conditions, self.workload, self.database)
        return {**inputs, "arm": self.attempt.arm} if self.attempt.arm else inputs


@dataclass(frozen=True)
class StoredTarget:
    """A target that has its replay already, and may ask neither an agent nor a judge."""

    name: str
    folder: Path
    workload: Workload
    replay: "Replay"
    config: Config
    redactor: Redactor
    judge: Judge | None = None
    """Whose stored judgements count. With none, all do."""

    @property
    def database(self) -> str:
        return self.replay.environment.database


type AnyTarget = Target | StoredTarget


def json_files(output: Path, config: Config) -> Iterator[Path]:
    """Those in an output folder that may be current replays. Other commands' folders inside it are left out."""
    top_if_default = str(output) if output.resolve() == config.default_output.resolve() else None
    for folder, folders, names in os.walk(output):
        is_output = REPLAY not in names and (bool(set(folders) & set(DATABASES)) or folder == top_if_default)
        skipped = [HARBOR_JOBS, HISTORY] if REPLAY in names else [HARBOR_JOBS]
        skipped += [name for name in folders if _is_another_commands(Path(folder, name), in_output=is_output)]
        folders[:] = [name for name in folders if name not in skipped]
        yield from (Path(folder, name) for name in names if name.endswith(".json") and name not in _NO_REPLAYS)


def _is_another_commands(folder: Path, *, in_output: bool) -> bool:
    if folder.name == CAMPAIGNS or (in_output and folder.name in (BASELINE, PAIRED, DREAM, RESCORED)):
        return not (folder / REPLAY).exists()  # a workload may have such a name
    return in_output and folder.name not in DATABASES and any((folder / name).is_dir() for name in DATABASES)


def known_database(name: str) -> str:
    if name not in DATABASES:
        raise InputError(f"The database '{name}' is not known. {suggest(name, list(DATABASES))}")
    return name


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
    databases = list(dict.fromkeys(map(known_database, databases)))
    for workload in workloads:
        _check_kind(workload, paired)
    folder = output / PAIRED if paired else output
    return [
        Target(workload, database, conditions, catalog, folder, attempt=Attempt(trial, arm))
        for trial in range(1, trials + 1)
        for database in databases
        for place, workload in enumerate(workloads)
        for arm in (_arms(trial + place) if paired else (None,))
    ]


def checked(targets: list[Target]) -> list[Target]:
    """Returns the targets, after refusing whatever can be known to be wrong without starting anything."""
    conditions, workloads = targets[0].conditions, list({each.workload.id: each.workload for each in targets}.values())
    if conditions.external_url and len({each.database for each in targets}) > 1:
        raise InputError(
            "POWERCONTEXT_CLIENT_SERVER_URL names one server, which has one database. Pass one --database."
        )
    for workload in workloads:
        check_provenance(workload)
    check_models_and_secrets(conditions, workloads)
    for target in targets:
        _ = target.inputs
    return targets


def _arms(turn: int) -> tuple[Arm, Arm]:
    """Neither arm always goes first, so a drift in the model or the machine favours neither."""
    return ("off", "on") if turn % 2 else ("on", "off")


def _check_kind(workload: Workload, paired: bool) -> None:
    if workload.is_paired and not paired:
        raise workload.refuse(("evaluation",), "compares PowerContext on and off. Run it with `paired`.")
    if paired and not workload.is_paired:
        problem = "has neither `recall_step` nor `comparison: task-outcome`. Run it with `acceptance`."
        raise workload.refuse(("evaluation",), problem)
