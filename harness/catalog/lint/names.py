"""Follows the names that a scenario gives to Scopes and answers."""

from collections.abc import Iterator

from harness.catalog.actions.call import Call
from harness.catalog.actions.scopes import NewScope
from harness.catalog.actions.values import OWN_SCOPE
from harness.catalog.lint.unsaid import Finding
from harness.catalog.workload import Workload
from harness.errors import suggest


def misused_names(workload: Workload) -> Iterator[Finding]:
    scopes, answers = {OWN_SCOPE}, set[str]()
    for session in workload.steps:
        for place, action in session.actions.items():
            problems = [
                f"no earlier `scope` is named '{name}'. {suggest(name, sorted(scopes))}"
                for name in action.scopes_used()
                if name not in scopes
            ]
            if isinstance(action, NewScope):
                if action.scope in scopes | answers:
                    problems.append(f"the name '{action.scope}' is taken. Choose another.")
                scopes.add(action.scope)
            elif isinstance(action, Call):
                problems += _of_call(action, scopes, answers)
            yield from (((*session.location, "before", place[0]), problem) for problem in problems[:1])


def _of_call(call: Call, scopes: set[str], answers: set[str]) -> Iterator[str]:
    """Also adds the names that the call gives."""
    for number in range(1, call.repeat + 1):
        for name in call.names_used(number):
            if name not in scopes and name not in answers:
                yield f"no earlier `as` or `scope` is named '{name}'. Write $$ for a plain dollar sign."
        if given := call.name_of(number):
            if given in scopes:
                yield f"the name '{given}' is a Scope's. Choose another."
            answers.add(given)
