"""A campaign as the store holds it, and the clock of its window."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel
from sqlalchemy import select

from harness.campaign.plan import CampaignPlan
from harness.campaign.store.database import Store, StoredRow
from harness.campaign.store.tables import campaigns
from harness.config import SandboxChoice
from harness.errors import InputError, suggest
from harness.graph.targets import CAMPAIGNS


class NotFound(InputError):
    pass


class Setup(BaseModel, frozen=True):
    """The options of `campaign create`, which hold for every scheduler that serves the campaign."""

    manifest: Path
    output: Path
    data: Path
    """Where a private server keeps its database."""
    database: str
    powercontext: str | None
    scripted_agent: bool
    sandbox: SandboxChoice
    stock: bool = False
    task_env: tuple[str, ...] = ()
    """Names only. Each scheduler reads the values from its own environment."""


@dataclass(frozen=True)
class Campaign:
    id: str
    status: str
    revision: int
    plan: CampaignPlan
    setup: Setup
    server: str | None
    started_at: float | None
    ended_at: float | None

    @classmethod
    def of(cls, row: StoredRow) -> Self:
        plan, setup = CampaignPlan.model_validate(row.plan), Setup.model_validate(row.setup)
        return cls(row.id, row.status, row.revision, plan, setup, row.server, row.started_at, row.ended_at)

    def elapsed(self, now: float) -> float:
        """Seconds of the window that have passed at `now` on the wall clock."""
        assert self.started_at is not None
        return (now - self.started_at) * self.plan.time_scale

    def wall_time(self, elapsed: float) -> float:
        assert self.started_at is not None
        return self.started_at + elapsed / self.plan.time_scale

    def delay(self, run: StoredRow) -> float | None:
        """Wall-clock seconds by which a run started late, when that is more than a scheduler's ordinary lag."""
        delay = run.started_at - self.wall_time(run.planned) if run.started_at else 0
        return round(delay, 1) if delay > max(2, 60 / self.plan.time_scale) else None

    def folder(self, output: Path | None = None) -> Path:
        return campaign_folder(output or self.setup.output, self.id)


def campaign_folder(output: Path, campaign_id: str) -> Path:
    return output / CAMPAIGNS / campaign_id


def run_folder(run: StoredRow) -> str:
    """The output folder of one run, from its campaign's folder."""
    return f"runs/{run.entry}-{run.occurrence}"


def read_campaign(store: Store, campaign_id: str) -> Campaign:
    for row in store.rows(select(campaigns).where(campaigns.c.id == campaign_id)):
        if row.id == campaign_id:  # OceanBase ignores letter case
            return Campaign.of(row)
    known = [row.id for row in store.rows(select(campaigns.c.id))]
    raise NotFound(f"The store has no campaign '{campaign_id}'. {suggest(campaign_id, known) if known else ''}".strip())


def timestamp(moment: float | None) -> str | None:
    return None if moment is None else f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"
