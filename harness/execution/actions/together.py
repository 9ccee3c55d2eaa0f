"""Runs actions at the same time, and records when each call was sent and answered."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from harness.catalog.actions.action import Action
from harness.catalog.actions.server import Restart
from harness.catalog.actions.table import Together
from harness.evidence.replay import RestartRecord
from harness.execution.actions.performer import LostRace, Performer
from harness.execution.race import NoAnswer, Race, Runner


def together(action: Together, by: Performer, perform: Callable[[Action, int, Performer], None]) -> None:
    restarts = any(isinstance(each, Restart) for each in action.together)
    race = Race(by.place[0], len(action.together), may_go_unanswered=restarts)

    def run(number: int, each: Action) -> None:
        with Runner(race) as runner, suppress(LostRace, NoAnswer):
            if isinstance(each, Restart):
                _restart_amid(runner, each, by)
            else:
                perform(each, number, replace(by, gateway=by.gateway.in_race(runner)))

    with by.gateway.client.scope_creation, ThreadPoolExecutor(len(action.together)) as threads:
        runs = [threads.submit(run, *each) for each in enumerate(action.together)]
    for scope in (by.scope, *by.scope.named.values()):
        by.gateway.record_listing(race, scope.id, scope.read())
    for each in runs:
        each.result()


def _restart_amid(runner: Runner, action: Restart, by: Performer) -> None:
    """Waits for the first answer, so that some calls are done and others are under way."""
    assert by.restarter
    runner.start()
    runner.race.first_answer.wait()
    by.restarter.restart(action.restart)
    by.scope.forget_what_was_read()
    by.restarts.append(RestartRecord(step=by.gateway.step, kind=action.restart, before=(), after=()))
