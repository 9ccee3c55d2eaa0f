"""Duration, tokens and span count, read from the run's span tree. They are metrics until a budget makes them checks."""

from collections.abc import Iterator

from pydantic_evals.evaluators import EvaluationReason
from pydantic_evals.otel.span_tree import SpanNode

from harness.evaluation.checks.check import Check, unless
from harness.evaluation.observed import Observed
from harness.evaluation.result import TimelineSpan

_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")


def usage(run: Observed) -> dict[str, int | float]:
    """Whatever is unknown is left out, never counted as zero."""
    environment = run.replay.environment
    measured: dict[str, int | float] = {
        "seconds": round((environment.finished_at - environment.started_at).total_seconds(), 3)
    }
    if not run.replay.spans:
        return measured
    calls = {
        kind: [span for span in run.span_tree if span.attributes.get("harness.kind") == kind]
        for kind in ("model", "tool", "powercontext")
    }
    measured |= {"spans": len(run.replay.spans), **{f"{kind}_calls": len(found) for kind, found in calls.items()}}
    tokens = [call.attributes.get(key) for call in calls["model"] for key in _TOKENS]
    counted = [count for count in tokens if isinstance(count, int)]
    if len(counted) == len(tokens) and (tokens or not environment.agent_model):
        measured["tokens"] = sum(counted)
    return measured


def timeline(run: Observed) -> Iterator[TimelineSpan]:
    for root in run.span_tree.roots:
        yield from _branch(root, root, 0)


def _branch(span: SpanNode, root: SpanNode, depth: int) -> Iterator[TimelineSpan]:
    yield TimelineSpan(
        name=span.name,
        kind=str(span.attributes.get("harness.kind")),
        depth=depth,
        start=(span.start_timestamp - root.start_timestamp).total_seconds(),
        seconds=span.duration.total_seconds(),
        failed=span.status == "error",
    )
    for child in span.children:
        yield from _branch(child, root, depth + 1)


class WithinBudget(Check):
    assertion = "budget_respected"

    def applies(self, run: Observed) -> bool:
        return bool(run.wants.budget and run.wants.budget.model_dump(exclude_none=True))

    def check(self, run: Observed) -> EvaluationReason:
        used = usage(run)
        problems = (
            f"The budget is {limit:g} {unit}, and the run used {used.get(unit, 'an unknown number')}."
            for unit, limit in run.wants.budget or ()
            if limit is not None and (unit not in used or used[unit] > limit)
        )
        return unless(problems, otherwise="The run kept within its budget.")
