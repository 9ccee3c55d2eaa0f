"""The checks that installed packages add."""

from functools import cache

from pydantic_evals.evaluators import Evaluator

from harness import extensions
from harness.errors import describe
from harness.evaluation.observed import Observed


@cache
def users_checks() -> list[Evaluator[Observed, None, None]]:
    """One of each. A check that cannot be made raises `InputError`, since a verdict without it would be wrong."""
    checks = []
    for entry in extensions.installed(extensions.CHECKS):
        kind = extensions.load(entry, Evaluator)  # type: ignore[type-abstract]
        try:
            checks.append(check := kind())
            check.get_default_evaluation_name()
        except Exception as error:
            raise extensions.broken(entry, describe(error)) from None
    return checks
