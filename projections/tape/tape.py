"""The tape: one kit's history as columns, in order of play.

Rows are never removed. A ruling ends a row and adds its successor, so one tape replays what was known at any position.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.values import LAST_POSITION
from rating_ledger.projections.records import Column

STILL_TRUE = LAST_POSITION + 1


class Rows(NamedTuple):
    """An entry for each match, import and adjustment."""

    at_us: Column
    origin: Column  # The position of the first event about it, which breaks ties in time.
    known_from: Column
    known_until: Column
    kind: Column
    headcount: Column
    value: Column  # A match's duration, an import's rating or an adjustment's delta.
    games: Column  # These two are an import's.
    season_games: Column


class Participants(NamedTuple):
    """An entry for each player of each row in turn, best place first."""

    player: Column  # A slot in the kit's roster or, until the rows are enrolled there, an id.
    side: Column
    place: Column


# Widest first, so that every column of a stored tape is aligned.
TYPES = {
    **{"at_us": "<i8", "value": "<f8", "origin": "<i4", "known_from": "<i4", "known_until": "<i4", "games": "<i4"},
    **{"season_games": "<i4", "player": "<u4", "headcount": "<u2", "side": "<u2", "place": "<u2", "kind": "u1"},
}
_MOSTLY_ZERO = ("games", "season_games")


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
        rows = map(np.concatenate, zip(*(tape.rows for tape in tapes), strict=True))
        participants = map(np.concatenate, zip(*(tape.participants for tape in tapes), strict=True))
        return cls(Rows(*rows), Participants(*participants))

    @classmethod
    def from_bytes(cls, data: bytes, slots: int) -> "Tape":
        """Compiled code checks no bounds, so this does, for a kit of so many `slots`."""
        size, headcount, has_all_columns, _ = np.frombuffer(data, "<u4", 4).tolist()
        columns, offset = {}, 16
        for name, dtype in TYPES.items():
            if name in _MOSTLY_ZERO and not has_all_columns:
                columns[name] = np.zeros(size, dtype)
            else:
                columns[name] = np.frombuffer(data, dtype, size if name in Rows._fields else headcount, offset)
                offset += columns[name].nbytes
        if offset != len(data) or columns["headcount"].sum() != headcount or columns["player"].max() >= slots:
            raise ValueError("not a tape")
        return cls.of(columns)

    def to_bytes(self) -> bytes:
        columns = self.rows._asdict() | self.participants._asdict()
        has_all_columns = any(np.count_nonzero(columns[name]) for name in _MOSTLY_ZERO)
        header = np.array([self.size, len(self.participants.player), has_all_columns, 0], "<u4")
        stored = [columns[name] for name in TYPES if has_all_columns or name not in _MOSTLY_ZERO]
        return b"".join([column.tobytes() for column in [header, *stored]])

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
        return Tape(self.rows, Participants(players, self.participants.side, self.participants.place))

    def in_order(self) -> "Tape":
        """Sorted by moment. The sort is stable, so versions of one row stay oldest first."""
        order = np.lexsort((self.rows.origin, self.rows.at_us))
        return self if (order[1:] > order[:-1]).all() else self.take(order)

    def moment(self, row: int) -> Moment:
        return Moment(int(self.rows.at_us[row]), int(self.rows.origin[row]))

    def rows_before(self, moment: Moment) -> int:
        low, high = self.rows.at_us.searchsorted(moment.at_us), self.rows.at_us.searchsorted(moment.at_us, "right")
        return int(low + self.rows.origin[low:high].searchsorted(moment.position))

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

    def _chosen(self, rows: slice | Column, participants: slice | Column) -> "Tape":
        return Tape(
            Rows(*[column[rows] for column in self.rows]),
            Participants(*[column[participants] for column in self.participants]),
        )


EMPTY = Tape.of({name: np.empty(0, dtype) for name, dtype in TYPES.items()})
