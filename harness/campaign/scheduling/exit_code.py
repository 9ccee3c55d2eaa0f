"""What `campaign run --until-done` exits with: how the campaigns that it saw to their end went."""

from collections.abc import Collection

from sqlalchemy import select

from harness.campaign.store.campaign import Campaign, read_campaign
from harness.campaign.store.database import Store
from harness.campaign.store.records import latest_analysis, tally_runs
from harness.campaign.store.tables import ENDED, campaigns, turns


def ended_campaigns(store: Store, served: Collection[str]) -> list[Campaign]:
    """The served campaigns that ended. If none was served, the last to end, so that running again hides no failure."""
    ended = select(campaigns.c.id).where(campaigns.c.status.in_(ENDED)).order_by(campaigns.c.ended_at.desc())
    chosen = ended.where(campaigns.c.id.in_(served)) if served else ended.limit(1)
    return [read_campaign(store, row.id) for row in store.rows(chosen)]


def judge_campaign(store: Store, campaign: Campaign) -> tuple[int, str]:
    """Returns its exit code, and a line that says why."""
    tally = tally_runs(store, campaign)
    has_broken = bool(tally["missed"]) and not tally.rate.total
    parts = [str(tally) or "no planned runs"]
    if failed_turns := store.rows(select(turns.c.number).filter_by(campaign_id=campaign.id, status="failed")):
        has_broken = True
        parts.append(f"failed turns: {len(failed_turns)}")
    if (analysis := latest_analysis(store, campaign)) and analysis["status"] == "failed":
        has_broken = True
        parts.append("its analysis failed")
    return 3 if has_broken else tally.exit_code, f"{campaign.id}: {', '.join(parts)}."
