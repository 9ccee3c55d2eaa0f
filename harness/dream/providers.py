"""Keeps a model provider's failure from being recorded as Dream's own result."""

from collections.abc import Iterable

from harness.dream.bundles.bundle import Bundle
from harness.errors import SetupError
from harness.evidence.replay import ModelCall


def if_providers_held(bundle: Bundle, calls: Iterable[ModelCall]) -> Bundle:
    """Raises if a provider failed and PowerContext carried on without it. A failed attempt says so itself."""
    failed = next((call for call in calls if call.problem), None)
    if failed and not any(attempt.result.error_code for attempt in bundle.attempts):
        raise SetupError(failed.problem)
    return bundle
