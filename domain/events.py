"""The facts that a ledger records. No event holds a computed rating."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import Field, ValidationError, model_validator
from pydantic_core import from_json

from rating_ledger.domain.errors import BadInput, describe, quoted, suggest
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.sides import Side
from rating_ledger.domain.values import (
    DEFAULT_KIT,
    Count,
    Frozen,
    Id,
    Points,
    Position,
    Reason,
    Spread,
    Switch,
    Time,
    if_given,
)

_MOST_FIELDS = 100
FlagKind = Literal[
    "rematch",
    "disconnect_promotion",
    "overtime",
    "short_timeout",
    "less_damage",
    "banned_player",
    "after_season",
    "misspelt_kit",
    "implausible_time",
]
E = TypeVar("E", bound=Frozen)


class Identified(Frozen):
    """With an `event_id`, a delayed retry is a duplicate whatever has happened since."""

    type: str
    event_id: Id | None = None


class StateChange(Identified):
    """An event that sets a state. Without an id, it is a duplicate if that is the state already."""


class MatchFinished(MatchFacts):
    type: Literal["MatchFinished"] = "MatchFinished"


class MatchCorrected(MatchFacts, StateChange):
    """Replaces a match's facts. It does not undo a void."""

    type: Literal["MatchCorrected"] = "MatchCorrected"
    reason: Reason


class MatchRuling(StateChange):
    match_id: Id
    reason: Reason
    ban_position: Position | None = None


class MatchVoided(MatchRuling):
    """Leaves a match out, as if never played."""

    type: Literal["MatchVoided"] = "MatchVoided"


class MatchReinstated(MatchRuling):
    type: Literal["MatchReinstated"] = "MatchReinstated"


class DecayTick(Frozen):
    """Settles everyone's decay up to `at`."""

    type: Literal["DecayTick"] = "DecayTick"
    at: Time


class SeasonEnded(Identified):
    type: Literal["SeasonEnded"] = "SeasonEnded"
    season: Id
    at: Time


class SeasonScheduled(StateChange):
    """Says when a running server is to end a season. With no `ends_at`, it calls that off."""

    type: Literal["SeasonScheduled"] = "SeasonScheduled"
    season: Id
    ends_at: Time | None = None


class RatingImported(Frozen):
    """An opening balance from another system."""

    type: Literal["RatingImported"] = "RatingImported"
    player: Id
    kit: Id = DEFAULT_KIT
    rating: Points
    games: Count
    season_games: Count | None = None
    at: Time
    deviation: Spread | None = if_given()
    volatility: Spread | None = if_given()
    last_played: Time | None = if_given()  # In the other system. By default it is `at`.

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.season_games is None:
            self.__dict__["season_games"] = self.games
        if self.last_played and self.last_played > self.at:
            raise ValueError("last_played: it is after at, when the rating held. Leave it out, or mend one")
        return self


class RatingAdjusted(Identified):
    type: Literal["RatingAdjusted"] = "RatingAdjusted"
    adjustment_id: Id
    player: Id
    kit: Id = DEFAULT_KIT
    delta: Points
    at: Time
    reason: Reason


class RulesChanged(StateChange):
    type: Literal["RulesChanged"] = "RulesChanged"
    rules: RuleSet
    reason: Reason | None = None
    at: Time | None = None
    retroactive: Switch = False

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.retroactive == (self.at is not None):
            raise ValueError("at, retroactive: give exactly one, to say from when the rules apply")
        return self


class EventRetracted(Identified):
    """Leaves a mistaken season end, tick, import, adjustment, merge or dismissal out, as if never recorded."""

    type: Literal["EventRetracted"] = "EventRetracted"
    target_position: Position
    reason: Reason


class PlayerRuling(StateChange):
    player: Id
    reason: Reason


class PlayerBanned(PlayerRuling):
    """Hides a player from the boards. It changes no rating."""

    type: Literal["PlayerBanned"] = "PlayerBanned"


class PlayerUnbanned(PlayerRuling):
    """`pardons` is a ban whose voids are to be undone as soon as no other ban holds them."""

    type: Literal["PlayerUnbanned"] = "PlayerUnbanned"
    pardons: Position | None = if_given()


class PlayersMerged(Identified):
    """All of `player`'s history, past and future, is rated as that of `into`."""

    type: Literal["PlayersMerged"] = "PlayersMerged"
    player: Id
    into: Id
    reason: Reason


class FlagDismissed(Identified):
    """Says that a flag has been looked at, and needs nothing done."""

    type: Literal["FlagDismissed"] = "FlagDismissed"
    match_id: Id
    kind: FlagKind
    reason: Reason


class PlayersForgotten(Frozen):
    """Some ids were replaced throughout the log by `stand_ins`. Each has left a salted hash in `marks`."""

    type: Literal["PlayersForgotten"] = "PlayersForgotten"
    at: Time
    stand_ins: tuple[Annotated[str, Field(pattern=r"^forgotten-[0-9a-f]{16}$")], ...] = Field(min_length=1)
    salt: Id
    marks: tuple[Id, ...]


Event = (
    MatchFinished
    | MatchVoided
    | MatchReinstated
    | MatchCorrected
    | DecayTick
    | SeasonEnded
    | SeasonScheduled
    | RatingImported
    | RatingAdjusted
    | RulesChanged
    | EventRetracted
    | PlayerBanned
    | PlayerUnbanned
    | PlayersMerged
    | FlagDismissed
    | PlayersForgotten
)
EVENT_TYPES: dict[str, type[Event]] = {model.__name__: model for model in get_args(Event)}


@dataclass(slots=True)
class Recorded:
    """An event, and what the ledger added to it."""

    position: int
    recorded_at: datetime
    actor: str
    event: Event


def parse_event(data: Any) -> Event:
    """The event that a JSON object describes; `type` defaults to MatchFinished."""
    if not isinstance(data, Mapping):
        raise BadInput(f"an event is a JSON object, not {quoted(data)}")
    name = data.get("type", "MatchFinished")
    if not isinstance(name, str) or name not in EVENT_TYPES:
        hint = suggest(str(name), EVENT_TYPES) or f" Use one of {', '.join(EVENT_TYPES)}."
        raise BadInput(f"type: {quoted(name)} is not an event type.{hint}")
    return checked(EVENT_TYPES[name], data)


def checked(model: type[E], fields: Mapping[str, Any]) -> E:
    """Build an event, and word any failure as the ledger does."""
    if len(fields) > _MOST_FIELDS:  # Each unknown one would cost an error of its own.
        raise BadInput(f"{len(fields):,} fields are far too many. Put further details in meta.")
    try:
        event: E = model.__pydantic_validator__.validate_python(fields)
    except ValidationError as error:
        raise BadInput(describe(error, model.model_fields, {"sides": Side.model_fields})) from None
    return event


def parse_event_json(text: str | bytes) -> Event:
    # Nearly every event is a valid match, and pydantic reads that straight from the text.
    try:
        match: MatchFinished = MatchFinished.__pydantic_validator__.validate_json(text)
    except ValidationError:
        try:
            data = from_json(text.rstrip())  # Or a line cut short would be blamed on the next.
        except ValueError as error:
            raise BadInput(f"not valid JSON: {error}") from None
        return parse_event(data)
    return match
