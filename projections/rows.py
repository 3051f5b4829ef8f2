"""From events to the rows of the tape that they add and end."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain
from math import nan
from operator import itemgetter

from rating_ledger.domain import match
from rating_ledger.domain.admission import MatchStatus, Past, subject_of
from rating_ledger.domain.events import (
    Event,
    EventRetracted,
    MatchCorrected,
    MatchFacts,
    MatchRuling,
    RatingAdjusted,
    RatingImported,
)
from rating_ledger.domain.values import to_us

Row = tuple[int, float, str, str, int, int, int]
"""at_us, value, a, b, games, season_games, kind: see `Tape`. Players are still named by id."""

_KINDS = {"win": match.WIN, "disconnect": match.DISCONNECT, "draw": match.DRAW, "aborted": match.ABORTED}


def match_row(facts: MatchFacts, voided: bool = False) -> Row:
    a, b, dealt, taken, victor = facts.player_a, facts.player_b, facts.damage_a, facts.damage_b, facts.winner
    kind = _KINDS.get(facts.ending or "")
    if kind is None:
        victor = facts.victor
        kind = match.TIMEOUT_DRAW if victor is None else match.TIMEOUT_WIN
    if victor == b:
        a, b, dealt, taken = b, a, taken, dealt
    if dealt is not None and taken is not None and kind == match.WIN and dealt < taken:
        kind = match.WIN_WITH_LESS_DAMAGE
    duration = facts.duration
    return to_us(facts.at), nan if duration is None else duration, a, b, 0, 0, kind + match.VOIDED * voided


@dataclass
class Edits:
    """What some events do to one kit's tape, in log order."""

    rows: list[Row] = field(default_factory=list)
    origins: list[int] = field(default_factory=list)
    later: dict[int, int] = field(default_factory=dict)  # By index, when a row was born if not at its origin.
    ends: list[tuple[int, int, int]] = field(default_factory=list)  # at_us, origin, died

    def add(self, row: Row, origin: int, born: int) -> None:
        if born != origin:
            self.later[len(self.rows)] = born
        self.rows.append(row)
        self.origins.append(origin)

    def players(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(map(itemgetter(2, 3), self.rows))))


def add_edits(edits: defaultdict[str, Edits], event: Event, position: int, past: Past) -> None:
    """Add the edits of an event other than a new match. `past` already includes it."""
    if isinstance(event, RatingImported):
        row = (event.rating, event.player, event.player, event.games, event.season_games or 0, match.IMPORT)
        edits[event.kit].add((to_us(event.at), *row), position, position)
    elif isinstance(event, RatingAdjusted):
        row = (event.delta, event.player, event.player, 0, 0, match.ADJUSTMENT)
        edits[event.kit].add((to_us(event.at), *row), position, position)
    elif isinstance(event, EventRetracted):
        target = past.at(event.target_position)
        if target and isinstance(target.event, RatingImported | RatingAdjusted):
            edits[target.event.kit].ends.append((to_us(target.event.at), target.position, position))
    elif isinstance(event, MatchCorrected | MatchRuling):
        records = past.about(subject_of(event))
        old, new = MatchStatus.of(records[:-1]), MatchStatus.of(records)
        if old.facts is not new.facts or bool(old.voids) != bool(new.voids):
            edits[old.facts.kit].ends.append((to_us(old.facts.at), old.origin, position))
            edits[new.facts.kit].add(match_row(new.facts, bool(new.voids)), new.origin, position)
