"""Exploration sessions and their turns."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, Integer, String, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "campaign_sessions",
        Column("campaign_id", String(120), primary_key=True),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("status", String(16), nullable=False),
        Column("manual", Boolean, nullable=False),
        Column("persona", String(120), nullable=False),
        Column("goal", String(120), nullable=False),
        Column("variation", Text),
        Column("scope_id", String(255)),
        Column("opened_at", Double, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("experience", JSON),
        Column("review", JSON),
        if_not_exists=True,
        mysql_charset="utf8mb4",
    )
    op.create_table(
        "campaign_turns",
        Column("campaign_id", String(120), primary_key=True),
        Column("session", Integer, primary_key=True, autoincrement=False),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("status", String(16), nullable=False),
        Column("owner", String(32)),
        Column("message", Text, nullable=False),
        Column("reply", Text),
        Column("error", Text),
        if_not_exists=True,
        mysql_charset="utf8mb4",
    )
