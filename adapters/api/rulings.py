"""Routes for corrections, bans, season ends, rule changes and display names."""

from typing import Any, ClassVar, Self

from fastapi import APIRouter, Response
from pydantic import Field, JsonValue, model_validator
from pydantic_core import to_json

from rating_ledger.adapters.ledger.effects import Effect
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.bodies import Body, BoundedRoute
from rating_ledger.adapters.service.context import Admin, Ingester, Service, TheService
from rating_ledger.adapters.service.lanes import Lane
from rating_ledger.adapters.service.limits import MAX_BATCH
from rating_ledger.domain.events import FlagKind
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DEFAULT_KIT, Id, Points, Position, Reason, Time

router = APIRouter(prefix="/v1", tags=["rulings"], route_class=BoundedRoute)


class Ruling(Body):
    """A request's fields are the arguments of the `Ledger` method that it names."""

    method: ClassVar[str]
    dry_run: bool = Field(False, description="Work out the effect, and write nothing.")
    previewed_at: Position | None = Field(None, description="Refuse with 409 if that dry run no longer holds.")
    event_id: Id | None = Field(None, description="Makes a retry harmless, even after a later ruling.")

    @property
    def may_be_long(self) -> bool:
        return self.method in ("end_season", "apply_rules", "merge", "retract")


class Filtered(Ruling):
    player: Id | None = None
    vs: Id | None = Field(None, description="An opponent of `player`.")
    suspect: Id | None = Field(None, description="The matches that `suspects` lists for this player.")
    kit: Id | None = None
    since: Time | None = None
    until: Time | None = None
    meta: dict[Id, Id | int | float | bool] | None = None

    @property
    def may_be_long(self) -> bool:
        return any((self.kit, self.since, self.until, self.meta))


class Void(Filtered):
    """Leave out the matches named, or all that meet every filter."""

    method = "void"
    reason: Reason
    match_ids: list[Id] = Field(default_factory=list, fail_fast=True)


class Reinstate(Ruling):
    """Count voided matches again."""

    method = "reinstate"
    reason: Reason
    match_ids: list[Id] = Field(min_length=1, fail_fast=True)


class Correct(Filtered):
    """Replace some facts of the match named, or of all that meet every filter."""

    method = "correct"
    reason: Reason
    match_id: Id | None = None
    facts: dict[Id, JsonValue]


class Adjust(Ruling):
    """Add points to a rating by hand."""

    method = "adjust"
    reason: Reason
    adjustment_id: Id | None = None
    player: Id
    delta: Points
    kit: Id = DEFAULT_KIT
    at: Time | None = None

    @model_validator(mode="after")
    def _check_identity(self) -> Self:
        if self.adjustment_id is None and self.event_id is None:
            raise ValueError("adjustment_id: give this or event_id, so that a retry cannot add the points twice")
        return self


class Retract(Ruling):
    """Leave out a mistaken season end, tick, import, adjustment, merge or dismissal."""

    method = "retract"
    reason: Reason
    position: Position


class Ban(Ruling):
    """Hide a player, and perhaps void their wins."""

    method = "ban"
    reason: Reason
    player: Id
    void_since: Time | None = None
    all_matches: bool = False


class Unban(Ruling):
    """Show a player again, and perhaps undo the ban's voids."""

    method = "unban"
    reason: Reason
    player: Id
    reinstate: bool = False
    ban: Position | None = Field(None, description="The ban whose voids to undo, if it is not their last.")


class Merge(Ruling):
    """Rate all of a player's history, past and future, as another's."""

    method = "merge"
    reason: Reason
    player: Id
    into: Id


class Dismiss(Ruling):
    """Take the flags of some matches off the list."""

    method = "dismiss"
    reason: Reason
    match_ids: list[Id] = Field(min_length=1, fail_fast=True)
    kind: FlagKind | None = None


class EndSeason(Ruling):
    """End a season. One that has ended stays as it is."""

    method = "end_season"
    season: Id
    at: Time | None = None


class ScheduleSeason(Ruling):
    """Set or move the time at which a season ends. With `at` null, call that off."""

    method = "schedule_season"
    season: Id
    at: Time | None


class ApplyRules(Ruling):
    """Change the rules from a time on, or for all history."""

    method = "apply_rules"
    rules: RuleSet
    at: Time | None = None
    retroactive: bool = False
    reason: Reason | None = None


def carry_out(ledger: Ledger, ruling: Ruling, actor: str) -> Effect:
    arguments = dict(ruling)
    effect: Effect = getattr(ledger, ruling.method)(*arguments.pop("match_ids", ()), **arguments, actor=actor)
    return effect


def lane_for(service: Service, ruling: Ruling) -> Lane:
    previews, commits = (service.audits, service.jobs) if ruling.may_be_long else (service.staff, service.rulings)
    return previews if ruling.dry_run else commits


def _as_json(ledger: Ledger, ruling: Ruling, actor: str) -> bytes:
    """It comes back from the lane many times faster than the changes would."""
    return to_json(carry_out(ledger, ruling, actor))


def _add_route(path: str, model: Any) -> None:
    async def route(service: TheService, token: Admin, ruling: model) -> Response:
        effect = await lane_for(service, ruling).run(_as_json, ruling, token.name)
        return Response(effect, media_type="application/json")

    router.post(path, response_model=Effect, name=model.method, description=model.__doc__)(route)


for _model in (Void, Reinstate, Correct, Adjust, Retract, Ban, Unban, Merge, Dismiss):
    _add_route(f"/{_model.method}", _model)
_add_route("/seasons", EndSeason)
_add_route("/schedule", ScheduleSeason)
_add_route("/rules", ApplyRules)


class Names(Body):
    names: dict[Id, Id | None] = Field(max_length=MAX_BATCH, description="By player id. null removes a name.")


@router.put("/names", status_code=204)
async def set_names(service: TheService, _: Ingester, request: Names) -> None:
    """Set display names. They are kept outside the log."""
    await service.writer.run(Ledger.set_names, request.names)
