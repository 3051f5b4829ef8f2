"""From an event to its row of the tape."""

from collections.abc import Sequence
from itertools import chain
from math import nan
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain import kinds
from rating_ledger.domain.events import MatchFacts, RatingAdjusted, RatingImported
from rating_ledger.domain.trace import NO_PLACE
from rating_ledger.domain.values import to_us
from rating_ledger.projections.tape.tape import STILL_TRUE, TYPES, Tape

_KINDS = {"timeout": kinds.TIMEOUT, "disconnect": kinds.DISCONNECT, "aborted": kinds.ABORTED}


class Row(NamedTuple):
    """A row that still names its kit and players. See `Tape`."""

    kit: str
    at_us: int
    kind: int
    value: float
    players: Sequence[str]
    sides: Sequence[int] = (0,)
    places: Sequence[int] = (NO_PLACE,)
    games: int = 0
    season_games: int = 0


def match_row(facts: MatchFacts, voided: bool = False) -> Row:
    kind, victor = _KINDS.get(facts.ending or "", kinds.FINISHED), facts.victor
    if victor == facts.player_b:
        players, sides, dealt, taken = (victor, facts.player_a), (1, 0), facts.damage_b, facts.damage_a
    else:
        players, sides, dealt, taken = (facts.player_a, facts.player_b), (0, 1), facts.damage_a, facts.damage_b
    places = (1, 2) if victor else (NO_PLACE, NO_PLACE) if kind == kinds.ABORTED else (1, 1)
    if dealt is not None and taken is not None and facts.ending == "win" and dealt < taken:
        kind = kinds.WON_WITH_LESS_DAMAGE
    duration = nan if facts.duration is None else facts.duration
    return Row(facts.kit, to_us(facts.at), kinds.VOIDED if voided else kind, duration, players, sides, places)


def own_row(event: RatingImported | RatingAdjusted) -> Row:
    if isinstance(event, RatingAdjusted):
        return Row(event.kit, to_us(event.at), kinds.ADJUSTMENT, event.delta, [event.player])
    row = Row(event.kit, to_us(event.at), kinds.IMPORT, event.rating, [event.player])
    return row._replace(games=event.games, season_games=event.season_games or 0)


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
        "games": given.games,
        "season_games": given.season_games,
        "side": list(chain.from_iterable(given.sides)),
        "place": list(chain.from_iterable(given.places)),
    }
    players = np.array(list(chain.from_iterable(given.players)), object)
    return Tape.of({name: np.array(cells, TYPES[name]) for name, cells in numbers.items()} | {"player": players})
