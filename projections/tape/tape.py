"""The tape: one kit's history as columns, in order of play.

Rows are never removed. A ruling ends a row and adds its successor, so one tape replays what was known at any position.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain.calendar import Era, Moment
from rating_ledger.domain.values import LAST_POSITION
from rating_ledger.projections.records import Column, dtype_of

STILL_TRUE = LAST_POSITION + 1


@dataclass(slots=True)
class Details:
    """What few rows have. Zero means that it was not given."""

    is_neutral: bool = False
    score_gap: float = 0.0
    # An import's:
    games: int = 0
    season_games: int = 0
    deviation: float = 0.0
    volatility: float = 0.0
    idle_us: int = 0  # How long before it the player last played.


class Rows(NamedTuple):
    """An entry for each match, import and adjustment."""

    at_us: Column
    origin: Column  # The position of the first event about it, which breaks ties in time.
    known_from: Column
    known_until: Column
    kind: Column
    headcount: Column
    value: Column  # A match's duration, an import's rating or an adjustment's delta.
    details: Column


class Participants(NamedTuple):
    """An entry for each player of each row in turn, best place first."""

    player: Column  # A slot in the kit's roster or, until the rows are enrolled there, an id.
    side: Column
    place: Column
    left: Column


TYPES: dict[str, Any] = {
    **{"at_us": "<i8", "origin": "<i4", "known_from": "<i4", "known_until": "<i4", "kind": "u1", "headcount": "<u2"},
    **{"value": "<f8", "details": dtype_of(Details, align=False)},
    **{"player": "<u4", "side": "<u2", "place": "<u2", "left": "?"},
}
SELDOM = {name: np.empty(0, TYPES[name]) for name in ("details", "left")}
"""These columns may be empty, as here, in place of all zeros."""


class Tape(NamedTuple):
    rows: Rows
    participants: Participants

    @classmethod
    def of(cls, columns: dict[str, Any]) -> "Tape":
        return cls(
            Rows(*map(columns.__getitem__, Rows._fields)), Participants(*map(columns.__getitem__, Participants._fields))
        )

    @classmethod
    def joined(cls, tapes: Iterable["Tape"]) -> "Tape":
        tapes = [tape for tape in tapes if tape.size] or [EMPTY]
        if len(tapes) == 1:
            return tapes[0]
        by_name, columns = [tape.columns() for tape in tapes], dict(SELDOM)
        for name, dtype in TYPES.items():
            if name not in SELDOM:
                columns[name] = np.concatenate([each[name] for each in by_name])
            elif any(len(each[name]) for each in by_name):
                whole = [each[name] if len(each[name]) else np.zeros(_length(each, name), dtype) for each in by_name]
                columns[name] = np.concatenate(whole)
        return cls.of(columns)

    @property
    def size(self) -> int:
        return len(self.rows.at_us)

    def part(self, start: int, stop: int) -> "Tape":
        if start == 0 and stop >= self.size:
            return self
        first = int(self.rows.headcount[:start].sum())
        return self._chosen(slice(start, stop), slice(first, first + int(self.rows.headcount[start:stop].sum())))

    def take(self, rows: Column) -> "Tape":
        """The rows with these indexes, in that order."""
        counts = self.rows.headcount[rows].astype(np.intp)
        shifts = self.first_participants()[rows] - (counts.cumsum() - counts)
        return self._chosen(rows, shifts.repeat(counts) + np.arange(counts.sum()))

    def with_players(self, players: Column) -> "Tape":
        return Tape(self.rows, self.participants._replace(player=players))

    def in_order(self) -> "Tape":
        """Sorted by moment. The sort is stable, so versions of one row stay oldest first."""
        order = np.lexsort((self.rows.origin, self.rows.at_us))
        return self if (order[1:] > order[:-1]).all() else self.take(order)

    def moment(self, row: int) -> Moment:
        return Moment(int(self.rows.at_us[row]), int(self.rows.origin[row]))

    def rows_before(self, moment: Moment) -> int:
        return count_before(self.rows.at_us, self.rows.origin, moment)

    def by_era(self, eras: Sequence[Era], values: Sequence[float]) -> Column:
        """For each row, the value that goes with its era."""
        edges = [0, *(self.rows_before(era.start) for era in eras[1:]), self.size]
        return np.repeat(np.array(values, float), np.diff(edges))

    def known_at(self, position: int) -> Column:
        """Which rows were the truth, as it was known at a position."""
        return (self.rows.known_from <= position) & (position < self.rows.known_until)

    def first_participants(self) -> Column:
        """For each row, where its participants start."""
        starts: Column = self.rows.headcount.cumsum(dtype=np.intp) - self.rows.headcount
        return starts

    def for_each_participant(self, by_row: Column) -> Column:
        return by_row.repeat(self.rows.headcount)

    def involving(self, slots: Sequence[int]) -> Column:
        """Which rows have any of these players."""
        found, players = np.zeros(self.size, bool), self.participants.player
        if len(hits := np.flatnonzero(players == slots[0] if len(slots) == 1 else np.isin(players, slots))):
            found[self.first_participants().searchsorted(hits, "right") - 1] = True
        return found

    def players_by_row(self) -> list[list[Any]]:
        players, starts = self.participants.player.tolist(), self.first_participants().tolist()
        return [players[start : start + n] for start, n in zip(starts, self.rows.headcount.tolist(), strict=True)]

    def effort(self) -> int:
        return min(int(effort_of_a_match(self.rows.headcount.astype(np.int64)).sum()), LAST_POSITION)

    def columns(self) -> dict[str, Column]:
        return self.rows._asdict() | self.participants._asdict()

    def _chosen(self, rows: slice | Column, participants: slice | Column) -> "Tape":
        return Tape(
            Rows(*[column[rows] if len(column) else column for column in self.rows]),
            Participants(*[column[participants] if len(column) else column for column in self.participants]),
        )


def count_before(times_us: Column, origins: Column, moment: Moment) -> int:
    """Among moments that are in order."""
    low, high = times_us.searchsorted(moment.at_us), times_us.searchsorted(moment.at_us, "right")
    return int(low + origins[low:high].searchsorted(moment.position))


def effort_of_a_match(players: Any) -> Any:
    """About how many duels take as long to rate, if each two players are compared. It takes a count, or a column."""
    return (players * (players + 30) + 63) // 64


def _length(columns: dict[str, Column], name: str) -> int:
    return len(columns["at_us" if name in Rows._fields else "player"])


EMPTY = Tape.of({name: np.empty(0, dtype) for name, dtype in TYPES.items()})
