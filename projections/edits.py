"""From events to the rows of each kit's tape that they add and end."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain import match
from rating_ledger.domain.admission import MatchStatus, Past, subject_of
from rating_ledger.domain.events import (
    Event,
    EventRetracted,
    MatchCorrected,
    MatchRuling,
    RatingAdjusted,
    RatingImported,
)
from rating_ledger.domain.values import to_us
from rating_ledger.projections.rows import Row, Rows, match_row
from rating_ledger.projections.tape import ALIVE, EMPTY, Column, Tape

End = tuple[int, int, int]
"""The time and origin of a row, and the position at which it died."""


class Edits(NamedTuple):
    """What some events do to one kit's tape, in log order."""

    rows: Tape = EMPTY  # Their slots are still to be filled in.
    players: Sequence[str] = ()  # Two for each row.
    ends: Sequence[End] = ()

    def seated(self, slots: Column) -> Tape:
        """The rows to add, in order of play, given the slot of each of `players`."""
        return self.rows._replace(a=slots[::2], b=slots[1::2]).in_order()


class Editor:
    """Gathers the edits of all kits."""

    def __init__(self) -> None:
        self._rows, self._origins, self._born = Rows.of(), array("i"), array("i")
        self._ends: defaultdict[str, list[End]] = defaultdict(list)

    def add_row(self, row: Row, origin: int, born: int) -> None:
        column: Any
        for column, cell in zip((*self._rows, self._origins, self._born), (*row, origin, born), strict=True):
            column.append(cell)

    def add_matches(self, rows: Rows, first: int) -> None:
        """New matches, at the positions from `first` on."""
        column: Any
        positions = array("i", np.arange(first, first + len(rows.kit), dtype=np.int32).tobytes())
        for column, cells in zip((*self._rows, self._origins, self._born), (*rows, positions, positions), strict=True):
            column += cells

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
        rows, size, numbers = self._rows, len(self._origins), defaultdict[str, int](count().__next__)
        kits = np.fromiter(map(numbers.__getitem__, rows.kit), np.int32, size)
        players = np.empty((size, 2), object)
        players[:, 0], players[:, 1] = rows.a, rows.b
        alive = np.full(size, ALIVE)
        tape = Tape.of([rows.at_us, rows.value, self._origins, self._born, alive, kits, kits, *rows[6:], rows.kind])
        edits = {kit: Edits(ends=ends) for kit, ends in self._ends.items()}
        for kit, number in numbers.items():
            (own,) = (kits == number).nonzero()
            edits[kit] = Edits(tape.take(own), players.take(own, 0).ravel().tolist(), self._ends.get(kit, ()))
        return edits


def _own_row(event: RatingImported | RatingAdjusted) -> Row:
    about = event.kit, event.player, event.player, to_us(event.at)
    if isinstance(event, RatingAdjusted):
        return Row(*about, event.delta, match.ADJUSTMENT)
    return Row(*about, event.rating, match.IMPORT, event.games, event.season_games or 0)
