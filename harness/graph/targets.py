"""A target: one workload on one database, and the folder that holds its artifacts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.catalog.manifest import ContinuationEvaluation
from harness.catalog.workload import Workload
from harness.errors import InputError, suggest
from harness.execution.conditions import Conditions
from harness.execution.executor import Order
from harness.report.outcome import Attempt, Side
from harness.system.configuration import DATABASES

# Output folders of their own, inside the output folder.
BASELINE = "baseline"
PAIRED = "paired"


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
    def order(self) -> Order:
        return Order(self.workload, self.database, self.attempt.arm)

    @cached_property
    def inputs(self) -> dict[str, str]:
        """Taken once, before any work starts."""
        inputs = self.conditions.inputs(self.workload, self.database)
        return {**inputs, "arm": self.attempt.arm} if self.attempt.arm else inputs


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
    if output.exists() and not output.is_dir():
        raise InputError(f"--output {output}: is a file. Name a folder.")
    for workload in workloads:
        _check_kind(workload, paired)
        workload.check_provenance()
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
    if workload.spec.is_paired and not paired:
        raise workload.refuse(("evaluation",), "compares PowerContext on and off. Run it with `paired`.")
    if paired and not workload.spec.is_paired:
        problem = "has neither `recall_step` nor `comparison: task-outcome`. Run it with `acceptance`."
        raise workload.refuse(("evaluation",), problem)
    if isinstance(evaluation := workload.spec.evaluation, ContinuationEvaluation):
        _check_recall_step(workload, evaluation.recall_step)


def _check_recall_step(workload: Workload, name: str) -> None:
    import tomllib

    assert workload.task_folder
    location, config = ("evaluation", "recall_step"), workload.task_folder / "task.toml"
    try:
        steps = tomllib.loads(config.read_text(encoding="utf-8")).get("steps", [])
        names = [step["name"] for step in steps]
    except (ValueError, LookupError, TypeError) as error:
        raise workload.refuse(location, f"the steps in {config} cannot be read: {error}") from None
    if name not in names[1:]:
        later = ", ".join(map(str, names[1:])) or "none"
        raise workload.refuse(location, f"'{name}' must be a step after the first. The task has: {later}.")
    for step in steps[: names.index(name)]:
        if "min_reward" in step:
            raise workload.refuse(location, f"`min_reward` on step '{step['name']}' could skip '{name}'. Remove it.")
