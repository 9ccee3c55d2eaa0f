"""Turns a manifest or a scenario into a Workload."""

from collections.abc import Iterator
from pathlib import Path

from harness.catalog.dialect import Dialect, Meaning
from harness.catalog.documents.yaml_text import Document, Location
from harness.catalog.fields import MAX_QUERY_CHARACTERS, MemoryEvaluation
from harness.catalog.manifest import ContinuationEvaluation, Manifest, OutcomeEvaluation, TaskOutcomeEvaluation
from harness.catalog.scenario import Scenario, Turn
from harness.catalog.settings import ServerSetup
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
        steps=tuple(_steps(scenario, dialect)),
        server=scenario.server or ServerSetup(),
        plugin_settings=scenario.plugin.settings if scenario.plugin else {},
        step_seconds=scenario.session_timeout_seconds,
        wants=scenario.evaluation,
        asks_for_blocking_judge=scenario.evaluation.judge == "blocking",
    )


def _steps(scenario: Scenario, dialect: Dialect) -> Iterator[PlannedStep]:
    """Each turn is a step. What a session does before its turns is one too, with no agent."""
    for number, session in enumerate(scenario.sessions):
        if session.before or not session.turns:
            yield _step(session.id, ("sessions", number), session, 0, dialect)
        for place, turn in enumerate(session.turns or ()):
            yield _step(f"{session.id}.{place + 1}", ("sessions", number, "turns", place), turn, place, dialect)


def _step(name: str, location: Location, written: Turn, turn: int, dialect: Dialect) -> PlannedStep:
    text = dialect.tell(written.tell) if written.tell else dialect.ask(written.ask) if written.ask else written.input
    meaning = dialect.read(text) if text else Meaning("none", ())
    query = (written.query or written.ask or meaning.query or text or "").strip()[:MAX_QUERY_CHARACTERS]
    expectations = {key: value for key, value in written if key.startswith(("expected_", "forbidden_"))}
    input_location = (*location, written.input_key or "query")
    return PlannedStep(name, location, input_location, turn, written.before, text or "", meaning, query, **expectations)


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
