"""Creating, starting, cancelling and completing a campaign. Each is one transaction behind a conditional update."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from harness.campaign.plan import CampaignPlan
from harness.campaign.store.campaign import Campaign, Setup, read_campaign
from harness.campaign.store.database import Store
from harness.campaign.store.states import transition, unfinished
from harness.campaign.store.tables import ENDED, analyses, campaigns, runs, sessions, turns
from harness.catalog.workload import Workload
from harness.errors import InputError
from harness.plumbing.digests import digest_of


def lock(connection: Connection, campaign_id: str, *statuses: str) -> int | None:
    """Locks the campaign for this transaction, and returns its new revision, or None if it has none of `statuses`."""
    this = campaigns.c.id == campaign_id
    condition = this & campaigns.c.status.in_(statuses) if statuses else this
    if connection.execute(update(campaigns).where(condition).values(revision=campaigns.c.revision + 1)).rowcount:
        return int(connection.scalars(select(campaigns.c.revision).where(this)).one())
    return None


def version_of(workload: Workload) -> str:
    """A digest that changes whenever the workload's task or expectations do."""
    return digest_of([workload.execution_inputs, workload.expectations_digest])


def create(
    store: Store, plan: CampaignPlan, setup: Setup, server: str | None, workloads: Mapping[str, Workload]
) -> None:
    row = {"id": plan.id, "revision": 0, "plan": plan.model_dump(mode="json"), "setup": setup.model_dump(mode="json")}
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
    """Stores the plan that a planner wrote. Returns False if the campaign already has one."""
    with store.transaction() as connection:
        adoption = transition(campaigns, "pending", id=plan.id).values(plan=plan.model_dump(mode="json"))
        if taken := bool(connection.execute(adoption).rowcount):
            _add_runs(connection, plan, workloads)
        return taken


def start(store: Store, campaign_id: str, server: str) -> bool:
    """Opens the campaign's window. Returns False if it was already started or cancelled."""
    opening = transition(campaigns, "running", id=campaign_id).values(server=server, started_at=time.time())
    return bool(store.change(opening))


def cancel(store: Store, campaign_id: str) -> None:
    """Ends the campaign. Runs that have started may finish, and no other starts."""
    read_campaign(store, campaign_id)
    with store.transaction() as connection:
        if lock(connection, campaign_id, *unfinished(campaigns)):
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
    unsettled = (select(table.c.status).where(table.c.status.in_(unfinished(table))) for table in (runs, turns))
    return any(connection.scalar(query.filter_by(campaign_id=campaign_id).limit(1)) for query in unsettled)


def analyse_again(store: Store, campaign_id: str) -> None:
    with store.transaction() as connection:
        if not lock(connection, campaign_id, *ENDED):
            raise InputError(f"The campaign '{campaign_id}' has not ended. `campaign report` shows it so far.")
        if not connection.scalar(select(analyses.c.number).filter_by(campaign_id=campaign_id, status="queued")):
            _queue_analysis(connection, campaign_id)


def _end(connection: Connection, campaign_id: str, status: str) -> None:
    connection.execute(transition(campaigns, status, id=campaign_id).values(ended_at=time.time()))
    for table in (runs, turns):
        connection.execute(transition(table, "cancelled", campaign_id=campaign_id))
    of_sessions = "expired" if status == "completed" else "cancelled"
    connection.execute(transition(sessions, of_sessions, campaign_id=campaign_id))
    _queue_analysis(connection, campaign_id)


def _queue_analysis(connection: Connection, campaign_id: str) -> None:
    earlier = connection.scalar(select(func.max(analyses.c.number)).filter_by(campaign_id=campaign_id)) or 0
    connection.execute(insert(analyses).values(campaign_id=campaign_id, number=earlier + 1, status="queued"))


def _add_runs(connection: Connection, plan: CampaignPlan, workloads: Mapping[str, Workload]) -> None:
    """Adds a row for every planned run at once, so that no later step can add the same run again."""
    for number, entry in enumerate(plan.plan):
        workload = workloads[entry.workload]
        shared = {
            "campaign_id": plan.id,
            "entry": number,
            "workload": workload.id,
            "version": version_of(workload),
            "capabilities": [entry.capability] if entry.capability else list(dict.fromkeys(workload.categories)),
            "status": "pending",
        }
        occurrences = range(entry.occurrences(plan.window))
        connection.execute(
            insert(runs), [{**shared, "occurrence": n, "planned": entry.time_of(n)} for n in occurrences]
        )
