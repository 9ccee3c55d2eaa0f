"""Creating, starting, cancelling and completing a campaign. Each is one transaction behind a conditional update."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from harness.campaign.plan import CampaignPlan
from harness.campaign.store.campaign import Campaign, Setup, read_campaign
from harness.campaign.store.database import Store
from harness.campaign.store.tables import ENDED, UNSETTLED, analyses, campaigns, runs, sessions, turns
from harness.catalog.workload import Workload
from harness.errors import InputError
from harness.plumbing.digests import digest_of


def lock(connection: Connection, campaign_id: str, *statuses: str) -> int | None:
    """Holds the campaign until the transaction ends, if it has one of the statuses. Returns its new revision."""
    this = campaigns.c.id == campaign_id
    condition = this & campaigns.c.status.in_(statuses) if statuses else this
    if connection.execute(update(campaigns).where(condition).values(revision=campaigns.c.revision + 1)).rowcount:
        return int(connection.scalars(select(campaigns.c.revision).where(this)).one())
    return None


def version_of(workload: Workload) -> str:
    """Runs are comparable when this is the same."""
    return digest_of([workload.execution_inputs, workload.expectations_digest])


def create(
    store: Store, plan: CampaignPlan, setup: Setup, server: str | None, workloads: Mapping[str, Workload]
) -> None:
    row = {"id": plan.id, "revision": 0, "plan": _stored(plan), "setup": setup.model_dump(mode="json")}
    with store.transaction() as connection:
        try:
            status = "planning" if plan.planner else "pending"
            connection.execute(insert(campaigns).values(**row, status=status, server=server))
        except IntegrityError:
            raise InputError(f"The store already has a campaign '{plan.id}'. Give this one another `id`.") from None
        _add_runs(connection, plan, workloads)
        if not server:
            setup.data.mkdir(mode=0o700, parents=True)


def adopt_plan(store: Store, plan: CampaignPlan, workloads: Mapping[str, Workload]) -> bool:
    """Only the first plan that a planner writes is taken."""
    with store.transaction() as connection:
        if taken := _move(connection, plan.id, ["planning"], status="pending", plan=_stored(plan)):
            _add_runs(connection, plan, workloads)
        return taken


def start(store: Store, campaign_id: str, server: str) -> bool:
    with store.transaction() as connection:
        return _move(connection, campaign_id, ["pending"], status="running", server=server, started_at=time.time())


def cancel(store: Store, campaign_id: str) -> None:
    """Runs that have started may finish. No other is ever claimed."""
    read_campaign(store, campaign_id)
    with store.transaction() as connection:
        if lock(connection, campaign_id, "planning", "pending", "running"):
            _end(connection, campaign_id, "cancelled")
    if read_campaign(store, campaign_id).status == "completed":
        raise InputError(f"The campaign '{campaign_id}' has completed, so there is nothing to cancel.")


def complete(store: Store, campaign: Campaign) -> bool:
    """Completes it if its window has passed and nothing is left to do. It never overwrites a cancellation."""
    if campaign.elapsed(time.time()) < campaign.plan.window:
        return False
    with store.transaction() as connection:
        # The first look spares the lock while runs catch up. Only the second, under the lock, can be trusted.
        done = not is_busy(connection, campaign.id) and bool(lock(connection, campaign.id, "running"))
        if done := done and not is_busy(connection, campaign.id):
            _end(connection, campaign.id, "completed")
        return done


def is_busy(connection: Connection, campaign_id: str) -> bool:
    unsettled = (select(table.c.status).where(table.c.status.in_(UNSETTLED)) for table in (runs, turns))
    return any(connection.scalar(query.filter_by(campaign_id=campaign_id).limit(1)) for query in unsettled)


def analyse_again(store: Store, campaign_id: str) -> None:
    with store.transaction() as connection:
        if not lock(connection, campaign_id, *ENDED):
            raise InputError(f"The campaign '{campaign_id}' has not ended. `campaign report` shows it so far.")
        if not connection.scalar(select(analyses.c.number).filter_by(campaign_id=campaign_id, status="queued")):
            _queue_analysis(connection, campaign_id)


def _end(connection: Connection, campaign_id: str, status: str) -> None:
    connection.execute(update(campaigns).filter_by(id=campaign_id).values(status=status, ended_at=time.time()))
    for table in (runs, turns):
        waiting = update(table).filter_by(campaign_id=campaign_id, status="pending")
        connection.execute(waiting.values(status="cancelled"))
    still_open = update(sessions).filter_by(campaign_id=campaign_id, status="running")
    connection.execute(still_open.values(status="expired" if status == "completed" else "cancelled"))
    _queue_analysis(connection, campaign_id)


def _queue_analysis(connection: Connection, campaign_id: str) -> None:
    earlier = connection.scalar(select(func.max(analyses.c.number)).filter_by(campaign_id=campaign_id)) or 0
    connection.execute(insert(analyses).values(campaign_id=campaign_id, number=earlier + 1, status="queued"))


def _move(connection: Connection, campaign_id: str, statuses: Sequence[str], **values: Any) -> bool:
    moving = update(campaigns).filter_by(id=campaign_id).where(campaigns.c.status.in_(statuses))
    return bool(connection.execute(moving.values(**values)).rowcount)


def _add_runs(connection: Connection, plan: CampaignPlan, workloads: Mapping[str, Workload]) -> None:
    """Every occurrence gets its one row now, so no later step can create a second."""
    for number, entry in enumerate(plan.plan):
        workload = workloads[entry.workload]
        shared = {
            "campaign_id": plan.id,
            "entry": number,
            "workload": workload.id,
            "version": version_of(workload),
            "capabilities": [entry.capability] if entry.capability else list(dict.fromkeys(workload.spec.categories)),
            "status": "pending",
        }
        occurrences = range(entry.occurrences(plan.window))
        connection.execute(
            insert(runs), [{**shared, "occurrence": n, "planned": entry.time_of(n)} for n in occurrences]
        )


def _stored(plan: CampaignPlan) -> dict[str, Any]:
    return plan.model_dump(mode="json")
