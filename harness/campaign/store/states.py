"""The states of a campaign and of its runs, turns, sessions and analysis jobs, and the changes that are allowed.

Every change of state is made with `transition`. The database checks the old state as it writes the new one, so when
several schedulers race for one change, only one of them makes it.
"""

from sqlalchemy import Table, Update, update

from harness.campaign.store.tables import analyses, campaigns, runs, sessions, turns

# Each state, with those that may follow it. A state with no line of its own is final.
NEXT_STATES: dict[Table, dict[str, tuple[str, ...]]] = {
    campaigns: {
        "planning": ("pending", "cancelled"),
        "pending": ("running", "cancelled"),
        "running": ("completed", "cancelled"),
    },
    runs: {
        "pending": ("running", "missed", "cancelled"),
        "running": ("completed", "failed"),
    },
    turns: {
        "pending": ("running", "cancelled"),
        "running": ("completed", "failed"),
    },
    sessions: {
        "running": ("closed", "expired", "cancelled"),
    },
    analyses: {
        "queued": ("generating",),
        "generating": ("completed", "failed"),
    },
}


def transition(table: Table, to: str, **columns: object) -> Update:
    """An update that moves rows to the state `to`: those that match `columns`, and whose state allows it."""
    if not (allowed := [state for state, following in NEXT_STATES[table].items() if to in following]):
        raise ValueError(f"No state of {table.name} leads to '{to}'.")
    return update(table).filter_by(**columns).where(table.c.status.in_(allowed)).values(status=to)


def unfinished(table: Table) -> tuple[str, ...]:
    """The states that a row can still leave."""
    return tuple(NEXT_STATES[table])
