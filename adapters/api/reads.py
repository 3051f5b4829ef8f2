"""Routes that write nothing."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor

from rating_ledger.adapters.ledger.effects import Effect
from rating_ledger.adapters.ledger.histories import RecentMatches
from rating_ledger.adapters.ledger.integrity import Checkpoint, Verification
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.ledger.reading import RulesEntry, ScheduledSeason, Season
from rating_ledger.adapters.ledger.seasons import SeasonTable
from rating_ledger.adapters.ledger.trials import MAX_CANDIDATES, Sweep
from rating_ledger.adapters.service.answers import answer
from rating_ledger.adapters.service.bodies import Body, BoundedRoute
from rating_ledger.adapters.service.context import TOKEN_OPTIONAL, Reader, Service, TheService, Viewer
from rating_ledger.adapters.service.limits import MAX_PAGE, MAX_PROFILES, MAX_RECENT
from rating_ledger.adapters.store.tokens import Token
from rating_ledger.domain.events import FlagKind
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import LAST_POSITION, Id, Time
from rating_ledger.projections.views.boards import Leaderboard, Profile
from rating_ledger.projections.views.comparison import WhatIf
from rating_ledger.projections.views.explanation import Explanation
from rating_ledger.projections.views.flags import Flag
from rating_ledger.projections.views.public import PublicExplanation, PublicProfile, public_explanation, public_profile
from rating_ledger.projections.views.standings import Change, Standing
from rating_ledger.projections.views.statement import Statement
from rating_ledger.projections.views.suspects import Suspect


class _AnyId(PathConvertor):
    regex = r"[\s\S]+"  # An id may hold slashes, and even line breaks.


register_url_convertor("id", _AnyId())
router = APIRouter(prefix="/v1", tags=["reading"], route_class=BoundedRoute)
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, Query(ge=0, le=LAST_POSITION)]
At = Annotated[Time | None, Query(description="Stop at this moment of play.")]
KnownAt = Annotated[str | None, Query(description="A position, or a time of recording.", max_length=40)]


def _known(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text


async def now_or_replayed(service: Service, token: Token | None, job: Any, *args: Any, **options: Any) -> Any:
    """The present comes from the read tables at once; any other moment waits its turn for a replay."""
    if options.get("at") is None and options.get("known_at") is None:
        return await run_in_threadpool(job, service.ledger, *args, **options)
    return await service.lane(token, is_past=True).run(job, *args, **options)


@router.get("/leaderboard", response_model=Leaderboard, openapi_extra=TOKEN_OPTIONAL)
async def leaderboard(
    service: TheService,
    viewer: Viewer,
    kit: str | None = None,
    limit: Limit = 25,
    offset: Offset = 0,
    around: Annotated[str | None, Query(description="A player's id or exact name, to centre the page on.")] = None,
    tiers: Annotated[bool, Query(description="Also count the players in each tier.")] = False,
    at: At = None,
    known_at: KnownAt = None,
) -> Response:
    """A page of a kit's board, or of the overall one."""
    page = {"limit": limit, "offset": offset, "around": around, "tiers": tiers, "at": at, "known_at": _known(known_at)}
    return answer(await now_or_replayed(service, viewer, Ledger.leaderboard, kit or None, public=not viewer, **page))


@router.get("/standings", response_model=list[Standing])
async def standings(
    service: TheService,
    token: Reader,
    limit: Limit = MAX_PAGE,
    offset: Offset = 0,
    at: At = None,
    known_at: KnownAt = None,
) -> Response:
    """A page of all standings, by kit and player."""
    page = {"limit": limit, "offset": offset, "at": at, "known_at": _known(known_at)}
    return answer(await now_or_replayed(service, token, Ledger.standings, **page))


@router.get("/kits", response_model=list[str])
def kits(service: TheService) -> Response:
    """The kits that have a standing, or a match that is not voided."""
    return answer(service.ledger.kits())


@router.get("/players", response_model=dict[str, str | None], openapi_extra=TOKEN_OPTIONAL)
async def find_players(service: TheService, viewer: Viewer, q: Id, limit: Limit = 25, offset: Offset = 0) -> Response:
    """Players whose id or display name contains `q` in any case, with their names: exact, then prefix, then others."""
    return answer(await service.lane(viewer).run(Ledger.find_players, q, limit, offset))


