"""When two runs answer the same question, so that they may be compared."""

from dataclasses import dataclass, field

from harness.catalog.workload import Workload
from harness.evaluation.result import Evaluation
from harness.plumbing.digests import digest_of

UNVERIFIED_MODELS = "Some runs do not record the server's models, so those could not be checked for a match."


@dataclass(frozen=True)
class Terms:
    """What must be the same in two runs. The build and the database may differ: a comparison is about those.

    Whatever a run did not record is missing here, and is not compared.
    """

    expectations: str
    """A digest of the whole workload."""
    workload_parts: dict[str, str] = field(default_factory=dict)
    """Digests of some of its parts, to tell which one changed."""
    models: dict[str, str] = field(default_factory=dict)
    evaluator: str | None = None

    @property
    def names_every_model(self) -> bool:
        return "generation" in self.models

    def differences(self, later: "Terms") -> list[str]:
        """Why runs under these terms cannot be compared with runs under `later`. Empty if they can."""
        reasons = []
        if self.expectations != later.expectations:
            parts = [f"the {name} differs" for name in _changed(self.workload_parts, later.workload_parts)]
            is_itemised = self.workload_parts and later.workload_parts
            reasons += parts or [
                "the expectations differ" if is_itemised else "it has another task or other expectations"
            ]
        for role in _changed(self.models, later.models):
            reasons.append(f"the {role} model differs ({self.models[role]}, then {later.models[role]})")
        if self.evaluator and later.evaluator and self.evaluator != later.evaluator:
            reasons.append("different versions of the harness scored them")
        return reasons


@dataclass(frozen=True)
class Run:
    """A run, as a comparison sees it."""

    evaluation: Evaluation
    workload: Workload
    """As it was executed."""
    scored_by: dict[str, str]
    """The inputs of the evaluation: its expectations, which may be newer than `workload`'s, judge and evaluator."""

    @property
    def terms(self) -> Terms:
        return Terms(self.scored_by["expectations"], _asked(self.workload), _models(self), self.scored_by["evaluator"])


def _changed(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [name for name, value in before.items() if after.get(name, value) != value]


def _asked(workload: Workload) -> dict[str, str]:
    limits = [workload.execution.max_steps, workload.execution.max_tokens, workload.step_seconds]
    provenance, budget = workload.spec.provenance, workload.wants.budget
    return {
        "task": digest_of(workload.script),
        "sample set": digest_of(provenance and provenance.model_dump(exclude={"source"})),
        "budget": digest_of([limits, budget and budget.model_dump()]),
    }


def _models(run: Run) -> dict[str, str]:
    """The model in each role. The server's are unknown for an external server, and in another tool's replay."""
    environment = run.evaluation.environment
    judge = environment.models.judge or run.scored_by["judge"]  # an offline rescore keeps the stored judgements
    models = {"agent": environment.agent_model or "none", "judge": judge}
    if (generation := environment.models.generation) and generation != "unknown":
        models |= {"generation": generation, "embedding": environment.models.embedding or "none"}
    return models
