"""The shape of a check: one named assertion about one observed run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from pydantic_evals.evaluators import EvaluationReason

from harness.evaluation.observed import Observed
from harness.evaluation.wording import sentences


class Check(ABC):
    assertion: ClassVar[str]
    guards_evidence: ClassVar[bool] = False
    """When such a check fails, the run shows nothing about Memory either way: the verdict is `error`."""

    def applies(self, run: Observed) -> bool:
        return True

    @abstractmethod
    def check(self, run: Observed) -> EvaluationReason: ...


def unless(problems: Iterable[str | None], *, otherwise: str) -> EvaluationReason:
    """Passes when there is no problem to name."""
    named = list(dict.fromkeys(filter(None, problems)))
    return EvaluationReason(not named, sentences(named) or otherwise)
