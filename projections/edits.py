"""From events to the rows of each kit's tape that they add and end."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain import match
from rating_ledger.domain.admission import MatchStatus, Past, subject_of
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.events import (
    Event,
    EventRetracted,
    MatchCorrected,
    MatchRuling,
    RatingAdjusted,
    RatingImported,
)
from rating_ledger.domain.values import to_us
from rating_ledger.projections.rows import NUMBER_TYPES, Row, Rows, match_row
from rating_ledger.projections.tape import ALIVE, EMPTY, Column, Tape

End = tuple[int, int, int]
"""The time and origin of a row, and the position at which it died."""


class Edits(NamedTuple):
    """What some events do to one kit's tape, in log order."""

    rows: Tape = EMPTY  # Their `a` and `b` are places in `players`.
    players: Sequence[str] = ()
    ends: Sequence[End] = ()

    def earliest(self) -> Moment:
        added = zip(self.rows.at_us.tolist(), self.rows.origin.tolist(), strict=True)
        return min([*added, *((at_us, origin) for at_us, origin, _ in self.ends)])

    def seated(self, slots: Column) -> Tape:
        """The rows to add, in order of play, given the slot of each of `players`."""
        return self.rows._replace(a=slots.take(self.rows.a), b=slots.take(self.rows.b)).in_order()


class Editor:
    """Gathers the edits of all kits."""

    def __init__(self) -> None:
        # Rows' kits and players stay as text until the end: numbering them in one go keeps the table in the cache.
        self._names: list[tuple[str, ...]] = []
        self._columns: list[array[Any]] = [array(code) for code in f"{NUMBER_TYPES}ii"]  # Then origin and born.
        self._ends: defaultdict[str, list[End]] = defaultdict(list)

    def add_row(self, row: Row, origin: int, born: int) -> None:
        self._names.append(row[:3])
        for column, cell in zip(self._columns, (*row[3:], origin, born), strict=True):
            column.append(cell)

    def add_matches(self, rows: Rows, first: int) -> None:
        """New matches, at the positions from `first` on."""
        self._names.append(("\0".join(rows.kit), "\0".join(rows.a), "\0".join(rows.b)))
        positions = np.arange(first, first + len(rows.kit), dtype=np.int32)
        added: Any = *rows[3:], positions, positions
        for column, cells in zip(self._columns, added, strict=True):
            column.frombytes(cells.tobytes())

    def add_event(self, event: Event, position: int, past: Past) -> None:
        """An event other than a new match. `past` already includes it."""
        if isinstance(event, RatingImported | RatingAdjusted):
            self.add_row(_own_row(event), position, position)
        elif isinstance(event, EventRetracted):
            target = past.at(event.target_position)
            if target and isinstance(target.event, RatingImported | RatingAdjusted):
                self._ends[target.event.kit].append((to_us(target.event.at), target.position, position))
        elif isinstance(event, MatchCorrected | MatchRuling):
            records = past.about(subject_of(event))
            old, new = MatchStatus.of(records[:-1]), MatchStatus.of(records)
            if old.facts is not new.facts or bool(old.voids) != bool(new.voids):
                self._ends[old.facts.kit].append((to_us(old.facts.at), old.origin, position))
                self.add_row(match_row(new.facts, bool(new.voids)), new.origin, position)

    def by_kit(self) -> dict[str, Edits]:
        kit_numbers, player_numbers = (defaultdict[str, int](count().__next__) for _ in range(2))
        kits, a, b = (self._numbered(*job) for job in enumerate((kit_numbers, player_numbers, player_numbers)))
        at_us, value, kind, games, season_games, origin, born = map(np.asarray, self._columns)
        tape = Tape(at_us, value, origin, born, np.full(len(kits), ALIVE, np.int32), a, b, games, season_games, kind)
        edits = {kit: Edits(ends=ends) for kit, ends in self._ends.items()}
        names, scratch = list(player_numbers), np.empty(len(player_numbers), np.uint32)
        for kit, number in kit_numbers.items():
            rows, players = _renumbered(tape.take((kits == number).nonzero()[0]), scratch)
            edits[kit] = Edits(rows, list(map(names.__getitem__, players.tolist())), self._ends.get(kit, ()))
        return edits

    def _numbered(self, field: int, numbers: defaultdict[str, int]) -> Column:
        names = chain.from_iterable(texts[field].split("\0") for texts in self._names)
        return np.fromiter(map(numbers.__getitem__, names), np.uint32, len(self._columns[0]))


def _renumbered(rows: Tape, scratch: Column) -> tuple[Tape, Column]:
    """The rows with their players numbered from 0 as they first appear, and each one's former number."""
    named, turns = np.empty(2 * rows.size, np.uint32), np.arange(2 * rows.size, dtype=np.uint32)
    named[::2], named[1::2] = rows.a, rows.b
    scratch.put(named[::-1], turns[::-1])  # The last write stays: each player's first turn.
    players = named[scratch.take(named) == turns]
    scratch.put(players, turns[: len(players)])
    return rows._replace(a=scratch.take(rows.a), b=scratch.take(rows.b)), players


def _own_row(event: RatingImported | RatingAdjusted) -> Row:
    about = event.kit, event.player, event.player, to_us(event.at)
    if isinstance(event, RatingAdjusted):
        return Row(*about, event.delta, match.ADJUSTMENT)
    return Row(*about, event.rating, match.IMPORT, event.games, event.season_games or 0)
