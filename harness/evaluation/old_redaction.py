"""Guards against a pass that only redaction made, in a replay whose fragments could have been secrets."""

from collections.abc import Iterator, Sequence

from pydantic_evals.evaluators import EvaluationReason

from harness.catalog.matching import held_in
from harness.catalog.wording import quoted
from harness.evaluation.checks.check import Check, unless
from harness.evaluation.observed import Observed
from harness.evidence.redaction import MARKER

# Stands for a removed secret. Digits, so that a word or number that ran into the secret still does.
_SECRET = "\N{MATHEMATICAL MONOSPACE DIGIT NINE}" * 3

type _Comparison = tuple[Sequence[str], Sequence[str], Sequence[str]]
"""Some texts, what they must hold, and what they must not."""


class RedactionHidesNothing(Check):
    assertion = "redaction_hides_nothing"

    def applies(self, run: Observed) -> bool:
        """A harness that records `stock` also refuses a workload that holds a secret, so there the marker is text."""
        return run.replay.environment.stock is None

    def check(self, run: Observed) -> EvaluationReason:
        problems = (
            f"Redaction hides whether {quoted(fragment)} was there. Run acceptance again."
            for comparison in _comparisons(run)
            for fragment in hidden_by_redaction(*comparison)
        )
        return unless(problems, otherwise="No fragment was compared with redacted text.")


def hidden_by_redaction(texts: Sequence[str], expected: Sequence[str], forbidden: Sequence[str]) -> list[str]:
    """The expected fragments that only a marker supplies, and the forbidden ones that a marker may stand for."""
    if not any(MARKER in text for text in texts):
        return [fragment for fragment in forbidden if MARKER in fragment]
    masked = [text.replace(MARKER, _SECRET) for text in texts]
    return [*(each for each in expected if held_in(texts, each) and not held_in(masked, each)), *forbidden]


def _comparisons(run: Observed) -> Iterator[_Comparison]:
    yield [entry.text for entry in run.end.active], run.wants.expected_memory, ()
    yield from ((question.texts, question.sought, question.forbidden) for question in run.questions)
    for each in run.sessions:
        session = each.session
        if each.after:
            yield [entry.text for entry in each.after.active], session.expected_memory, session.forbidden_memory
        if each.step:
            yield each.answers, session.expected_output, session.forbidden_output
