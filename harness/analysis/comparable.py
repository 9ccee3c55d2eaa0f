"""A run as a comparison sees it, and whether two runs were asked the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.catalog.manifest import Manifest
from harness.catalog.workload import Spec, memory_evaluation
from harness.evaluation.result import Evaluation
from harness.plumbing.digests import digest_of


@dataclass(frozen=True)
class Run:
    evaluation: Evaluation
    spec: Spec
    """As it was executed."""
    scored_by: dict[str, str]
    """The inputs of the evaluation: its expectations, which may be newer than `spec`, its judge and its evaluator."""


def differences(before: Sequence[Run], after: Sequence[Run]) -> list[str]:
    """Why two sets of trials cannot be compared. The build and the database are what a comparison is about."""
    first, second = before[0], after[0]
    reasons = []
    if first.scored_by["expectations"] != second.scored_by["expectations"]:
        asked, now_asked = _asked(first.spec), _asked(second.spec)
        reasons += [f"the {name} differs" for name in asked if asked[name] != now_asked[name]]
        reasons = reasons or ["the expectations differ"]
    models, now_models = _models(first), _models(second)
    reasons += [
        f"the {role} model differs ({models[role]}, then {now_models[role]})"
        for role in models
        if role in now_models and models[role] != now_models[role]
    ]
    if len(before) != len(after):
        reasons.append(f"the attempt policy differs (trials: {len(before)}, then {len(after)})")
    if first.scored_by["evaluator"] != second.scored_by["evaluator"]:
        reasons.append("different versions of the harness scored them, which `rescore` puts right")
    return reasons


def unverified_models(before: Run, after: Run) -> bool:
    return "generation" not in _models(before) or "generation" not in _models(after)


def _asked(spec: Spec) -> dict[str, str]:
    memory = memory_evaluation(spec)
    if isinstance(spec, Manifest):
        task, time_limit = digest_of([spec.dataset.task_id, spec.dataset.checksum]), None
    else:
        task = digest_of([session.model_dump(include={"id", "before", "input"}) for session in spec.sessions])
        time_limit = spec.session_timeout_seconds
    limits = [spec.execution.max_steps, spec.execution.max_tokens, time_limit]
    return {
        "task": task,
        "sample set": digest_of(spec.provenance and spec.provenance.model_dump(exclude={"source"})),
        "budget": digest_of([limits, memory and memory.budget and memory.budget.model_dump()]),
    }


def _models(run: Run) -> dict[str, str]:
    """An external server does not tell its models, and PowerContext's own harness does not record them."""
    environment = run.evaluation.environment
    models = {"agent": environment.agent_model or "none", "judge": run.scored_by["judge"]}
    if (generation := environment.models.generation) and generation != "unknown":
        models |= {"generation": generation, "embedding": environment.models.embedding or "none"}
    return models
