"""From an event to its row of the tape."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import chain
from math import nan
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain import kinds
from rating_ledger.domain.events import RatingAdjusted, RatingImported
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.domain.sides import Side
from rating_ledger.domain.trace import NO_PLACE
from rating_ledger.domain.values import to_us
from rating_ledger.projections.tape.tape import STILL_TRUE, TYPES, Details, Tape

_KINDS = {"timeout": kinds.TIMEOUT, "disconnect": kinds.DISCONNECT, "aborted": kinds.ABORTED}
_NO_DETAILS, _values_of = Details(), attrgetter(*(field.name for field in fields(Details)))


class Row(NamedTuple):
    """A row that still names its kit and players. See `Tape`."""

    kit: str
    at_us: int
    kind: int
    value: float
    players: Sequence[str]
    sides: Sequence[int] = (0,)
    places: Sequence[int] = (NO_PLACE,)
    left: Sequence[bool] = ()  # Empty if nobody did.
    details: Details | None = None


def match_row(facts: MatchFacts, voided: bool = False) -> Row:
    kind, left = _KINDS.get(facts.ending or "", kinds.FINISHED), list[bool]()
    if facts.sides:
        players, sides, places, left = _participants(facts.sides, facts.places)
        if any(left) and kind != kinds.ABORTED:
            kind = kinds.TIMEOUT_WITH_LEAVERS if kind == kinds.TIMEOUT else kinds.DISCONNECT
    else:
        # The same for a duel, without building its sides: nearly every event of a large import is one.
        victor = facts.victor
        if victor == facts.player_b:
            players, sides, dealt, taken = facts.players[::-1], (1, 0), facts.damage_b, facts.damage_a
        else:
            players, sides, dealt, taken = facts.players, (0, 1), facts.damage_a, facts.damage_b
        places = (1, 2) if victor else (NO_PLACE, NO_PLACE) if kind == kinds.ABORTED else (1, 1)
        if dealt is not None and taken is not None and facts.ending == "win" and dealt < taken:
            kind = kinds.WON_WITH_LESS_DAMAGE
    duration = nan if facts.duration is None else facts.duration
    details = _details_of(facts) if facts.sides or facts.neutral or facts.score_a is not None else None
    kind = kinds.VOIDED if voided else kind
    return Row(facts.kit, to_us(facts.at), kind, duration, players, sides, places, left, details)


def _participants(
    sides: Sequence[Side], places: Sequence[int]
) -> tuple[Sequence[str], Sequence[int], Sequence[int], list[bool]]:
    order = sorted(range(len(sides)), key=places.__getitem__)
    players = [player for index in order for player in sides[index].players]
    indexes = [index for index in order for _ in sides[index].players]
    leavers = {player for side in sides for player in side.left or ()}
    left = [player in leavers for player in players] if leavers else []
    return players, indexes, [places[index] for index in indexes], left


def _details_of(facts: MatchFacts) -> Details | None:
    gap = facts.score_gap
    return Details(bool(facts.neutral), gap) if gap or facts.neutral else None


def own_row(event: RatingImported | RatingAdjusted) -> Row:
    if isinstance(event, RatingAdjusted):
        return Row(event.kit, to_us(event.at), kinds.ADJUSTMENT, event.delta, [event.player])
    details = Details(games=event.games, season_games=event.season_games or 0)
    details.deviation, details.volatility = event.deviation or 0.0, event.volatility or 0.0
    details.idle_us = to_us(event.at) - to_us(event.last_played or event.at)
    return Row(event.kit, to_us(event.at), kinds.IMPORT, event.rating, [event.player], details=details)


def tape_of(rows: Sequence[Row], origins: Sequence[int], known_from: Sequence[int]) -> Tape:
    """Its players are ids."""
    given: Any = Row._make(zip(*rows, strict=True) if rows else [()] * len(Row._fields))
    numbers = {
        "at_us": given.at_us,
        "origin": origins,
        "known_from": known_from,
        "known_until": [STILL_TRUE] * len(rows),
        "kind": given.kind,
        "headcount": list(map(len, given.players)),
        "value": given.value,
        "details": [_values_of(each or _NO_DETAILS) for each in given.details] if any(given.details) else [],
        "side": list(chain.from_iterable(given.sides)),
        "place": list(chain.from_iterable(given.places)),
        "left": [left for row in rows for left in row.left or [False] * len(row.players)] if any(given.left) else [],
    }
    players = np.array(list(chain.from_iterable(given.players)), object)
    return Tape.of({name: np.array(cells, TYPES[name]) for name, cells in numbers.items()} | {"player": players})
