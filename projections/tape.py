"""The tape: one kit's history as columns, in order of play.

Rows are never removed. A void or correction ends a row (`died`) and adds its successor (`born`),
so the same tape replays what was known at any position.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.values import LAST_POSITION

Column = NDArray[Any]
ALIVE = LAST_POSITION + 1

# Widest first, so that every column of a stored chunk is aligned.
_TYPES = [np.dtype(code) for code in ("<i8", "<f8", "<i4", "<i4", "<i4", "<u4", "<u4", "<i4", "<i4", "u1")]
_IMPORT_COLUMNS = (7, 8)
_BYTES_BEFORE_SLOTS = sum(dtype.itemsize for dtype in _TYPES[:5])
_ROW_BYTES = sum(dtype.itemsize for dtype in _TYPES)


class Tape(NamedTuple):
    at_us: Column
    value: Column  # A match's duration, an import's rating or an adjustment's delta.
    origin: Column  # Position of the first event about this row: it breaks ties in time.
    born: Column
    died: Column
    a: Column  # Slots in the kit's roster. They are equal in a row about one player.
    b: Column
    games: Column
    season_games: Column
    kind: Column

    @classmethod
    def of(cls, columns: Iterable[Any]) -> "Tape":
        return cls(*[np.array(column, dtype) for column, dtype in zip(columns, _TYPES, strict=True)])

    @classmethod
    def joined(cls, tapes: Sequence["Tape"]) -> "Tape":
        if len(tapes) == 1:
            return tapes[0]
        return cls(*map(np.concatenate, zip(*tapes, strict=True))) if tapes else EMPTY

    @classmethod
    def from_bytes(cls, data: bytes, size: int, slots: int) -> "Tape":
        has_imports = len(data) == size * _ROW_BYTES
        columns, offset = [], 0
        for index, dtype in enumerate(_TYPES):
            if index in _IMPORT_COLUMNS and not has_imports:
                columns.append(np.zeros(size, dtype))
            else:
                columns.append(np.frombuffer(data, dtype, size, offset))
                offset += size * dtype.itemsize
        # Compiled code checks no bounds, so a damaged slot must not reach it.
        if offset != len(data) or np.frombuffer(data, "<u4", 2 * size, size * _BYTES_BEFORE_SLOTS).max() >= slots:
            raise ValueError("not a tape")
        return cls(*columns)

    def to_bytes(self) -> bytes:
        has_imports = np.count_nonzero(self.games) or np.count_nonzero(self.season_games)
        return b"".join([c.tobytes() for i, c in enumerate(self) if has_imports or i not in _IMPORT_COLUMNS])

    @property
    def size(self) -> int:
        return len(self.at_us)

    def take(self, which: slice | Column) -> "Tape":
        return Tape(*[column[which] for column in self])

    def in_order(self) -> "Tape":
        """Sorted by moment. The sort is stable, so versions of one row stay oldest first."""
        return self.take(np.lexsort((self.origin, self.at_us)))

    def moment(self, row: int) -> Moment:
        return int(self.at_us[row]), int(self.origin[row])

    def rows_before(self, moment: Moment) -> int:
        low, high = self.at_us.searchsorted(moment[0]), self.at_us.searchsorted(moment[0], "right")
        return int(low + self.origin[low:high].searchsorted(moment[1]))

    def standing_at(self, position: int) -> Column:
        """Which rows were the truth as known at a position."""
        return (self.born <= position) & (position < self.died)


EMPTY = Tape.of([[]] * len(_TYPES))
