"""Claims. A scheduler claims a run or a turn before it starts on it, so that none is ever done twice."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import URL, Table, select

from harness.campaign.store.campaign import Campaign
from harness.campaign.store.database import STORE_VARIABLE, Store, StoredRow, store_url
from harness.campaign.store.lifecycle import lock
from harness.campaign.store.states import transition
from harness.campaign.store.tables import runs
from harness.config import Config

type RowKey = dict[str, Any]


def key_of(table: Table, row: StoredRow) -> RowKey:
    return {column.name: getattr(row, column.name) for column in table.primary_key}


def due_runs(store: Store, campaign: Campaign, limit: int) -> Sequence[StoredRow]:
    waiting = select(runs).filter_by(campaign_id=campaign.id, status="pending")
    due = waiting.where(runs.c.planned <= campaign.elapsed(time.time()))
    return store.rows(due.order_by(runs.c.planned, runs.c.entry, runs.c.occurrence).limit(limit))


def mark_missed(store: Store, campaign: Campaign) -> int:
    too_late = runs.c.planned < campaign.elapsed(time.time() - campaign.plan.grace)
    overdue = (runs.c.campaign_id == campaign.id, runs.c.status == "pending", too_late)
    with store.transaction() as connection:
        if not connection.scalar(select(runs.c.status).where(*overdue).limit(1)):
            return 0
        revision = lock(connection, campaign.id)
        return connection.execute(transition(runs, "missed").where(*overdue).values(revision=revision)).rowcount


def claim(store: Store, table: Table, key: RowKey, owner: str, **values: Any) -> bool:
    """Gives a waiting run or turn to `owner`. Returns False if another has it, or the campaign is not running."""
    with store.transaction() as connection:
        if not lock(connection, key["campaign_id"], "running"):
            return False
        return bool(connection.execute(transition(table, "running", **key).values(owner=owner, **values)).rowcount)


def finish_run(store: Store, key: RowKey, owner: str, **values: Any) -> bool:
    """Stores a run's result. Returns False, and stores nothing, unless `owner` holds its claim."""
    status = "failed" if values["verdict"] == "error" else "completed"
    with store.transaction() as connection:
        revision = lock(connection, key["campaign_id"])
        held = transition(runs, status, **key, owner=owner)
        ended = held.values(revision=revision, finished_at=time.time(), **values)
        return bool(connection.execute(ended).rowcount)


@dataclass(frozen=True)
class ClaimOnWorker:
    """Claims a run from a Dask worker, as Dask may hand one run to two workers. It holds no password."""

    url: URL
    key: RowKey
    owner: str
    version: str

    def __call__(self) -> bool:
        store = _worker_store(
            store_url(own) if (own := Config.from_environment().setting(STORE_VARIABLE)) else self.url
        )
        return claim(store, runs, self.key, self.owner, started_at=time.time(), version=self.version, on_cluster=True)


def without_password(url: URL) -> URL:
    query = url.difference_update_query(["password", "passwd"]).query
    return URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)


_worker_store = cache(Store)