@router.get("/players/{player:id}", response_model=Profile | PublicProfile, openapi_extra=TOKEN_OPTIONAL)
async def player(service: TheService, viewer: Viewer, player: str, at: At = None, known_at: KnownAt = None) -> Response:
    """A player, by id or exact display name. Without a token, unplaced ratings are left out."""
    clocks = {"at": at, "known_at": _known(known_at)}
    profile = await now_or_replayed(service, viewer, Ledger.player, player, public=not viewer, **clocks)
    return answer(profile if viewer else public_profile(profile))


@dataclass(frozen=True)
class ShownProfiles:
    players: dict[str, Profile | PublicProfile]
    missing: dict[str, str]


@router.get("/profiles", response_model=ShownProfiles, openapi_extra=TOKEN_OPTIONAL)
def profiles(
    service: TheService,
    viewer: Viewer,
    player: Annotated[list[Id], Query(min_length=1, max_length=MAX_PROFILES, description="Repeat it for each.")],
) -> Response:
    """Many players, by id or exact display name. `missing` says why any of them has no profile."""
    found = service.ledger.players(*player)
    shown = {asked: profile if viewer else public_profile(profile) for asked, profile in found.players.items()}
    return answer(ShownProfiles(shown, found.missing))


@router.get("/recent/{player:id}", response_model=RecentMatches)
async def recent_matches(
    service: TheService,
    player: str,
    kit: str | None = None,
    limit: Annotated[int, Query(ge=1, le=MAX_RECENT)] = 10,
    offset: Offset = 0,
) -> Response:
    """A player's latest matches, newest first, as the public sees them."""
    return answer(await service.visitors.run(Ledger.recent_matches, player, kit or None, limit=limit, offset=offset))


def explained(ledger: Ledger, /, viewer: Token | None, match_id: str, **clocks: Any) -> Explanation | PublicExplanation:
    explanation = ledger.explain(match_id, **clocks)
    return explanation if viewer else public_explanation(explanation, ledger.visibility(explanation.players))


@router.get("/matches/{match_id:id}", response_model=Explanation | PublicExplanation, openapi_extra=TOKEN_OPTIONAL)
async def explain(
    service: TheService, viewer: Viewer, match_id: str, at: At = None, known_at: KnownAt = None
) -> Response:
    """A match's arithmetic. Without a token: no meta, reasons or actors, and no numbers if a rating is hidden."""
    return answer(await service.lane(viewer).run(explained, viewer, match_id, at=at, known_at=_known(known_at)))


@router.get("/statements/{player:id}", response_model=list[Statement])
async def statements(
    service: TheService,
    _: Reader,
    player: str,
    kit: str | None = None,
    vs: str | None = None,
    since: KnownAt = None,
    at: At = None,
    known_at: KnownAt = None,
) -> Response:
    """Every line that moved a player's rating, for each kit."""
    clocks: dict[str, Any] = {"since": _known(since), "at": at, "known_at": _known(known_at)}
    return answer(await service.staff.run(Ledger.statements, player, kit=kit, vs=vs, **clocks))


@router.get("/seasons", response_model=list[Season])
def seasons(service: TheService) -> Response:
    """The seasons that have ended, oldest first."""
    return answer(service.ledger.seasons())


@router.get("/schedule", response_model=list[ScheduledSeason])
def schedule(service: TheService) -> Response:
    """The seasons that are set to end, soonest first."""
    return answer(service.ledger.schedule())


@router.get("/seasons/{season:id}", response_model=SeasonTable, openapi_extra=TOKEN_OPTIONAL)
async def season(
    service: TheService,
    viewer: Viewer,
    season: str,
    kit: str | None = None,
    limit: Limit = 25,
    offset: Offset = 0,
    min_games: Annotated[
        int, Query(ge=0, le=LAST_POSITION, description="Leave out anyone with fewer games that season.")
    ] = 0,
) -> Response:
    """A season's final table as awarded, and as since corrected."""
    page: dict[str, Any] = {"limit": limit, "offset": offset, "min_games": min_games}
    return answer(await service.lane(viewer, is_past=True).run(Ledger.season, season, kit or None, **page))


