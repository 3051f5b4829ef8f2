"""The desk's lists: search, flags, suspects and the log; and the pages from which wider rulings start."""

from collections.abc import Callable
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.context import Service, TheService, allowed
from rating_ledger.adapters.web.boards import search_page
from rating_ledger.adapters.web.forms import PAGE_SIZE, PageNumber, moment_in
from rating_ledger.adapters.web.rendering import SignedIn, page, redirect
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import EVENT_TYPES, FlagKind
from rating_ledger.domain.values import LAST_POSITION

_RULINGS = [name for name in EVENT_TYPES if name not in ("MatchFinished", "DecayTick", "RatingImported")]


async def _needs_signing_in(token: SignedIn) -> None:
    allowed(token, "read")


router = APIRouter(dependencies=[Depends(_needs_signing_in)])


@router.get("/desk")
async def desk(request: Request, service: TheService, token: SignedIn, q: str = "", number: PageNumber = 1) -> Response:
    q = q[:200]
    as_typed = await run_in_threadpool(service.ledger.match_history, q) if q else []
    q = q if as_typed else q.strip()
    search = await search_page(service, token, q, number)
    is_match = bool(q and await run_in_threadpool(service.ledger.match_history, q))
    if is_match and q not in search["found"] and number == 1:
        return redirect(request, "/match", id=q)
    return await page(request, "desk.html", is_match=is_match, **search)


@router.get("/desk/flags")
async def flags(
    request: Request, service: TheService, kind: str = "", dismissed: str = "", number: PageNumber = 1
) -> Response:
    own = {"kind": kind or None, "dismissed": bool(dismissed)}
    return await _watched(request, service, "flags.html", Ledger.flags, number, own)


@router.get("/desk/suspects")
async def suspects(request: Request, service: TheService, number: PageNumber = 1) -> Response:
    return await _watched(request, service, "suspects.html", Ledger.suspects, number, {})


async def _watched(
    request: Request, service: Service, template: str, job: Callable[..., list[Any]], number: int, own: dict[str, Any]
) -> Response:
    player, kit, since, until = (request.query_params.get(name, "").strip() for name in ("player", "kit", "from", "to"))
    values: dict[str, Any] = {"number": number, "kinds": get_args(FlagKind)}
    values["kits"] = await run_in_threadpool(service.ledger.kits)
    try:
        span = {"since": moment_in(since, "since"), "until": moment_in(until, "until", whole_day=True)}
        paging = {"limit": PAGE_SIZE + 1, "offset": (number - 1) * PAGE_SIZE}
        found = await service.staff.run(job, player=player or None, kit=kit or None, **span, **paging, **own)
    except BadInput as error:
        return await page(request, template, 422, mistake=str(error), **values)
    return await page(request, template, found=found[:PAGE_SIZE], more=len(found) > PAGE_SIZE, **values)


@router.get("/desk/log")
async def log(
    request: Request,
    service: TheService,
    until: Annotated[int, Query(ge=1, le=LAST_POSITION)] = LAST_POSITION - 1,
    type: str = "",
    actor: str = "",
    text: str = "",
) -> Response:
    types = _RULINGS if type == "rulings" else [type] if type else []
    filters: dict[str, Any] = {"types": types, "actor": actor.strip() or None, "text": text.strip() or None}
    before = min(until + 1, LAST_POSITION)
    try:
        found = await service.staff.run(Ledger.find_events, **filters, before=before, limit=PAGE_SIZE + 1)
    except BadInput as error:
        return await page(request, "log.html", 422, records=[], types=EVENT_TYPES, mistake=str(error))
    older = found[PAGE_SIZE].position if found[PAGE_SIZE:] else None
    return await page(request, "log.html", records=found[:PAGE_SIZE], older=older, types=EVENT_TYPES)


@router.get("/desk/void")
async def bulk_void(request: Request, service: TheService) -> Response:
    return await page(request, "bulk_void.html", kits=await run_in_threadpool(service.ledger.kits))


@router.get("/desk/seasons")
async def seasons(request: Request, service: TheService) -> Response:
    ended, schedule = await run_in_threadpool(lambda: (service.ledger.seasons(), service.ledger.schedule()))
    return await page(request, "seasons.html", seasons=ended, schedule=schedule)


@router.get("/desk/rules")
async def rules(request: Request, service: TheService) -> Response:
    position, in_force = await run_in_threadpool(lambda: (service.ledger.position, service.ledger.rules()))
    return await page(request, "trial.html", toml=in_force.to_toml(), begun_at=position)
