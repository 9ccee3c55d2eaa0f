"""Starts the actions of a `together` at one moment, and numbers the moments at which their calls begin and end."""

import itertools
import threading
from typing import Self

from harness.evidence.replay import Timing


class NoAnswer(Exception):
    """The server was restarted while a call was under way, which may or may not have taken effect."""


class Race:
    def __init__(self, place: int, runners: int, *, may_go_unanswered: bool) -> None:
        self.place, self.may_go_unanswered = place, may_go_unanswered
        self.start = threading.Barrier(runners)
        self.clock = itertools.count(1)
        self.first_answer = threading.Event()


class Runner:
    """One action in a race. It looks up what it needs, and then waits for the others before its first recorded call."""

    def __init__(self, race: Race) -> None:
        self.race = race
        self.timing: Timing | None = None
        """That of its latest call."""
        self._has_started = False

    def start(self) -> None:
        if not self._has_started:
            self._has_started = True
            self.race.start.wait()

    def sending(self) -> None:
        self.start()
        self.timing = Timing(place=self.race.place, sent=next(self.race.clock))

    def answered(self) -> None:
        assert self.timing
        self.timing = self.timing.model_copy(update={"answered": next(self.race.clock)})
        self.race.first_answer.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.start()  # an action that made no call must not keep the others waiting
        self.race.first_answer.set()
