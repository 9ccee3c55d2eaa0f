"""Tells a scheduler that died from one that is only slow, and fails the work that the dead left behind.

A scheduler holds a lock on a file in the cache folder. Whoever sees that file asks the kernel, and knows at once. A
scheduler on another machine counts as dead once its heartbeat in the store has stood still for the whole lease.
"""

import fcntl
import secrets
import time
from typing import Self

from sqlalchemy import delete, insert, select, update

from harness.campaign.store.claims import finish_run, key_of
from harness.campaign.store.database import Store
from harness.campaign.store.states import transition
from harness.campaign.store.tables import INTERRUPTED, analyses, runs, schedulers, turns
from harness.config import Config

LEASE_SECONDS = 120
_BEATS_PER_LEASE = 12
_AT_WORK = {runs: "running", turns: "running", analyses: "generating"}


class Heartbeat:
    def __init__(self, store: Store, config: Config, lease: float = LEASE_SECONDS) -> None:
        self.id = secrets.token_hex(12)
        self._store, self._lease = store, lease
        self._folder = config.cache_folder / "schedulers"
        self._next_beat = 0.0
        self._seen: dict[str, tuple[int | None, float]] = {}

    def beat(self) -> None:
        if time.monotonic() < self._next_beat:
            return
        if not self._store.change(update(schedulers).filter_by(id=self.id).values(beats=schedulers.c.beats + 1)):
            self._store.change(insert(schedulers).values(id=self.id, beats=0))
        self._next_beat = time.monotonic() + self._lease / _BEATS_PER_LEASE

    def forget(self) -> None:
        """Restarts every lease, because no scheduler can beat while the store cannot be reached."""
        self._seen.clear()

    def recover(self) -> int:
        """Fails the runs, turns and analyses of every dead scheduler, and returns how many."""
        with self._store.transaction() as connection:
            beats: dict[str, int | None] = {
                owner: None
                for table, status in _AT_WORK.items()
                for owner in connection.scalars(select(table.c.owner).filter_by(status=status))
            }
            beats |= {row.id: row.beats for row in connection.execute(select(schedulers))}
        return sum(
            self._fail_work_of(other) for other in beats if other != self.id and self._is_dead(other, beats[other])
        )

    def _is_dead(self, other: str, beats: int | None) -> bool:
        try:
            with (self._folder / other).open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return True
        except BlockingIOError:
            return False
        except FileNotFoundError:
            if other not in self._seen or self._seen[other][0] != beats:
                self._seen[other] = beats, time.monotonic()
            return time.monotonic() - self._seen[other][1] > self._lease

    def _fail_work_of(self, owner: str) -> int:
        count = sum(
            finish_run(self._store, key_of(runs, run), owner, verdict="error", headline=INTERRUPTED)
            for run in self._store.rows(select(runs).filter_by(status="running", owner=owner))
        )
        for table in (turns, analyses):
            count += self._store.change(transition(table, "failed", owner=owner).values(error=INTERRUPTED))
        self._store.change(delete(schedulers).filter_by(id=owner))
        (self._folder / owner).unlink(missing_ok=True)
        self._seen.pop(owner, None)
        return count

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file = (self._folder / self.id).open("w")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            self._fail_work_of(self.id)
