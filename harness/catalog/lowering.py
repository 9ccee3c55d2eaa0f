"""Turns a manifest or a scenario into a Workload."""

from pathlib import Path

from harness.catalog.dialect import Dialect
from harness.catalog.documents.yaml_text import Document
from harness.catalog.fields import MemoryEvaluation
from harness.catalog.manifest import ContinuationEvaluation, Manifest, OutcomeEvaluation, TaskOutcomeEvaluation
from harness.catalog.scenario import Scenario
from harness.catalog.tasks.pinned import PinnedTask
from harness.catalog.workload import PlannedStep, Spec, Workload
from harness.config import Config


def lower(spec: Spec, dialect: Dialect, document: Document | None = None, config: Config | None = None) -> Workload:
    """`document` is the file that holds it, if one does."""
    document = document or Document(Path(f"{spec.id}.yaml"))
    if isinstance(spec, Scenario):
        return _scenario(spec, dialect, document)
    return _manifest(spec, dialect, PinnedTask(spec.dataset, document, config or Config.from_environment()))


def _scenario(scenario: Scenario, dialect: Dialect, document: Document) -> Workload:
    return Workload(
        scenario,
        document,
        dialect,
        steps=tuple(PlannedStep(**dict(each), meaning=dialect.read(each.input)) for each in scenario.sessions),
        step_seconds=scenario.session_timeout_seconds,
        wants=scenario.evaluation,
        asks_for_blocking_judge=scenario.evaluation.judge == "blocking",
    )


def _manifest(manifest: Manifest, dialect: Dialect, task: PinnedTask) -> Workload:
    evaluation = manifest.evaluation
    return Workload(
        manifest,
        task.document,
        dialect,
        task=task,
        wants=evaluation if isinstance(evaluation, MemoryEvaluation) else MemoryEvaluation(),
        expected_execution=evaluation.expected_execution if isinstance(evaluation, OutcomeEvaluation) else None,
        is_paired=isinstance(evaluation, ContinuationEvaluation | TaskOutcomeEvaluation),
        recall_step=evaluation.recall_step if isinstance(evaluation, ContinuationEvaluation) else None,
    )
