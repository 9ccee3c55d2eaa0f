"""The shape of a check: one named assertion about one observed run."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple, Self

from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext

from harness.catalog.wording import sentences
from harness.evaluation.observed import Observed
from harness.evaluation.result import Value

type Context = EvaluatorContext[Observed, None, None]


class Check(Evaluator[Observed, None, None]):
    """Each check is an evaluator of its own, so one that raises loses only itself."""

    assertion: ClassVar[str]
    guards_evidence: ClassVar[bool] = False
    """When such a check fails, the run shows nothing about Memory either way: the verdict is `error`."""

    def applies(self, run: Observed) -> bool:
        return True

    @abstractmethod
    def check(self, run: Observed) -> EvaluationReason: ...

    def evaluate(self, ctx: Context) -> dict[str, EvaluationReason]:
        return {self.assertion: self.check(ctx.inputs)} if self.applies(ctx.inputs) else {}

    def get_default_evaluation_name(self) -> str:
        return self.assertion


class CheckResult(NamedTuple):
    """One named value that a check gave: a bool is an assertion, a number a score, and a string a label."""

    name: str
    result: Value
    guards_evidence: bool = False

    @classmethod
    def of_error(cls, name: str, error: str) -> Self:
        return cls(name, Value(value=False, reason=f"Evaluating {name} failed: {error}"), guards_evidence=True)


def unless(problems: Iterable[str | None], *, otherwise: str) -> EvaluationReason:
    """Passes when there is no problem to name."""
    named = list(dict.fromkeys(filter(None, problems)))
    return EvaluationReason(not named, sentences(named) or otherwise)
