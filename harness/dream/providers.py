"""Keeps a model provider's failure from being recorded as Dream's own result."""

from collections.abc import Iterable

from harness.dream.bundles.bundle import Bundle
from harness.errors import SetupError
from harness.evidence.replay import ModelCall


def if_providers_held(bundle: Bundle, calls: Iterable[ModelCall]) -> Bundle:
    """Raises if a provider failed and PowerContext carried on without it. A failed attempt says so itself."""
    failed = [call for call in calls if call.problem]
    # Dream asks its generation model again on its own, which the relay cannot tell from a new question.
    retries = sum(attempt.cost.retries for attempt in bundle.attempts)
    unanswered = [call for call in failed if call.role != "generation"]
    unanswered += [call for call in failed if call.role == "generation"][retries:]
    if unanswered and not any(attempt.result.error_code for attempt in bundle.attempts):
        raise SetupError(unanswered[0].problem)
    return bundle
