"""One turn of an exploration session: a new agent session, through the ordinary collector, in the session's Scope."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select, update

from harness.campaign.creation import turn_workload
from harness.campaign.scheduling.deployment import Deployment
from harness.campaign.store.claims import claim, key_of
from harness.campaign.store.database import Store, StoredRow, retry
from harness.campaign.store.lifecycle import lock
from harness.campaign.store.states import transition, unfinished
from harness.campaign.store.tables import INTERRUPTED, MAX_TURN_CHARACTERS, sessions, turns
from harness.errors import describe
from harness.execution.request import RunRequest


def next_turns(store: Store, campaign_id: str) -> Sequence[StoredRow]:
    """The turn that each session waits for, unless an earlier one is still under way."""
    unsettled = select(turns).filter_by(campaign_id=campaign_id).where(turns.c.status.in_(unfinished(turns)))
    earliest = {turn.session: turn for turn in store.rows(unsettled.order_by(turns.c.number.desc()))}
    return [turn for turn in earliest.values() if turn.status == "pending"]


def run_turn(store: Store, owner: str, deployment: Deployment, turn: StoredRow) -> str | None:
    """Claims and plays a turn. Returns a line for the log, or None if the turn was not this scheduler's."""
    key = key_of(turns, turn)
    session = {"campaign_id": turn.campaign_id, "number": turn.session}
    scope_id, reply, error = None, None, INTERRUPTED
    try:
        if retry(lambda: claim(store, turns, key, owner)):
            scope_id = retry(lambda: store.rows(select(sessions).filter_by(**session)))[0].scope_id
            scope_id, reply, error = _converse(deployment, turn, scope_id)
    except Exception as failure:
        error = INTERRUPTED if deployment.closed else describe(failure)
    redacted = deployment.conditions.redactor.json({"reply": reply, "error": error or None})
    values: dict[str, Any] = {name: text and text[:MAX_TURN_CHARACTERS] for name, text in redacted.items()}
    status = "failed" if error else "completed"

    def finish() -> bool:
        with store.transaction() as connection:
            lock(connection, turn.campaign_id)
            held = transition(turns, status, **key, owner=owner)
            if (is_ours := bool(connection.execute(held.values(**values)).rowcount)) and scope_id:
                connection.execute(update(sessions).filter_by(**session).values(scope_id=scope_id))
            return is_ours

    return f"{status:<10} {turn.campaign_id} session {turn.session}, turn {turn.number}" if retry(finish) else None


def _converse(deployment: Deployment, turn: StoredRow, scope_id: str | None) -> tuple[str | None, str | None, str]:
    from harness.evidence.store import store_job, store_replay

    folder = deployment.campaign.folder() / f"sessions/{turn.session}/turn-{turn.number}"
    workload = turn_workload(f"exploration-{turn.session}", turn.message)
    request = RunRequest(workload, deployment.setup.database, scope_id=scope_id, shares_server=True)
    with deployment.executor().collect(request) as collected:
        if deployment.closed:
            return scope_id, None, INTERRUPTED
        replay, redactor = collected.replay, collected.redactor
        if collected.job:
            store_job(folder, collected.job)
        store_replay(folder, replay, {}, {}, redactor)
    reply = redactor.text(replay.steps[0].output) if replay.steps else None
    return replay.scope_id, reply, redactor.text(" ".join(replay.errors))
