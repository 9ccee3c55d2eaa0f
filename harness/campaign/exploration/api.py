"""The patrol API. It only reads and writes the store: a scheduler carries out the turns that it queues."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import FastAPI, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field

from harness.campaign.creation import adopt
from harness.campaign.exploration import sessions as exploration
from harness.campaign.exploration.patrol import briefing, patrolled
from harness.campaign.exploration.sessions import Opening, Refusal, Speech
from harness.campaign.store.campaign import NotFound, read_campaign
from harness.campaign.store.database import Store
from harness.campaign.store.records import ExploredSession, SessionTurn, UserAccount, read_sessions
from harness.campaign.store.states import unfinished
from harness.campaign.store.tables import turns
from harness.catalog.fields import Strict
from harness.config import Config
from harness.errors import HarnessError, InputError
from harness.evidence.redaction import Redactor

MAX_BODY_BYTES = 1024 * 1024
_GUARDRAILS = ("sessions", "turns", "interval", "derived_seeds")
_CAMPAIGN = "/v1/campaigns/{name}"
_SESSION = _CAMPAIGN + "/sessions/{number}"

Number = Annotated[int, Path(ge=1, lt=2**31)]


class WrittenPlan(Strict):
    plan: list[dict[str, Any]] = Field(min_length=1)


def patrol_api(store: Store, token: str, config: Config, redactor: Redactor) -> FastAPI:
    api = FastAPI(title="Campaign patrol", version="1", docs_url=None, redoc_url=None)  # those pages load from a CDN
    _guard(api, token, redactor)

    @api.get("/v1/patrol")
    def patrol() -> dict[str, Any]:
        return {"campaigns": [briefing(store, campaign) for campaign in patrolled(store)]}

    @api.get(_CAMPAIGN)
    def inspect_campaign(name: str, after: Annotated[int | None, Query(ge=0, lt=2**31)] = None) -> dict[str, Any]:
        return briefing(store, read_campaign(store, name), after)

    @api.put(_CAMPAIGN + "/plan")
    def write_plan(name: str, written: WrittenPlan) -> dict[str, Any]:
        campaign = read_campaign(store, name)
        if campaign.status != "planning" or not adopt(store, campaign, written.plan, config, redactor):
            raise Refusal("plan", "A plan is written once, before the campaign starts.")
        return inspect_campaign(name)

    @api.post(_CAMPAIGN + "/sessions", status_code=201)
    def open_session(name: str, opening: Opening) -> ExploredSession:
        number = exploration.open_session(store, read_campaign(store, name), redactor.model(opening), manual=False)
        return read_session(name, number)

    @api.get(_SESSION)
    def read_session(name: str, number: Number) -> ExploredSession:
        for session in read_sessions(store, read_campaign(store, name), [number]):
            return session
        raise NotFound(f"The campaign '{name}' has no session {number}.")

    @api.post(_SESSION + "/turns")
    async def take_turn(
        name: str, number: Number, speech: Speech, response: Response, wait: Annotated[float, Query(ge=0, le=900)] = 120
    ) -> SessionTurn:
        """Answers 202 if there is no reply after `wait` seconds. The turn stays queued, so do not send it again."""
        campaign = await asyncio.to_thread(read_campaign, store, name)
        place = await asyncio.to_thread(exploration.add_turn, store, campaign, number, redactor.model(speech))
        deadline = time.monotonic() + wait
        while True:
            turn = (await asyncio.to_thread(read_sessions, store, campaign, [number]))[0].turns[place - 1]
            if turn.status not in unfinished(turns) or time.monotonic() >= deadline:
                response.status_code = 202 if turn.status in unfinished(turns) else 200
                return turn
            await asyncio.sleep(0.2)

    @api.post(_SESSION + "/close")
    def close_session(name: str, number: Number, experience: UserAccount) -> ExploredSession:
        exploration.close_session(store, read_campaign(store, name), number, redactor.model(experience))
        return read_session(name, number)

    return api


def _guard(api: FastAPI, token: str, redactor: Redactor) -> None:
    def failure(status: int, message: str) -> JSONResponse:
        return JSONResponse({"error": {"message": redactor.text(message).encode(errors="replace").decode()}}, status)

    @api.middleware("http")
    async def admit(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if not secrets.compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()):
            return failure(401, "Send the patrol token as `Authorization: Bearer TOKEN`.")
        if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return failure(413, f"A body needs a Content-Length of at most {MAX_BODY_BYTES} bytes.")
        return await proceed(request)

    @api.exception_handler(Refusal)
    def refused(_: Request, refusal: Refusal) -> Response:
        headers = {"Retry-After": str(refusal.wait)} if refusal.wait else {}
        return JSONResponse({"error": refusal.details()}, 429 if refusal.limit in _GUARDRAILS else 409, headers)

    @api.exception_handler(HarnessError)
    def failed(_: Request, error: HarnessError) -> Response:
        return failure(
            404 if isinstance(error, NotFound) else 422 if isinstance(error, InputError) else 503, str(error)
        )

    @api.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:20])
        return failure(422, " ".join(problems))
