"""Runs the checks, and draws the verdict."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext

from harness.catalog.wording import quoted
from harness.catalog.workload import Workload
from harness.evaluation.checks.answers import ANSWER_CHECKS, judgements, unjudged, wrong_answers
from harness.evaluation.checks.check import Check, CheckResult, Context
from harness.evaluation.checks.evidence import EVIDENCE_CHECKS, BuildKeptWorking
from harness.evaluation.checks.memory import MEMORY_CHECKS, probe_coverage
from harness.evaluation.checks.users import users_results
from harness.evaluation.observed import Observed
from harness.evaluation.old_redaction import RedactionHidesNothing
from harness.evaluation.result import (
    CaseEvaluation,
    CategoryRecall,
    Evaluation,
    FactTrace,
    QuestionResult,
    StepResult,
    Value,
    Verdict,
)
from harness.evaluation.tracing import trace_facts
from harness.evaluation.usage import WithinBudget, timeline, usage
from harness.evidence.replay import Replay

_MEMORY_ACCEPTANCE = (*MEMORY_CHECKS, RedactionHidesNothing(), *ANSWER_CHECKS, WithinBudget())


class Diagnostics(Evaluator[Observed, None, None]):
    """The scores and labels, none of which is part of the verdict."""

    guards_evidence = False

    def evaluate(self, ctx: Context) -> dict[str, EvaluationReason]:
        values: dict[str, float | str] = {**_scores(ctx.inputs), "task_outcome": _task_outcome(ctx.inputs.replay)}
        return {name: EvaluationReason(value) for name, value in values.items()}


def evaluate(replay: Replay, workload: Workload, *, rescored: bool) -> Evaluation:
    run = Observed(replay, workload)
    results = _by_unique_name(_results(run))
    case = _case(run, {name: each.result for name, each in results.items()})
    failed = [name for name, result in case.assertions.items() if not result.value]
    broken = [name for name in failed if results[name].guards_evidence]
    verdict: Verdict = "error" if broken else "rejected" if failed else "accepted"
    facts = tuple(trace_facts(run))
    return Evaluation(
        verdict=verdict,
        headline=_headline(run, case, broken or failed, facts),
        rescored=rescored,
        experiment=f"e2e:{workload.id}",
        cases=(case,),
        environment=replay.environment,
        build_faults=tuple(run.build_faults),
        notes=tuple(_notes(run, facts)),
        questions=tuple(_questions(run)),
        facts=facts,
        steps=tuple(StepResult.model_validate(step, from_attributes=True) for step in replay.steps),
        timeline=tuple(timeline(run)),
        recall_by_category=tuple(_recall_by_category(run)),
        provenance=workload.spec.provenance,
    )


def _results(run: Observed) -> Iterator[CheckResult]:
    if run.replay.failure == "build":  # the run stopped there, so the other checks would only miss their evidence
        yield from _own_results(run, [BuildKeptWorking(), Diagnostics()])
    else:
        memory_checks = _MEMORY_ACCEPTANCE if run.workload.judges_memory else ()
        yield from _own_results(run, [*EVIDENCE_CHECKS, *memory_checks, Diagnostics()])
        yield from users_results(run)


def _own_results(run: Observed, checks: Sequence[Check | Diagnostics]) -> Iterator[CheckResult]:
    """Calls each evaluator directly. A `Dataset`, with its event loop, would take longer than all of them."""
    context = EvaluatorContext(
        name=run.workload.id,
        inputs=run,
        metadata=None,
        expected_output=None,
        output=None,
        duration=0,
        _span_tree=run.span_tree,
        attributes={},
        metrics={},
    )
    for check in checks:
        try:
            for name, each in check.evaluate(context).items():
                yield CheckResult(name, Value(value=each.value, reason=each.reason), check.guards_evidence)
        except Exception as error:
            yield CheckResult.of_error(check.get_default_evaluation_name(), f"{type(error).__name__}: {error}")


def _by_unique_name(results: Iterable[CheckResult]) -> dict[str, CheckResult]:
    """Numbers a name that is taken, as pydantic-evals does, so that a user's check cannot hide one of ours."""
    named: dict[str, CheckResult] = {}
    for each in results:
        names = (each.name if number == 1 else f"{each.name}_{number}" for number in count(1))
        named[next(name for name in names if name not in named)] = each
    return named


