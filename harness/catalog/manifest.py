"""`powercontext.e2e-task/v1`: a workload that runs a pinned Harbor task."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from harness.catalog.fields import Execution, Label, MemoryEvaluation, Name, Probe, Provenance, Strict

RunStatus = Literal["completed", "failed", "skipped"]


class Dataset(Strict):
    path: Label | None = None
    name: Label | None = None
    version: Label | None = None
    task_id: Label
    checksum: str = Field(pattern=r"^[0-9a-f]{64}$")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.name is None):
            raise ValueError("needs either `path` (a local folder) or `name` (a registry dataset), and not both")
        if self.path and self.version:
            raise ValueError("`version` belongs to a registry dataset; remove it or `path`")
        return self


class ProbedEvaluation(MemoryEvaluation):
    probes: tuple[Probe, ...] = Field(min_length=1)


class ExpectedExecution(Strict):
    collect_all: RunStatus = Field(alias="collect-all")
    fail_fast: RunStatus = Field(alias="fail-fast")


class OutcomeEvaluation(Strict):
    """Judges how the task ends, not what it remembers."""

    expected_execution: ExpectedExecution


class ContinuationEvaluation(Strict):
    """Compares PowerContext on and off for a task whose `recall_step` depends on an earlier step."""

    recall_step: Label


class TaskOutcomeEvaluation(Strict):
    """Compares PowerContext on and off by the task's own reward."""

    comparison: Literal["task-outcome"]


def _evaluation_kind(value: Any) -> str:
    keys = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    kinds = {"expected_execution": "<outcome>", "recall_step": "<continuation>", "comparison": "<task-outcome>"}
    return next((kind for key, kind in kinds.items() if key in keys), "<memory>")


class Manifest(Strict):
    schema_: Literal["powercontext.e2e-task/v1"] = Field(alias="schema")
    id: Name
    categories: tuple[Label, ...] = Field(min_length=1)
    provenance: Provenance | None = None
    dataset: Dataset
    execution: Execution
    evaluation: Annotated[
        Annotated[ProbedEvaluation, Tag("<memory>")]
        | Annotated[OutcomeEvaluation, Tag("<outcome>")]
        | Annotated[ContinuationEvaluation, Tag("<continuation>")]
        | Annotated[TaskOutcomeEvaluation, Tag("<task-outcome>")],
        Discriminator(_evaluation_kind),
    ]
