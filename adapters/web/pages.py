"""The pages that are open to all. Someone signed in sees more on the same pages."""

from datetime import UTC, date, datetime, time
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BeforeValidator
from starlette.concurrency import run_in_threadpool

from rating_ledger.adapters.api.line_ups import CalculatorOptions
from rating_ledger.adapters.api.reads import explained, now_or_replayed
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.context import Service, TheService
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.store.tokens import Token
from rating_ledger.adapters.web.chart import chart_of
from rating_ledger.adapters.web.rendering import SignedIn, page
from rating_ledger.domain.errors import NotFound
from rating_ledger.projections.views.calculator import Result, calculate
from rating_ledger.projections.views.public import public_lines, public_profile

router = APIRouter()
PAGE_SIZE = 50
_RECENT = 25
_CHARTED = 1000
_NAMED = 4  # Of the teammates, and of the opponents, in a recent match.
Day = Annotated[date | None, BeforeValidator(lambda text: text or None)]
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**7)]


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
    at: Day = None,
    q: str = "",
    number: PageNumber = 1,
) -> Response:
    if q.strip():
        return page(request, "search.html", **await search_page(service, token, q.strip(), number))
    at = at and min(at, now().date())
    ledger, span = service.ledger, dict[str, Any](limit=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE)
    if season and not at:
        table = await service.lane(token, is_past=True).run(Ledger.season, season, kit or None, **span)
        entries, total = table.corrected, table.total
    else:
        moment = min(datetime.combine(at, time.max, UTC), now()) if at else None
        shown = await now_or_replayed(
            service, token, Ledger.leaderboard, kit or None, at=moment, public=not token, **span
        )
        entries, total = shown.entries, shown.total
    kits, seasons, rules = await run_in_threadpool(lambda: (ledger.kits(), ledger.seasons(), ledger.rules()))
    view: dict[str, Any] = {
        "kit": kit,
        "season": "" if at else season,
        "at": at,
        "number": number,
        "pages": -(-total // PAGE_SIZE),
    }
    return page(
        request, "board.html", entries=entries, total=total, kits=kits, seasons=seasons, rules=rules.of(kit), **view
    )


def _player_page(ledger: Ledger, player: str, kit: str, since: date | None, is_staff: bool) -> dict[str, Any]:
    profile, rules = ledger.player(player), ledger.rules()
    shown_first = max(profile.kits, key=lambda each: (each.placed, each.games), default=None)
    kit = kit or (shown_first.kit if shown_first else "")
    then = datetime.combine(since, time.min, UTC) if since and is_staff else None
    is_shown = kit and (is_staff or not profile.banned)
    statements = (
        ledger.statements(player, kit=kit, since=then, most_lines=None if then else _CHARTED) if is_shown else []
    )
    lines: list[Any] = statements[0].lines if statements else []
    if lines and not is_staff:
        visibility = ledger.visibility(
            {player, *(other for line in lines for other in (*line.teammates, *line.opponents))}
        )
        lines = public_lines(statements[0], rules, visibility)
    recent = [line for line in lines if is_staff or line.opponents][-_RECENT:][::-1]
    return {
        "profile": profile if is_staff else public_profile(profile),
        "rules": rules,
        "kit": kit,
        "chart": chart_of(lines, rules.of(kit)),
        "recent": recent,
        "named": _NAMED,
        "names": ledger.names(
            {other for line in recent for other in (*line.teammates[:_NAMED], *line.opponents[:_NAMED])}
        ),
        "change": (statements[0].since, statements[0].rating) if statements and then else None,
    }


@router.get("/player")
async def player(
    request: Request, service: TheService, token: SignedIn, id: str, kit: str = "", since: Day = None
) -> Response:
    try:
        values = await service.lane(token).run(_player_page, id, kit, since, token is not None)
    except NotFound as error:
        found = await service.lane(token).run(Ledger.find_players, id[: max(2, min(4, len(id) - 1))])
        return page(request, "search.html", 404, q=id, found=found, number=1, missing=str(error))
    return page(request, "player.html", since=since, **values)


@router.get("/match")
async def match(request: Request, service: TheService, token: SignedIn, id: str) -> Response:
    shown = await service.lane(token).run(explained, token, id)
    players = {player for facts in (shown.first.facts, shown.now.facts) for player in facts.players}
    return page(request, "match.html", match=shown, names=await run_in_threadpool(service.ledger.names, players))


@router.get("/rules")
def rules(request: Request, service: TheService, _: SignedIn, kit: str = "") -> Response:
    ladder = service.ledger.rules()
    return page(request, "rules.html", rules=ladder.of(kit), kits=list(ladder.kits), kit=kit)


@router.get("/calculator")
def calculator(
    request: Request,
    service: TheService,
    _: SignedIn,
    options: CalculatorOptions,
    rating: float = 1500,
    opponent: float = 1650,
    result: Result = "win",
) -> Response:
    given: dict[str, Any] = {"rating": rating, "opponent": opponent, "result": result} | options
    chosen = {name: request.query_params.get(name, "") for name in ("rules", "kit")}
    kits = list(service.ledger.rules().kits)
    return page(request, "calculator.html", answer=calculate(**given), chosen=chosen, kits=kits, **given)