def _watched(
    player: str | None = None,
    kit: str | None = None,
    since: Time | None = None,
    until: Time | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> dict[str, Any]:
    return {"player": player, "kit": kit, "since": since, "until": until, "limit": limit, "offset": offset}


Watched = Annotated[dict[str, Any], Depends(_watched)]


@router.get("/flags", response_model=list[Flag])
async def flags(
    service: TheService, _: Reader, filters: Watched, kind: FlagKind | None = None, dismissed: bool = False
) -> Response:
    """Matches that deserve a look, newest first."""
    return answer(await service.staff.run(Ledger.flags, kind=kind, dismissed=dismissed, **filters))


@router.get("/suspects", response_model=list[Suspect])
async def suspects(service: TheService, _: Reader, filters: Watched) -> Response:
    """Accounts whose rating came from a few others, by the points gained."""
    return answer(await service.staff.run(Ledger.suspects, **filters))


@router.get("/rulings/{position}", response_model=Effect)
async def ruling(service: TheService, _: Reader, position: Annotated[int, Path(ge=1, le=LAST_POSITION)]) -> Response:
    """What the ruling that stored the event at this position did when it was made."""
    return answer(await service.staff.run(Ledger.ruling, position))


@router.get("/rules", response_model=RuleSet)
def rules(service: TheService, kit: str | None = None) -> Response:
    """The rules in force: all of them, or every key as it is for one kit."""
    return answer(service.ledger.rules().of(kit) if kit else service.ledger.rules())


@router.get("/rules/history", response_model=list[RulesEntry])
def rules_history(service: TheService, _: Reader) -> Response:
    """Every rule set that has been recorded, and when it applied."""
    return answer(service.ledger.rules_history())


class WhatIfRequest(Body):
    candidates: dict[Id, RuleSet] = Field(min_length=1, max_length=MAX_CANDIDATES, fail_fast=True)
    changes: bool = Field(False, description="Also list every standing that would differ.")
    kit: Id | None = Field(None, description="Judge this kit alone, and try the rules on it alone.")


@dataclass(frozen=True)
class WhatIfAnswer(WhatIf):
    changes: dict[str, list[Change]] | None


def _whatif(ledger: Ledger, request: WhatIfRequest) -> WhatIfAnswer:
    result = ledger.whatif(*request.candidates.items(), kit=request.kit)
    changes = {each.name: each.changes() for each in result.candidates} if request.changes else None
    return WhatIfAnswer(result.position, result.current, [replace(c, changes=None) for c in result.candidates], changes)


@router.post("/whatif", response_model=WhatIfAnswer)
async def whatif(service: TheService, _: Reader, request: WhatIfRequest) -> Response:
    """Replay the history under each named rule set, beside the current rules."""
    return answer(await service.audits.run(_whatif, request))


class SweepRequest(Body):
    grid: dict[Id, list[Any]]
    base: RuleSet | None = None
    holdout: float = 0.2
    kit: Id | None = None


@router.post("/sweep", response_model=Sweep)
async def sweep(service: TheService, _: Reader, request: SweepRequest) -> Response:
    """Try every combination of some settings, ranked by how well they predict."""
    return answer(
        await service.audits.run(Ledger.sweep, request.grid, request.base, holdout=request.holdout, kit=request.kit)
    )


@router.get("/checkpoint", response_model=Checkpoint)
async def checkpoint(service: TheService, _: Reader, results: bool = True) -> Response:
    """The `results` hash takes a reading of the whole log. Without it, the answer comes at once."""
    return answer(await (service.audits.run(Ledger.checkpoint) if results else run_in_threadpool(service.ledger.head)))


@router.post("/verify", response_model=Verification)
async def verify(service: TheService, _: Reader, checkpoint: Checkpoint | None = None) -> Response:
    """Check the chain, any checkpoint given, and all derived data."""
    return answer(await service.audits.run(Ledger.verify, checkpoint))
