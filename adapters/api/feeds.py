"""The feeds: of events, and of changes to standings. Both can wait for more."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Query, Request, Response
from pydantic import create_model
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from rating_ledger.adapters.ledger.feed import Changes, Only
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service import deadline
from rating_ledger.adapters.service.answers import answer
from rating_ledger.adapters.service.context import Reader, Service, TheService, allowed
from rating_ledger.adapters.service.limits import MAX_PAGE, MAX_WAIT_SECONDS
from rating_ledger.adapters.store.tokens import Token
from rating_ledger.domain.errors import Conflict
from rating_ledger.domain.events import Event
from rating_ledger.domain.values import LAST_POSITION

router = APIRouter(prefix="/v1", tags=["feeds"])

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Wait = Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait, if there is nothing yet.")]

FeedEvent: Any = None
for _model in get_args(Event):
    _added: dict[str, Any] = {"position": int, "recorded_at": datetime, "actor": str}
    _recorded = create_model(f"Recorded{_model.__name__}", __base__=_model, **_added)
    FeedEvent = _recorded if FeedEvent is None else FeedEvent | _recorded


@dataclass(frozen=True)
class Feed:
    """`next` is the `after` of the following request."""

    events: list[FeedEvent]
    next: int


@router.get("/events", response_model=Feed)
async def feed(
    request: Request,
    service: TheService,
    token: Reader,
    after: Annotated[int, Query(ge=0, le=LAST_POSITION)] = 0,
    limit: Limit = MAX_PAGE,
    wait: Wait = 0,
) -> Response:
    """The events that follow a position, with no gaps."""
    watcher, ledger = service.watcher, service.ledger
    if after > (head := await watcher.shared("head", lambda: ledger.position)):
        raise Conflict(f"after: the log ends at position {head}. Was this ledger restored from an older backup?")
    if wait and after == head:
        await _wait_for_more(request, service, after, wait)
    page = await watcher.shared((after, limit), partial(_feed_page, ledger, after, limit))
    if wait:
        await _check_still_live(service, token)
    return Response(page, media_type="application/json")


@router.get("/changes", response_model=Changes)
async def changes(
    request: Request,
    service: TheService,
    token: Reader,
    after: Annotated[str | None, Query(max_length=4000, description="The `next` of the last answer.")] = None,
    limit: Limit = MAX_PAGE,
    only: Annotated[Only | None, Query(description="Only changes of tier, division, placement or ban.")] = None,
    wait: Wait = 0,
) -> Response:
    """Each standing that has changed since a cursor, as it is now. With no cursor, every standing.

    `changes` is empty only once you have caught up. On 409, clear your copy and start again with no cursor.
    """
    watcher, clock = service.watcher, asyncio.get_running_loop().time
    end = clock() + wait
    while True:
        page = await watcher.shared(
            (after, limit, only), partial(service.ledger.changes, after, limit=limit, only=only)
        )
        if page.changes or clock() >= end or watcher.is_closed:
            break
        await _wait_for_more(request, service, page.position, end - clock())
        after = page.next
    if wait:
        await _check_still_live(service, token)
    return answer(page)


async def _wait_for_more(request: Request, service: Service, position: int, seconds: float) -> None:
    leaving = asyncio.create_task(_departure(request))
    try:
        with deadline.paused():
            await service.watcher.wait(position, seconds, leaving)
        if leaving.done():
            raise HTTPException(499, "The client has gone.")
    finally:
        leaving.cancel()


async def _check_still_live(service: Service, token: Token) -> None:
    if token not in (await service.watcher.shared("tokens", service.ledger.live_tokens)).values():
        allowed(None, "read")


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _feed_page(ledger: Ledger, after: int, limit: int) -> bytes:
    records = ledger.events(after, limit)
    events = [
        {"position": r.position, "recorded_at": r.recorded_at, "actor": r.actor} | r.event.model_dump(exclude_none=True)
        for r in records
    ]
    return to_json(Feed(events, records[-1].position if records else after))
