"""Finds where a replay contradicts itself. Such evidence supports no verdict, whichever part of it is true."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.wording import quoted
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.observed import Observed
from harness.evidence.redaction import MARKER
from harness.evidence.replay import Replay

_DIGEST_OF_NOTHING = hashlib.sha256().hexdigest()
_ROUNDING = 1e-9


class EvidenceConsistent(Check):
    assertion = "evidence_consistent"
    guards_evidence = True

    def check(self, run: Observed) -> EvaluationReason:
        finders = (_in_endings, _in_times, _in_ids, _in_instructions, _in_rewards, _in_contexts)
        found = (*(each for finder in finders for each in finder(run.replay)), *_in_memory(run))
        problems = (f"The replay contradicts itself: {each}." for each in found)
        return unless(problems, otherwise="The replay's parts agree with each other.")


def _in_endings(replay: Replay) -> Iterator[str]:
    for step in replay.steps:
        if step.error and step.status != "failed":
            yield f"step '{step.id}' is {step.status}, and has the error {quoted(step.error)}"
        if step.status == "completed" and replay.status == "skipped":
            yield f"the run was skipped, and step '{step.id}' completed"
    if replay.status == "skipped" and replay.harbor.rewards:
        yield "the run was skipped, and has a reward"
    if replay.failure == "step" and replay.steps and all(step.status == "completed" for step in replay.steps):
        yield "a step is blamed, and every step completed"
    if replay.failure in (None, "step"):  # the endings that can be accepted
        failures = (
            *(fault.message for fault in replay.faults if fault.blame != replay.failure),
            *(call.problem for call in replay.model_calls if call.problem),
            *(each.detail or each.path for each in replay.gateway or () if each.outcome == "failed"),
        )
        yield from (f"nothing is blamed for {quoted(failure)}" for failure in failures)
    if replay.harbor.exception_message and not replay.harbor.exception_type:
        yield f"Harbor raised nothing, and gives the message {quoted(replay.harbor.exception_message)}"


def _in_times(replay: Replay) -> Iterator[str]:
    run, trial = replay.environment, replay.harbor
    periods = [("the run", run.started_at, run.finished_at), ("Harbor's trial", trial.started_at, trial.finished_at)]
    periods += [(f"the span '{span.name}'", span.start_timestamp, span.end_timestamp) for span in replay.spans]
    for name, start, end in periods:
        if start and end and end.timestamp() < start.timestamp():
            yield f"{name} ends before it starts"
    # A time without a zone may be that of another machine's clock.
    times = [time for time in (run.started_at, trial.started_at, trial.finished_at, run.finished_at) if time]
    if all(time.tzinfo for time in times) and run.started_at <= run.finished_at:
        outside = (time for time in times if not run.started_at <= time <= run.finished_at)
        yield from ("Harbor's trial lies outside the run's time" for _ in outside)


def _in_ids(replay: Replay) -> Iterator[str]:
    ids: dict[str, Iterable[str]] = {
        "steps": (step.id for step in replay.steps),
        "probes": (probe.id for probe in replay.probes),
        "native files": (artifact.name for artifact in replay.native_artifacts),
        "instructions": (instruction.artifact for instruction in replay.resolved_instructions),
        "Memory entries": (entry.id for entry in replay.memory_after.entries),
        "judgements": (judgement.subject for judgement in replay.judgements),
    }
    for things, names in ids.items():
        yield from (f"{times} {things} have the ID '{name}'" for name, times in Counter(names).items() if times > 1)
    if replay.steps:
        known = {None, *(step.id for step in replay.steps)}
        named = (*(each.step for each in replay.gateway or ()), *(each.step for each in replay.resolved_instructions))
        yield from (f"it tells of a step '{name}', which is not among its steps" for name in named if name not in known)


def _in_instructions(replay: Replay) -> Iterator[str]:
    inputs = {step.id: " ".join(step.input.split()) for step in replay.steps}
    for instruction in replay.resolved_instructions:
        digest = hashlib.sha256(instruction.content.encode()).hexdigest()
        if digest != instruction.sha256 and MARKER not in instruction.content:  # it may be the unredacted text's
            yield f"the instruction in {instruction.artifact} does not have its digest"
        # Harbor may drop a canary comment from an instruction, or add to it.
        sent, declared = " ".join(instruction.content.split()), inputs.get(instruction.step or "task")
        if declared is not None and sent not in declared and declared not in sent:
            yield f"a step's input is {quoted(declared)}, and the agent was sent {quoted(sent)}"
    for artifact in replay.native_artifacts:
        if artifact.bytes and artifact.sha256 == _DIGEST_OF_NOTHING:
            yield f"{artifact.name} has {artifact.bytes} bytes, and the digest of an empty file"


def _in_rewards(replay: Replay) -> Iterator[str]:
    """Harbor's reward is the mean of the steps' or the last one's, and it counts a missing one as 0."""
    if not any(step.rewards for step in replay.steps):
        return
    for name, reward in replay.harbor.rewards.items():
        earned = [step.rewards.get(name, 0) for step in replay.steps]
        if reward < min(earned) - _ROUNDING or reward > max(earned) + _ROUNDING:
            yield f"the task's {name} is {reward:g}, and its steps earned {', '.join(f'{each:g}' for each in earned)}"


def _in_contexts(replay: Replay) -> Iterator[str]:
    recalls = (*replay.probes, *(step.recall for step in replay.steps if step.recall))
    contexts = [(recall.query, recall.prepared_context) for recall in recalls]
    contexts += [(each.text or "", each.delivered) for each in replay.gateway or () if each.delivered]
    for query, context in contexts:
        if context.status == "empty" and context.content.strip():
            yield f"the context for {quoted(query)} is called empty, and holds {quoted(context.content)}"


def _in_memory(run: Observed) -> Iterator[str]:
    """Compares the last reading with what the sessions left.

    A real server can change Memory in between. The ledger rejects that, so whatever it covers is left to it.
    """
    left = run.sessions[-1].after if run.sessions and run.replay.status == "completed" else None
    if left is None or (run.watched and not run.extracts):
        return
    written = {artifact.artifact_id for each in run.replay.gateway or () for artifact in each.artifacts}
    for memory_id in sorted((left.by_id.keys() | run.end.by_id.keys()) - (written if run.watched else set())):
        earlier, final = left.by_id.get(memory_id), run.end.by_id.get(memory_id)
        if earlier is None:
            if final and not run.extracts:
                yield f"Memory ends with {quoted(final.text)}, which no session added"
        elif final is None:
            if earlier.state != "missing":
                yield f"the sessions left {quoted(earlier.text)} in Memory, and the end lacks it"
        elif (final.revision, final.text, final.state) != (earlier.revision, earlier.text, earlier.state):
            is_extraction = run.extracts and (final.revision > earlier.revision or final.state == "merged")
            if not is_extraction:
                yield f"Memory ends with another version of {quoted(earlier.text)} than the sessions left"
