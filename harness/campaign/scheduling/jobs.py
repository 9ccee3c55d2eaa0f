"""Analysis jobs. One is queued in the transaction that ends its campaign, and its fate never changes that ending."""

from typing import Any

from sqlalchemy import select, update

from harness.campaign.results.reporting import analyse, write_report
from harness.campaign.results.review import review_sample
from harness.campaign.store.campaign import Campaign
from harness.campaign.store.claims import key_of
from harness.campaign.store.database import Record, Store, retry
from harness.campaign.store.lifecycle import is_busy
from harness.campaign.store.tables import analyses
from harness.config import Config
from harness.errors import describe
from harness.evidence.redaction import Redactor

_FINDINGS_KEPT = 200


def has_open_analyses(store: Store) -> bool:
    return bool(store.rows(select(analyses.c.number).where(analyses.c.status.in_(("queued", "generating"))).limit(1)))


def ready_analyses(store: Store) -> list[Record]:
    """A cancelled campaign's waits for the runs that were under way."""
    with store.transaction() as connection:
        queued = connection.execute(select(analyses).filter_by(status="queued")).all()
        return [job for job in queued if not is_busy(connection, job.campaign_id)]


def run_analysis(
    store: Store, owner: str, campaign: Campaign, job: Record, config: Config, redactor: Redactor
) -> str | None:
    """Returns a line for the log, or None if the job was not this scheduler's."""
    this = update(analyses).filter_by(**key_of(analyses, job))
    retry(lambda: store.change(this.filter_by(status="queued").values(status="generating", owner=owner)))
    held = {"status": "generating", "owner": owner}
    if not retry(lambda: store.rows(select(analyses.c.number).filter_by(**key_of(analyses, job), **held))):
        return None
    result: dict[str, Any] = {}
    try:
        try:
            review_sample(store, campaign, config, redactor)
        finally:  # the report is worth having without the judge
            analysis = analyse(store, campaign)
            report = write_report(analysis, campaign.folder())
            result["findings"] = [text for text, _ in analysis.findings()[:_FINDINGS_KEPT]]
        result["status"], line = "completed", f"{campaign.id}: report in {report}"
    except Exception as error:
        result |= {"status": "failed", "error": redactor.text(describe(error))[:2000]}
        line = f"{campaign.id}: the analysis failed: {result['error']} `campaign analyse` queues it again."
    retry(lambda: store.change(this.filter_by(**held).values(**result)))
    return line
