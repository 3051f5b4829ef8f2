"""The boards, now and in the past, and finding a player on one."""

from itertools import islice
from math import ceil
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from rating_ledger.adapters.api.reads import now_or_replayed
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.context import Service, TheService
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.store.tokens import Token
from rating_ledger.adapters.web.forms import PAGE_SIZE, PageNumber, moment_in
from rating_ledger.adapters.web.rendering import SignedIn, page, redirect
from rating_ledger.domain.errors import BadInput

router = APIRouter()

_AROUND = 11  # Rows, so that the one in the middle is on a phone's screen.


async def search_page(service: Service, token: Token | None, q: str, number: int) -> dict[str, Any]:
    found = await service.lane(token).run(Ledger.find_players, q, PAGE_SIZE + 1, (number - 1) * PAGE_SIZE) if q else {}
    return {"q": q, "found": dict(islice(found.items(), PAGE_SIZE)), "number": number, "more": len(found) > PAGE_SIZE}


@router.get("/")
async def board(
    request: Request,
    service: TheService,
    token: SignedIn,
    kit: str = "",
    season: str = "",
    at: str = "",
    q: str = "",
    around: str = "",
    number: PageNumber = 1,
) -> Response:
    which: dict[str, Any] = {"kit": kit, "season": "" if at else season, "at": at}
    if q := q.strip()[:200]:
        search = await search_page(service, token, q, number)
        if any(which.values()) and number == 1 and (player := _only_one(q, search["found"])):
            return redirect(request, "/", "#found", **which, around=player)
        return await page(request, "search.html", which=which, **search)
    try:
        shown, status = await _board(service, token, kit or None, which["season"], at, around or None, number), 200
    except BadInput as error:
        if not (at or around):
            raise
        # The mistake is shown over the same board, or over today's if it is in the date.
        which["at"] = at if around else ""
        shown = await _board(service, token, kit or None, which["season"], which["at"], None, 1)
        shown, status, around = shown | {"mistake": str(error)}, 422, ""
    ledger = service.ledger
    kits, seasons, schedule = await run_in_threadpool(lambda: (ledger.kits(), ledger.seasons(), ledger.schedule()))
    ladder: dict[str, Any] = {"kits": kits, "seasons": seasons, "schedule": schedule, "today": now().date()}
    return await page(request, "board.html", status, which=which, around=around, number=number, **ladder, **shown)


def _only_one(q: str, found: dict[str, str | None]) -> str | None:
    exact = [player for player, name in found.items() if q.casefold() in (player.casefold(), (name or "").casefold())]
    return next(iter(exact or found)) if len(exact or found) == 1 else None


async def _board(
    service: Service, token: Token | None, kit: str | None, season: str, at: str, around: str | None, number: int
) -> dict[str, Any]:
    span: dict[str, Any] = {"limit": PAGE_SIZE, "offset": (number - 1) * PAGE_SIZE}
    if around:
        span = {"limit": _AROUND, "around": around}
    if season:
        table = await service.lane(token, is_past=True).run(Ledger.season, season, kit, **span)
        return {"table": table, "pages": ceil(max(table.total, table.awarded_total) / PAGE_SIZE)}
    if (moment := moment_in(at, "date", whole_day=True)) and moment.date() > now().date():
        raise BadInput("date: that day has not come yet.")
    moment = moment and min(moment, now())
    shown = await now_or_replayed(
        service, token, Ledger.leaderboard, kit, at=moment, public=not token, tiers=True, **span
    )
    rules = await run_in_threadpool(service.ledger.rules, at=moment)
    return {"board": shown, "rules": rules.of(kit), "pages": ceil(shown.total / PAGE_SIZE)}
