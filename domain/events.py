"""The facts that a ledger records. No event holds a computed rating."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self, TypeVar, get_args

from pydantic import JsonValue, ValidationError, field_validator, model_validator
from pydantic_core import from_json

from rating_ledger.domain.errors import BadInput, describe, quoted, suggest
from rating_ledger.domain.rules import RuleSet, Switch
from rating_ledger.domain.values import (
    MAX_META_BYTES,
    Amount,
    Count,
    Frozen,
    Id,
    Points,
    Position,
    Reason,
    Time,
)

DEFAULT_KIT = "default"
_MOST_FIELDS = 100
E = TypeVar("E", bound=Frozen)
Ending = Literal["win", "draw", "timeout", "disconnect", "aborted"]


class MatchFacts(Frozen):
    """What happened in a match. `ending` is worked out when it is left out."""

    type: str
    match_id: Id
    at: Time
    kit: Id = DEFAULT_KIT
    player_a: Id
    player_b: Id
    ending: Ending | None = None
    winner: Id | None = None
    duration: Amount | None = None
    damage_a: Amount | None = None
    damage_b: Amount | None = None
    meta: dict[str, JsonValue] | None = None

    @property
    def players(self) -> tuple[str, ...]:
        """In the order that they were reported."""
        return self.player_a, self.player_b

    @property
    def victor(self) -> str | None:
        """Who won: `winner`, or in a timeout whoever dealt more damage."""
        if self.ending != "timeout" or self.damage_a is None or self.damage_b is None:
            return self.winner
        if self.damage_a == self.damage_b:
            return None
        return self.player_a if self.damage_a > self.damage_b else self.player_b

    def facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in MatchFacts.model_fields if name != "type"}

    def amended(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The facts with `changes` made, less what those plainly replace. Keys of `meta` not given stay."""
        facts = self.facts()
        for name in changes.keys() - (facts.keys() - {"match_id"}):
            raise BadInput(f"{quoted(name)} is not a fact that can be corrected.{suggest(name, facts)}")
        if isinstance(changes.get("meta"), dict):
            changes = {**changes, "meta": (self.meta or {}) | changes["meta"]}
        if changes.get("winner") is not None and self.ending in ("draw", "aborted"):
            facts["ending"] = None
        if changes.get("ending") in ("draw", "aborted", "timeout") or (
            self.ending == "timeout" and changes.keys() & {"damage_a", "damage_b"}
        ):
            facts["winner"] = None
        return facts | dict(changes)

    @field_validator("meta")
    @classmethod
    def _check_meta(cls, meta: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        text = json.dumps(meta, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) > MAX_META_BYTES:
            raise ValueError(f"over {MAX_META_BYTES} bytes of JSON. Keep the bulk elsewhere, and a link here")
        from_json(f"[[[{text}]]]")  # What is nested too deep to be read back must not be stored.
        return meta

    @model_validator(mode="after")
    def _check_result(self) -> Self:
        a, b, winner, ending = self.player_a, self.player_b, self.winner, self.ending
        if a == b:
            raise ValueError(f"player_b: {quoted(b)} cannot play against themself")
        if winner is not None and winner != a and winner != b:
            raise ValueError(
                f"winner: {quoted(winner)} is neither {quoted(a)} nor {quoted(b)}.{suggest(winner, (a, b))}"
            )
        if ending is None:
            if winner is None and (self.damage_a is None or self.damage_b is None):
                raise ValueError('ending: no result. Give winner, both damages, or an ending such as "draw"')
            ending = self.__dict__["ending"] = "timeout" if winner is None else "win"
        if ending == "win" or ending == "disconnect":
            if winner is None:
                raise ValueError(f"winner: missing, and a {ending} needs one")
        elif ending != "timeout":
            if winner is not None:
                raise ValueError(f"winner: leave it out when the ending is {ending}")
        elif self.damage_a is None or self.damage_b is None:
            raise ValueError("damage_a, damage_b: a timeout needs both")
        elif winner is not None and winner != self.victor:
            raise ValueError(f"winner: {quoted(winner)} did not deal more damage, which decides a timeout")
        return self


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


class RatingImported(Frozen):
    """An opening balance from another system."""

    type: Literal["RatingImported"] = "RatingImported"
    player: Id
    kit: Id = DEFAULT_KIT
    rating: Points
    games: Count
    season_games: Count | None = None
    at: Time

    @model_validator(mode="after")
    def _default_season_games(self) -> Self:
        if self.season_games is None:
            self.__dict__["season_games"] = self.games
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
    """Leaves a mistaken season end, tick, import or adjustment out, as if never recorded."""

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
    type: Literal["PlayerUnbanned"] = "PlayerUnbanned"


Event = (
    MatchFinished
    | MatchVoided
    | MatchReinstated
    | MatchCorrected
    | DecayTick
    | SeasonEnded
    | RatingImported
    | RatingAdjusted
    | RulesChanged
    | EventRetracted
    | PlayerBanned
    | PlayerUnbanned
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
        raise BadInput(describe(error, model.model_fields)) from None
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
