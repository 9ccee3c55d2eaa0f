"""The shape of a check: one named assertion about one observed run."""

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext

from harness.catalog.wording import sentences
from harness.evaluation.observed import Observed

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

    def is_worth_running(self, run: Observed) -> bool:
        """Spares pydantic-evals a task for each check that does not apply."""
        with suppress(Exception):  # `evaluate` raises it again, as this check's own failure
            return self.applies(run)
        return True

    def get_default_evaluation_name(self) -> str:
        return self.assertion

    def build_serialization_arguments(self) -> dict[str, object]:
        """A check has none. Inspecting its signature to learn that takes longer than most checks."""
        return {}


def unless(problems: Iterable[str | None], *, otherwise: str) -> EvaluationReason:
    """Passes when there is no problem to name."""
    named = list(dict.fromkeys(filter(None, problems)))
    return EvaluationReason(not named, sentences(named) or otherwise)
