"""Opening, continuing and closing sessions. Each guardrail is checked while the campaign is locked in the store, so
it holds for any number of requests and API servers at once.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import AfterValidator, Field
from sqlalchemy import Connection, insert, select

from harness.campaign.plan import written_duration
from harness.campaign.store.campaign import Campaign, NotFound, timestamp
from harness.campaign.store.database import Store, StoredRow
from harness.campaign.store.lifecycle import lock
from harness.campaign.store.records import Remark, UserAccount
from harness.campaign.store.states import transition, unfinished
from harness.campaign.store.tables import MAX_TURN_CHARACTERS, sessions, turns
from harness.catalog.fields import Execution, Name, Strict
from harness.errors import InputError, suggest
from harness.hosts.dialects import DIALECTS


class Refusal(InputError):
    """A limit was reached. `wait` is how many seconds it lasts, or None if waiting does not help."""

    def __init__(self, limit: str, problem: str, wait: float | None = None) -> None:
        self.limit = limit
        self.wait = None if wait is None else math.ceil(wait)
        self.retry_at = None if self.wait is None else timestamp(math.ceil(time.time()) + self.wait)
        super().__init__(f"{problem} {f'Retry in {self.wait} s.' if self.wait else 'Do not retry.'}")

    def details(self) -> dict[str, Any]:
        return {"limit": self.limit, "message": str(self), "retry_after": self.wait, "retry_at": self.retry_at}


def _is_speech(text: str) -> str:
    if not DIALECTS[Execution().type].read(text).needs_model or "\0" in text:
        raise ValueError("must be plain speech, with no NUL and no leading comma, which would start a command")
    return text


class Opening(Strict):
    persona: Name
    goal: Name
    variation: Remark | None = None
    """How the user departs from that persona and goal. It makes the seed a derived one."""


class Speech(Strict):
    message: Annotated[str, Field(max_length=MAX_TURN_CHARACTERS, pattern=r"\S"), AfterValidator(_is_speech)]


def session_rows(connection: Connection, campaign: Campaign) -> Sequence[StoredRow]:
    brief = select(*(sessions.c[name] for name in ("number", "status", "opened_at", "variation", "revision")))
    return connection.execute(brief.filter_by(campaign_id=campaign.id).order_by(sessions.c.number)).all()


def refusal_to_open(campaign: Campaign, earlier: Sequence[StoredRow], *, manual: bool, derived: bool) -> Refusal | None:
    """Why no session may open now, if so. Permanent limits come first, so that nobody is told to wait in vain."""
    plan, limits = campaign.plan, campaign.plan.guardrails
    if not plan.seeds:
        return Refusal("seeds", "This campaign has no seeds to explore.")
    if plan.time_scale != 1 and not manual:
        return Refusal("time_scale", "In an accelerated campaign only `campaign explore` opens sessions.")
    if closed := _outside_window(campaign):
        return closed
    if len(earlier) >= limits.sessions:
        return Refusal("sessions", f"All {limits.sessions} sessions of this window are used.")
    if derived and sum(row.variation is not None for row in earlier) >= limits.derived_seeds:
        return Refusal("derived_seeds", f"The window allows {limits.derived_seeds} derived seeds. Drop `variation`.")
    allowed_at = earlier[-1].opened_at + limits.interval / plan.time_scale if earlier else 0
    if (wait := allowed_at - time.time()) > 0:
        problem = f"Sessions open at least {written_duration(limits.interval)} apart."
        if campaign.elapsed(allowed_at) >= plan.window:
            return Refusal("interval", f"{problem} The window ends before that.")
        return Refusal("interval", problem, wait)
    return None


def open_session(store: Store, campaign: Campaign, opening: Opening, *, manual: bool) -> int:
    for kind, seeds in campaign.plan.seeds or ():
        if (name := getattr(opening, kind.removesuffix("s"))) not in (known := [seed.id for seed in seeds]):
            raise InputError(f"'{name}' is not among the campaign's {kind}. {suggest(name, known)}")
    with _locked(store, campaign) as (connection, revision):
        earlier = session_rows(connection, campaign)
        if refusal := refusal_to_open(campaign, earlier, manual=manual, derived=opening.variation is not None):
            raise refusal
        row = {"campaign_id": campaign.id, "number": len(earlier) + 1, "manual": manual, **opening.model_dump()}
        connection.execute(insert(sessions).values(**row, status="running", opened_at=time.time(), revision=revision))
        return len(earlier) + 1


def add_turn(store: Store, campaign: Campaign, session: int, speech: Speech) -> int:
    """Queues the turn for a scheduler. A turn that fails still counts, as it may have cost money."""
    with _locked(store, campaign) as (connection, _):
        earlier = _turns_of_open_session(connection, campaign, session)
        if closed := _outside_window(campaign):
            raise closed
        if len(earlier) >= (limit := campaign.plan.guardrails.turns):
            raise Refusal("turns", f"All {limit} turns of this session are used. Close it.")
        row = {"campaign_id": campaign.id, "session": session, "number": len(earlier) + 1}
        connection.execute(insert(turns).values(**row, status="pending", message=speech.message))
        return len(earlier) + 1


def close_session(store: Store, campaign: Campaign, session: int, experience: UserAccount) -> None:
    with _locked(store, campaign) as (connection, _):
        if any(status in unfinished(turns) for status in _turns_of_open_session(connection, campaign, session)):
            raise Refusal("turn_under_way", "A turn of this session has no reply yet.", 5)
        this = transition(sessions, "closed", campaign_id=campaign.id, number=session)
        connection.execute(this.values(experience=experience.model_dump(mode="json")))


@contextmanager
def _locked(store: Store, campaign: Campaign) -> Iterator[tuple[Connection, int]]:
    if campaign.status in ("planning", "pending"):
        raise _not_started()
    with store.transaction() as connection:
        if not (revision := lock(connection, campaign.id, "running")):
            raise Refusal("window", "The campaign has ended.")
        yield connection, revision


def _turns_of_open_session(connection: Connection, campaign: Campaign, number: int) -> Sequence[str]:
    status = connection.scalar(select(sessions.c.status).filter_by(campaign_id=campaign.id, number=number))
    if status is None:
        raise NotFound(f"The campaign '{campaign.id}' has no session {number}.")
    if status != "running":
        raise Refusal("session_closed", f"Session {number} is {status}.")
    return connection.scalars(select(turns.c.status).filter_by(campaign_id=campaign.id, session=number)).all()


def _outside_window(campaign: Campaign) -> Refusal | None:
    if campaign.status in ("planning", "pending"):
        return _not_started()
    if campaign.status != "running" or campaign.elapsed(time.time()) >= campaign.plan.window:
        return Refusal("window", "The campaign's window has ended.")
    return None


def _not_started() -> Refusal:
    return Refusal("window", "No scheduler has started the campaign yet.", 60)
