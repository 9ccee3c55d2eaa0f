"""What `campaign run --until-done` exits with: how the campaigns that it saw to their end went."""

from collections.abc import Collection

from sqlalchemy import func, select

from harness.campaign.store.campaign import Campaign, read_campaign
from harness.campaign.store.database import Store
from harness.campaign.store.records import latest_analysis
from harness.campaign.store.tables import ENDED, campaigns, runs, turns


def ended_campaigns(store: Store, served: Collection[str]) -> list[Campaign]:
    """Those of `served` that ended. With none served, the last to end, so that a second try hides no failure."""
    ended = select(campaigns.c.id).where(campaigns.c.status.in_(ENDED)).order_by(campaigns.c.ended_at.desc())
    chosen = ended.where(campaigns.c.id.in_(served)) if served else ended.limit(1)
    return [read_campaign(store, row.id) for row in store.rows(chosen)]


def judge_campaign(store: Store, campaign: Campaign) -> tuple[int, str]:
    """Returns its exit code, and a line that says why."""
    outcome = func.coalesce(runs.c.verdict, runs.c.status)
    of_runs = select(outcome, func.count()).where(runs.c.campaign_id == campaign.id).group_by(outcome).order_by(outcome)
    counts = {row[0]: row[1] for row in store.rows(of_runs)}
    has_broken = "error" in counts or ("missed" in counts and not counts.keys() & {"accepted", "rejected"})
    parts = [f"{count} {name}" for name, count in counts.items()] or ["no planned runs"]
    if failed_turns := store.rows(select(turns.c.number).filter_by(campaign_id=campaign.id, status="failed")):
        has_broken = True
        parts.append(f"failed turns: {len(failed_turns)}")
    if (analysis := latest_analysis(store, campaign)) and analysis["status"] == "failed":
        has_broken = True
        parts.append("its analysis failed")
    return 3 if has_broken else int("rejected" in counts), f"{campaign.id}: {', '.join(parts)}."
