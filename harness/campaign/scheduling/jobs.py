"""Analysis jobs. One is queued in the transaction that ends its campaign, and its fate never changes that ending."""

from typing import Any

from sqlalchemy import select

from harness.campaign.results.reporting import analyse, write_report
from harness.campaign.results.review import review_sample
from harness.campaign.store.campaign import Campaign
from harness.campaign.store.claims import key_of
from harness.campaign.store.database import Store, StoredRow, retry
from harness.campaign.store.lifecycle import is_busy
from harness.campaign.store.states import transition, unfinished
from harness.campaign.store.tables import analyses
from harness.config import Config
from harness.errors import describe
from harness.evidence.redaction import Redactor

_FINDINGS_KEPT = 200


def has_open_analyses(store: Store) -> bool:
    return bool(store.rows(select(analyses.c.number).where(analyses.c.status.in_(unfinished(analyses))).limit(1)))


def ready_analyses(store: Store) -> list[StoredRow]:
    """The queued jobs whose campaigns have no run or turn under way, as a cancelled campaign may."""
    with store.transaction() as connection:
        queued = connection.execute(select(analyses).filter_by(status="queued")).all()
        return [job for job in queued if not is_busy(connection, job.campaign_id)]


def run_analysis(
    store: Store, owner: str, campaign: Campaign, job: StoredRow, config: Config, redactor: Redactor
) -> str | None:
    """Writes the closing report. Returns a line for the log, or None if the job was not this scheduler's."""
    key = key_of(analyses, job)
    retry(lambda: store.change(transition(analyses, "generating", **key).values(owner=owner)))
    if not retry(lambda: store.rows(select(analyses.c.number).filter_by(**key, status="generating", owner=owner))):
        return None
    result: dict[str, Any] = {}
    try:
        try:
            review_sample(store, campaign, config, redactor)
        finally:  # the report is worth having without the judge
            analysis = analyse(store, campaign)
            report = write_report(analysis, campaign.folder())
            result["findings"] = [text for text, _ in analysis.findings()[:_FINDINGS_KEPT]]
        status, line = "completed", f"{campaign.id}: report in {report}"
    except Exception as error:
        status, result["error"] = "failed", redactor.text(describe(error))[:2000]
        line = f"{campaign.id}: the analysis failed: {result['error']} `campaign analyse` queues it again."
    retry(lambda: store.change(transition(analyses, status, **key, owner=owner).values(**result)))
    return line
