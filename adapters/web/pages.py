"""A player's page, a match's, and the rules. Someone signed in sees more on the same pages."""

from collections.abc import Mapping
from math import ceil
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from rating_ledger.adapters.api.reads import explained
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.context import TheService
from rating_ledger.adapters.store.tokens import Token
from rating_ledger.adapters.web.chart import chart_of
from rating_ledger.adapters.web.forms import PageNumber, moment_in
from rating_ledger.adapters.web.reference import reference_of
from rating_ledger.adapters.web.rendering import SignedIn, page
from rating_ledger.domain.errors import BadInput, Conflict, NotFound
from rating_ledger.projections.views.public import PublicRecord, public_profile

router = APIRouter()

_LINES = 25
_CHARTED = 1000


@router.get("/player")
async def player(
    request: Request, service: TheService, token: SignedIn, id: str, kit: str = "", number: PageNumber = 1
) -> Response:
    asked = {name: request.query_params.get(name, "").strip() for name in ("from", "to", "vs", "since")}
    try:
        values = await service.lane(token).run(_player_page, id, kit, asked, number, token is not None)
    except (NotFound, Conflict) as error:
        found = await service.lane(token).run(_players_like, id)
        missing = str(error).partition(" Did you mean")[0]  # The suggestions below it are links.
        return await page(request, "search.html", 404, q=id, found=found, number=1, missing=missing, which={})
    return await page(request, "player.html", 422 if values["mistakes"] else 200, number=number, **values)


def _players_like(ledger: Ledger, text: str) -> dict[str, str | None]:
    for length in (len(text), len(text) - 1, 4, 2):
        if found := ledger.find_players(text[: max(length, 1)]):
            return found
    return {}


def _player_page(
    ledger: Ledger, player: str, kit: str, asked: Mapping[str, str], number: int, is_staff: bool
) -> dict[str, Any]:
    """A mistake in one of its forms is shown beside that form, with the rest of the page."""
    profile, rules, mistakes = ledger.player(player), ledger.rules(), {}
    latest = max(profile.kits, key=lambda each: each.last_played, default=None)
    player, kit = profile.player, kit or (latest.kit if latest else "")
    history = statement = None
    if kit and (is_staff or not profile.banned):
        paging: dict[str, Any] = {"limit": _LINES, "outline": _CHARTED, "public": not is_staff}
        try:
            since, until = moment_in(asked["from"], "since"), moment_in(asked["to"], "until", whole_day=True)
            filters: dict[str, Any] = {"since": since, "until": until, "vs": asked["vs"] or None}
            history = ledger.history(player, kit, offset=(number - 1) * _LINES, **filters, **paging)
        except BadInput as error:
            history, mistakes["lines"] = ledger.history(player, kit, **paging), str(error)
    if kit and is_staff and asked["since"]:
        try:
            statement = ledger.statement(player, kit, since=moment_in(asked["since"], "since"))
            statement.lines = []
        except BadInput as error:
            mistakes["since"] = str(error).replace("since:", "date:")
    spells = ledger.bans(player)
    return {
        "profile": profile if is_staff else public_profile(profile),
        "rules": rules,
        "kit": kit,
        "chart": history and chart_of(history.outline, rules.of(kit)),
        "lines": history.lines if history else [],
        "total": history.total if history else 0,
        "pages": ceil(history.total / _LINES) if history else 0,
        "statement": statement,
        "bans": spells if is_staff else [],
        "schedule": ledger.schedule(),
        "mistakes": mistakes,
    }


@router.get("/match")
async def match(request: Request, service: TheService, token: SignedIn, id: str) -> Response:
    try:
        values = await service.lane(token).run(_match_page, token, id)
    except NotFound:
        alike = await run_in_threadpool(service.ledger.matches_like, id)
        return await page(request, "no_match.html", 404, id=id, alike=alike)
    return await page(request, "match.html", **values)


def _match_page(ledger: Ledger, token: Token | None, match_id: str) -> dict[str, Any]:
    shown = explained(ledger, token, match_id)
    facts, causes = shown.now.facts, ledger.what_changed(match_id) if shown.has_changed else []
    if not token:
        public = [(PublicRecord.of(record), vars(record.event).get("match_id")) for record in causes]
        return {"match": shown, "causes": public}
    flags = ledger.flags(kit=facts.kit, since=facts.at, until=facts.at, dismissed=None)
    return {
        "match": shown,
        "causes": [(record, vars(record.event).get("match_id")) for record in causes],
        "flags": [flag for flag in flags if flag.match_id == match_id],
        "kits": sorted({*ledger.kits(), *ledger.rules().kits}),
    }


@router.get("/rules")
async def rules(request: Request, service: TheService, _: SignedIn, kit: str = "") -> Response:
    ladder, schedule = await run_in_threadpool(lambda: (service.ledger.rules(), service.ledger.schedule()))
    return await page(request, "rules.html", rules=ladder.of(kit), kits=list(ladder.kits), kit=kit, schedule=schedule)


@router.get("/docs")
async def api_reference(request: Request, _: SignedIn) -> Response:
    return await page(request, "reference.html", **reference_of(await run_in_threadpool(request.app.openapi)))
