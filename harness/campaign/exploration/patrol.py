"""What a patrolling agent needs to know of a campaign, to decide what to do next."""

import time
from typing import Any

from sqlalchemy import func, select

from harness.campaign.exploration.sessions import refusal_to_open, session_rows
from harness.campaign.plan import written_duration
from harness.campaign.store.campaign import Campaign
from harness.campaign.store.database import Store
from harness.campaign.store.records import all_runs, read_runs, read_sessions, tally_runs
from harness.campaign.store.tables import ENDED, campaigns, runs
from harness.catalog.loading import load_catalog
from harness.errors import InputError
from harness.hosts.dialects import DIALECTS

_RESULTS_SHOWN = 20


def patrolled(store: Store) -> list[Campaign]:
    live = map(Campaign.of, store.rows(select(campaigns).where(campaigns.c.status.not_in(ENDED)).order_by("id")))
    return [campaign for campaign in live if campaign.plan.seeds or campaign.status == "planning"]


def briefing(store: Store, campaign: Campaign, after: int | None = None) -> dict[str, Any]:
    """The campaign's budget, sessions and new results: those since the cursor `after`, or since the last session."""
    plan, limits = campaign.plan, campaign.plan.guardrails
    with store.transaction() as connection:
        earlier = session_rows(connection, campaign)
    if after is None:
        after = earlier[-1].revision if earlier else 0
    is_new = (runs.c.revision > after) & (runs.c.revision <= campaign.revision)
    outcome = func.coalesce(runs.c.verdict, runs.c.status)
    telling = all_runs(campaign).where(is_new).order_by(outcome == "accepted", runs.c.revision.desc())
    refusal = refusal_to_open(campaign, earlier, manual=False, derived=False)
    explored = read_sessions(store, campaign)
    elapsed = min(campaign.elapsed(time.time()), plan.window) if campaign.started_at else 0
    return {
        "id": campaign.id,
        "status": campaign.status,
        "window": written_duration(plan.window),
        "elapsed": written_duration(round(elapsed)),
        "time_scale": plan.time_scale,
        "seeds": plan.seeds,
        "budget": {
            "sessions_left": limits.sessions - len(earlier),
            "derived_seeds_left": limits.derived_seeds - sum(row.variation is not None for row in earlier),
            "turns_per_session": limits.turns,
            "may_open": refusal is None,
            "refusal": refusal and refusal.details(),
        },
        "new_results": {
            "cursor": campaign.revision,
            "counts": tally_runs(store, campaign, is_new),
            "runs": read_runs(store, campaign, telling.limit(_RESULTS_SHOWN)),
        },
        "sessions": [
            each.model_dump(include={"number", "status", "persona", "goal", "variation", "experience"})
            | {"turns_left": limits.turns - len(each.turns)}
            for each in explored
        ],
        **(_catalog(campaign) if campaign.status == "planning" else {}),
    }


def _catalog(campaign: Campaign) -> dict[str, Any]:
    try:
        specs = [each for each in load_catalog(campaign.setup.manifest, DIALECTS) if not each.is_paired]
    except InputError as error:  # one campaign's broken catalog must not end the patrol of the others
        return {"workloads": [], "catalog_error": str(error)}
    return {"workloads": [{"id": s.id, "categories": s.categories, "needs_model": s.needs_model} for s in specs]}
