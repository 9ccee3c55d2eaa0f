"""The checks that installed packages add."""

from collections.abc import Iterator
from functools import cache

from pydantic_evals.evaluators import Evaluator

from harness import extensions
from harness.errors import describe
from harness.evaluation.checks.check import CheckResult
from harness.evaluation.observed import Observed
from harness.evaluation.result import Value
from harness.plumbing.coroutines import run_coroutine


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


def users_results(run: Observed) -> Iterator[CheckResult]:
    """Runs them in a pydantic-evals `Dataset`, which awaits those that are async and validates what each returns."""
    if not users_checks():
        return
    from pydantic_evals import Case, Dataset

    dataset: Dataset[Observed, None, None] = Dataset(
        name=run.workload.id, cases=[Case(name=run.workload.id, inputs=run)], evaluators=users_checks()
    )
    report = run_coroutine(dataset.evaluate(_already_ran, progress=False))
    if report.failures:
        raise RuntimeError(report.failures[0].error_stacktrace)
    case = report.cases[0]
    for results in (case.assertions, case.scores, case.labels):
        yield from (CheckResult(name, Value(value=each.value, reason=each.reason)) for name, each in results.items())
    yield from (CheckResult.of_error(each.name, each.error_message) for each in case.evaluator_failures)


async def _already_ran(_: Observed) -> None:
    """The case's task. Its evidence is its input."""
