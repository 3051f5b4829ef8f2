"""What happened in a match. A duel has one form whichever way it is spelt, so that sending both is a duplicate."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator
from pydantic_core import from_json

from rating_ledger.domain.errors import BadInput, quoted, suggest
from rating_ledger.domain.sides import Side, amended_sides, check_sides, places_of, with_places
from rating_ledger.domain.trace import NO_PLACE
from rating_ledger.domain.values import (
    DEFAULT_KIT,
    MAX_META_BYTES,
    MAX_PLAYERS,
    Amount,
    Frozen,
    Id,
    Points,
    Switch,
    Time,
    if_given,
)

Ending = Literal["win", "draw", "timeout", "disconnect", "aborted"]
_SAID_BY_SIDES = ("player_a", "player_b", "winner", "score_a", "score_b")
_OF_SIDES = ("places", "scores", "left")
_DAMAGES = ("damage_a", "damage_b")
_SCORES = ("score_a", "score_b")


class MatchFacts(Frozen):
    """Give `player_a` and `player_b`, or `sides`. `ending` is worked out when it is left out."""

    type: str
    match_id: Id
    at: Time
    kit: Id = DEFAULT_KIT
    player_a: Id | None = if_given()
    player_b: Id | None = if_given()
    ending: Ending | None = None
    winner: Id | None = None
    duration: Amount | None = None
    damage_a: Amount | None = None
    damage_b: Amount | None = None
    meta: dict[str, JsonValue] | None = None
    score_a: Points | None = if_given()
    score_b: Points | None = if_given()
    sides: Annotated[tuple[Side, ...], Field(max_length=MAX_PLAYERS, fail_fast=True)] | None = if_given()
    neutral: Switch | None = if_given()

    @property
    def players(self) -> tuple[str, ...]:
        """In the order that they were reported."""
        if self.player_a and self.player_b:
            return self.player_a, self.player_b
        return tuple(player for side in self.line_up for player in side.players)

    @property
    def line_up(self) -> Sequence[Side]:
        """The sides, also of a duel."""
        if self.sides:
            return self.sides
        victor, scores = self.victor, (self.score_a, self.score_b)
        return [
            Side.model_construct(players=(player,), place=1 if victor in (None, player) else 2, score=score)
            for player, score in zip(self.players, scores, strict=True)
        ]

    @property
    def places(self) -> list[int]:
        """Of each side, counted from 1."""
        sides = self.line_up
        return [NO_PLACE] * len(sides) if self.ending == "aborted" else places_of(sides, self.ending)

    @property
    def winners(self) -> Sequence[str]:
        """The players of the side that is first alone, if one is."""
        places = self.places
        return self.line_up[places.index(1)].players if places.count(1) == 1 else ()

    @property
    def score_gap(self) -> float:
        """For Elo's margin: at least 1 between two sides with scores, even if the winner scored less. Otherwise 0."""
        scores = [side.score for side in self.sides] if self.sides else [self.score_a, self.score_b]
        if len(scores) != 2 or scores[0] is None or scores[1] is None:
            return 0.0
        lead, winners = scores[0] - scores[1], self.winners if self.sides else [self.victor] if self.victor else []
        if winners:
            return max(lead if self.players[0] in winners else -lead, 1.0)
        return max(abs(lead), 1.0)

    @property
    def victor(self) -> str | None:
        """Who won a duel: `winner`, or in a timeout whoever dealt more damage."""
        if self.ending != "timeout" or self.damage_a is None or self.damage_b is None:
            return self.winner
        if self.damage_a == self.damage_b:
            return None
        return self.player_a if self.damage_a > self.damage_b else self.player_b

    def facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in MatchFacts.model_fields if name != "type"}

    def amended(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The facts with `changes` made, less what those plainly replace. Keys of `meta` not given stay.

        `places` and `scores`, with one for each side, and `left` change the sides that it has.
        """
        facts, changes = self.facts(), dict(changes)
        for name in changes.keys() - (facts.keys() - {"match_id"}) - set(_OF_SIDES):
            raise BadInput(f"{quoted(name)} is not a fact that can be corrected.{suggest(name, facts)}")
        if isinstance(changes.get("meta"), dict):
            changes["meta"] = (self.meta or {}) | changes["meta"]
        scores_decide = bool(changes.keys() & {"scores", *_SCORES}) and self._went_by_score()
        is_decided_anew = scores_decide or any(changes.get(name) is not None for name in ("winner", "sides", "places"))
        if is_decided_anew and self.ending in ("win", "draw", "aborted"):
            facts["ending"] = None
        if changes.get("sides") is not None:
            facts |= dict.fromkeys([*_SAID_BY_SIDES, *_DAMAGES])
        elif self.sides or changes.keys() & _OF_SIDES:
            of_sides = {name: changes.pop(name) for name in changes.keys() & {*_SAID_BY_SIDES, *_OF_SIDES}}
            sides = with_places(self.line_up, [None] * len(self.places)) if scores_decide else self.line_up
            sides = with_places(sides, [1] * len(sides)) if changes.get("ending") == "draw" else sides
            facts |= dict.fromkeys(_SAID_BY_SIDES) | {"sides": amended_sides(sides, of_sides)}
        elif scores_decide or self._loses_its_winner(changes):
            facts["winner"] = None
        return facts | changes

    def _went_by_score(self) -> bool:
        """Whether it has scores that give its result. A winner who was named against them stays so."""
        sides = self.line_up
        by_score = places_of(with_places(sides, [None] * len(sides)), None)
        is_ruled = self.ending == "disconnect" or (self.ending == "timeout" and self.damage_a is not None)
        return sides[0].score is not None and by_score == self.places and not is_ruled

    def _loses_its_winner(self, changes: Mapping[str, Any]) -> bool:
        has_damage = self.damage_a is not None or bool(changes.keys() & _DAMAGES)
        is_timeout = changes.get("ending") == "timeout" or (
            self.ending == "timeout" and bool(changes.keys() & _DAMAGES)
        )
        return (is_timeout and has_damage) or changes.get("ending") in ("draw", "aborted")

    @field_validator("meta")
    @classmethod
    def _check_meta(cls, meta: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        text = json.dumps(meta, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) > MAX_META_BYTES:
            raise ValueError(f"over {MAX_META_BYTES} bytes of JSON. Keep the bulk elsewhere, and a link here")
        from_json(f"[[[{text}]]]")  # What is nested too deep to be read back must not be stored.
        return meta

    @field_validator("neutral")
    @classmethod
    def _false_is_the_default(cls, neutral: bool | None) -> bool | None:
        return neutral or None

    @model_validator(mode="after")
    def _check_result(self) -> Self:
        facts = self.__dict__
        if self.sides is not None:
            facts |= _from_sides(self.sides, facts)
        if facts["sides"] is None:
            _check_duel(self, facts)
        return self


def _from_sides(sides: Sequence[Side], given: Mapping[str, Any]) -> dict[str, Any]:
    """A duel keeps its sides only if they say more than its own fields can."""
    ending = check_sides(sides, given["ending"])
    facts: dict[str, Any] = {"ending": ending}
    if len(sides) == 2 and all(len(side.players) == 1 for side in sides):
        (a,), (b,) = (side.players for side in sides)
        places = places_of(sides, "draw" if ending == "aborted" else ending)
        winner = None if places == [1, 1] else (a, b)[places.index(1)]
        facts |= dict(zip(_SAID_BY_SIDES, (a, b, winner, sides[0].score, sides[1].score), strict=True))
        dealt, taken = (given[name] for name in _DAMAGES)
        if ending == "timeout" and None not in (dealt, taken) and places != [1 + (dealt < taken), 1 + (dealt > taken)]:
            raise ValueError("sides: damage decides a timeout, and gives another result. Mend one")
        is_level_by_score = sides[0].score is not None and sides[0].score == sides[1].score
        needs_a_winner = ending == "disconnect" or (ending == "timeout" and not is_level_by_score)
        says_more = any(side.left for side in sides) or (needs_a_winner and winner is None)
        facts["sides"] = tuple(with_places(sides, places)) if says_more else None
    else:
        for name in _DAMAGES:
            if given[name] is not None:
                raise ValueError(f"{name}: only a duel has it. Give each side a score")
    for name in _SAID_BY_SIDES:
        is_as_read_back = facts.get("sides") and given[name] == facts[name]
        if given[name] is not None and not is_as_read_back:
            remedy = "The sides' order, places or scores say who won" if name == "winner" else "Leave it out"
            raise ValueError(f"{name}: give either sides, or player_a and player_b with their result. {remedy}")
    return facts


def _check_duel(match: MatchFacts, facts: dict[str, Any]) -> None:
    """It fills in the ending, and the winner if the scores decide."""
    a, b, winner, ending = match.player_a, match.player_b, match.winner, match.ending
    if a is None or b is None:
        missing = "player_a" if a is None else "player_b"
        raise ValueError(f"{missing}: missing, and required. Give player_a and player_b, or sides")
    if a == b:
        raise ValueError(f"player_b: {quoted(b)} cannot play against themself")
    if winner is not None and winner != a and winner != b:
        raise ValueError(f"winner: {quoted(winner)} is neither {quoted(a)} nor {quoted(b)}.{suggest(winner, (a, b))}")
    if (match.score_a is None) != (match.score_b is None):
        raise ValueError("score_a, score_b: give both, or neither")
    if ending is None and winner is not None:
        facts["ending"] = "win"
    elif ending is None or ending == "timeout":
        _decide_duel(match, facts)
    elif ending == "win" or ending == "disconnect":
        if winner is None:
            raise ValueError(f"winner: missing, and a {ending} needs one")
    elif winner is not None:
        raise ValueError(f"winner: leave it out when the ending is {ending}")


def _decide_duel(match: MatchFacts, facts: dict[str, Any]) -> None:
    """A timeout, or a duel with no ending and no winner, goes by damage, or else by score."""
    if match.damage_a is not None and match.damage_b is not None:
        facts["ending"] = "timeout"
        if match.winner is not None and match.winner != match.victor:
            raise ValueError(f"winner: {quoted(match.winner)} did not deal more damage, which decides a timeout")
    elif match.damage_a is not None or match.damage_b is not None or (match.winner is None and match.score_a is None):
        if match.ending is None:
            raise ValueError('ending: no result. Give winner, both scores, both damages, or an ending such as "draw"')
        raise ValueError("damage_a, damage_b: a timeout needs both, or else a winner or both scores")
    elif match.winner is None and match.score_a is not None and match.score_b is not None:
        if match.score_a != match.score_b:
            facts["winner"] = match.player_a if match.score_a > match.score_b else match.player_b
        facts["ending"] = match.ending or ("win" if match.winner else "draw")
