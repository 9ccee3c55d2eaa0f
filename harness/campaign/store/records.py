"""Runs and sessions read back from the store, as `status`, the patrol API and the reports show them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, func, select

from harness.analysis.tally import Tally
from harness.campaign.store.campaign import Campaign, run_folder, timestamp
from harness.campaign.store.database import Store
from harness.campaign.store.tables import INTERRUPTED, analyses, runs, sessions, turns
from harness.catalog.fields import Strict

Remark = Annotated[str, Field(max_length=2000, pattern=r"\S")]


@dataclass(frozen=True)
class CampaignRun:
    entry: int
    occurrence: int
    status: str
    workload: str
    version: str
    capabilities: list[str]
    planned: float
    """Seconds into the window."""
    started_at: str | None
    late_seconds: float | None
    on_cluster: bool
    verdict: str | None
    interrupted: bool
    headline: str | None
    measures: dict[str, Any] | None
    folder: str | None
    """Its artifacts, from the campaign's folder."""


class UserAccount(Strict):
    """The virtual user's own account of a session."""

    intent: Remark
    outcome: Literal["achieved", "partly_achieved", "not_achieved"]
    problems: tuple[Remark, ...] = Field(default=(), max_length=20)
    suggestions: tuple[Remark, ...] = Field(default=(), max_length=20)


class JudgeReview(BaseModel):
    model: str
    passed: bool
    reason: str


class SessionTurn(BaseModel):
    number: int
    status: str
    message: str
    reply: str | None
    error: str | None


class ExploredSession(BaseModel):
    number: int
    status: str
    manual: bool
    persona: str
    goal: str
    derived: bool
    variation: str | None
    scope_id: str | None
    at: float
    """Seconds into the window."""
    turns: list[SessionTurn]
    experience: UserAccount | None
    review: JudgeReview | None


def all_runs(campaign: Campaign) -> Select[*tuple[Any, ...]]:
    return select(runs).filter_by(campaign_id=campaign.id)


def tally_runs(store: Store, campaign: Campaign, *conditions: ColumnElement[bool]) -> Tally:
    """Counts in the database, as a campaign can have 100,000 runs."""
    ending = func.coalesce(runs.c.verdict, runs.c.status)
    counts = select(ending, func.count()).where(runs.c.campaign_id == campaign.id, *conditions).group_by(ending)
    return Tally({row[0]: row[1] for row in store.rows(counts)})


def read_runs(store: Store, campaign: Campaign, query: Select[*tuple[Any, ...]] | None = None) -> list[CampaignRun]:
    in_order = all_runs(campaign).order_by(runs.c.planned, runs.c.entry, runs.c.occurrence)
    return [
        CampaignRun(
            entry=row.entry,
            occurrence=row.occurrence,
            status=row.status,
            workload=row.workload,
            version=row.version,
            capabilities=row.capabilities,
            planned=row.planned,
            started_at=timestamp(row.started_at),
            late_seconds=campaign.delay(row),
            on_cluster=bool(row.on_cluster),
            verdict=row.verdict,
            interrupted=row.headline == INTERRUPTED,
            headline=row.headline,
            measures=row.measures,
            folder=f"{run_folder(row)}/{campaign.setup.database}/{row.workload}" if row.measures else None,
        )
        for row in store.rows(in_order if query is None else query)
    ]


def read_sessions(store: Store, campaign: Campaign, numbers: Sequence[int] | None = None) -> list[ExploredSession]:
    headers = select(sessions).filter_by(campaign_id=campaign.id).order_by(sessions.c.number)
    said = select(turns).filter_by(campaign_id=campaign.id).order_by(turns.c.number)
    if numbers is not None:
        headers, said = headers.where(sessions.c.number.in_(numbers)), said.where(turns.c.session.in_(numbers))
    rows, turns_of = store.rows(headers), defaultdict(list)
    for turn in store.rows(said):
        turns_of[turn.session].append(turn._asdict())
    return [
        ExploredSession(
            **row._asdict(),
            derived=row.variation is not None,
            at=round(campaign.elapsed(row.opened_at)),
            turns=turns_of[row.number],  # type: ignore[arg-type]
        )
        for row in rows
    ]


def latest_analysis(store: Store, campaign: Campaign) -> dict[str, Any] | None:
    job = select(analyses.c.status, analyses.c.error, analyses.c.findings).filter_by(campaign_id=campaign.id)
    return next((row._asdict() for row in store.rows(job.order_by(analyses.c.number.desc()).limit(1))), None)


def status_of(store: Store, campaign: Campaign) -> dict[str, Any]:
    every_run = read_runs(store, campaign)
    return {
        "id": campaign.id,
        "status": campaign.status,
        "server": campaign.server,
        "window": campaign.plan.window,
        "time_scale": campaign.plan.time_scale,
        "started_at": timestamp(campaign.started_at),
        "ended_at": timestamp(campaign.ended_at),
        "counts": Tally(run.verdict or run.status for run in every_run),
        "analysis": latest_analysis(store, campaign),
        "runs": [vars(run) for run in every_run],
        "sessions": [session.model_dump(mode="json") for session in read_sessions(store, campaign)],
    }