def _case(run: Observed, results: dict[str, Value]) -> CaseEvaluation:
    assertions, scores, labels = (
        {name: result for name, result in results.items() if isinstance(result.value, kind)}
        for kind in (bool, float, str)
    )
    dataset = run.workload.task.dataset if run.workload.task else None
    attributes = {
        "commit": run.replay.environment.commit,
        "database": run.replay.environment.database,
        "dataset": dataset and (dataset.name or dataset.path),
        "execution_adapter": run.workload.execution.type,
        "harbor_task_id": dataset and dataset.task_id,
        "run_id": run.replay.run_id,
        "scope_id": run.replay.scope_id,
        "workload_id": run.workload.id,
    }
    metrics = {
        "capture_events": run.capture_attempts,
        "captured_sources": len(run.captured_sources),
        "completed_checkpoints": run.checkpoints,
        "in_run_contexts": run.in_run_contexts,
        "resolved_instructions": len(run.replay.resolved_instructions),
        "memory_entries_after": len(run.end.active),
        "memory_entries_created": len(run.new_memory),
        "recall_probes_supported": probe_coverage(run)[0],
    }
    return CaseEvaluation(
        name=run.workload.id,
        assertions=assertions,
        scores=scores,
        labels=labels,
        metrics=metrics | usage(run),
        attributes={name: value for name, value in attributes.items() if isinstance(value, str)},
    )


def _scores(run: Observed) -> dict[str, float]:
    judged = [judgement for _, judgement in judgements(run)]
    shares = {
        "capture_coverage": (len(run.captured_sources), run.capture_attempts),
        "groundedness": (len(run.grounded_memory), len(run.new_memory)),
        "probe_coverage": probe_coverage(run),
        "answer_quality": (sum(each.passed for each in judged if each), len(judged) if all(judged) else 0),
    }
    rewards = {f"harbor_reward_{name}": reward for name, reward in sorted(run.replay.harbor.rewards.items())}
    if run.replay.failure:  # what was never asked is not a share of 0
        return rewards
    return {name: part / total for name, (part, total) in shares.items() if total} | rewards


def _task_outcome(replay: Replay) -> str:
    if replay.harbor.exception_type:
        return f"error:{replay.harbor.exception_type}"
    if replay.status == "skipped":
        return "skipped"
    if not replay.harbor.rewards:
        return "unscored"
    return (
        "passed"
        if replay.status == "completed" and all(each >= 1 for each in replay.harbor.rewards.values())
        else "not_passed"
    )


def _headline(run: Observed, case: CaseEvaluation, failed: Sequence[str], facts: Sequence[FactTrace]) -> str:
    if not failed:
        if run.workload.expected_execution:
            return str(case.assertions["execution_outcome"].reason)
        passed = sum(not (question.shortfall or question.leak) for question in run.questions)
        counted = f"{passed} of {len(run.questions)} questions passed."
        caveat = " This is a sample, not a benchmark score." if run.workload.spec.provenance else ""
        if run.questions:
            return counted + caveat
        return "Memory was stored as expected." if run.created_memory else "Every check passed, with nothing stored."
    about = {
        "expected_memory_recorded": "memory",
        "expected_context_prepared": "context",
        "recall_probes_supported": "context",
    }
    for fact in facts:
        if fact.expected_in == about.get(failed[0]) and fact.lost_at not in (None, "answered"):
            where = f" for '{fact.question}'" if fact.question else ""
            return f"{quoted(fact.fragment)}{where} was not {fact.lost_at}. {fact.explanation}"
    return case.assertions[failed[0]].reason or f"The check {failed[0]} failed."


def _notes(run: Observed, facts: Sequence[FactTrace]) -> list[str]:
    notes = [
        f"The gateway refused {exchange.method} {exchange.path}: {exchange.detail}"
        for exchange in run.replay.gateway or ()
        if exchange.outcome == "refused"
    ]
    notes += [
        f"Session '{fact.question}' did not answer with {quoted(fact.fragment)}. {fact.explanation}"
        for fact in facts
        if fact.lost_at == "answered"
    ]
    if not (run.workload.judge_blocks or run.replay.failure):
        notes += [*unjudged(run), *wrong_answers(run)]
    return list(dict.fromkeys(notes))


def _questions(run: Observed) -> list[QuestionResult]:
    return [
        QuestionResult(
            id=question.id,
            kind=question.kind,
            query=question.query,
            expected=question.sought,
            forbidden=question.forbidden,
            context=None if question.items is None else tuple(question.texts),
            problems=tuple(dict.fromkeys(filter(None, (question.shortfall, question.leak)))),
        )
        for question in run.asked
    ]


def _recall_by_category(run: Observed) -> list[CategoryRecall]:
    outcomes: dict[str, list[bool]] = {}
    spellings: dict[str, str] = {}
    for probe in run.asked:
        if probe.category:
            category = spellings.setdefault(probe.category.casefold(), probe.category)
            outcomes.setdefault(category, []).append(not (probe.shortfall or probe.leak))
    return [
        CategoryRecall(category=name, recalled=sum(each), probes=len(each)) for name, each in sorted(outcomes.items())
    ]
