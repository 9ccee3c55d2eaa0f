"""Campaigns, their runs, the schedulers and the analysis jobs.

OceanBase commits each statement by itself, so every one must be safe to repeat after a kill.
"""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, Integer, String, Text, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "campaigns",
        Column("id", String(120), primary_key=True),
        Column("status", String(16), nullable=False),
        Column("revision", Integer, nullable=False),
        Column("plan", JSON, nullable=False),
        Column("setup", JSON, nullable=False),
        Column("server", Text),
        Column("started_at", Double),
        Column("ended_at", Double),
        if_not_exists=True,
        mysql_charset="utf8mb4",
    )
    op.create_table(
        "campaign_runs",
        Column("campaign_id", String(120), primary_key=True),
        Column("entry", Integer, primary_key=True, autoincrement=False),
        Column("occurrence", Integer, primary_key=True, autoincrement=False),
        Column("workload", String(120), nullable=False),
        Column("version", String(20), nullable=False),
        Column("capabilities", JSON, nullable=False),
        Column("planned", Double, nullable=False),
        Column("status", String(16), nullable=False),
        Column("owner", String(32)),
        Column("on_cluster", Boolean),
        Column("started_at", Double),
        Column("finished_at", Double),
        Column("revision", Integer),
        Column("verdict", String(16)),
        Column("headline", Text),
        Column("measures", JSON),
        UniqueConstraint("status", "campaign_id", "planned", "entry", "occurrence", name="campaign_runs_by_status"),
        if_not_exists=True,
        mysql_charset="utf8mb4",
    )
    op.create_table(
        "campaign_schedulers",
        Column("id", String(32), primary_key=True),
        Column("beats", Integer, nullable=False),
        if_not_exists=True,
        mysql_charset="utf8mb4",
    )
    op.create_table(
        "campaign_analyses",
        Column("campaign_id", String(120), primary_key=True),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("status", String(16), nullable=False),
        Column("owner", String(32)),
        Column("findings", JSON),
        Column("error", Text),
        if_not_exists=True,
        mysql_charset="utf8mb4",
    )
