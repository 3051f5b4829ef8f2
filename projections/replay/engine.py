"""The fold's entry points, and the containers on which they run fastest. This engine runs them uncompiled."""

from typing import Any

from rating_ledger.domain.settings import Settings
from rating_ledger.projections.records import Column, to_array, to_objects
from rating_ledger.projections.replay.fold import cross, fold, show
from rating_ledger.projections.tape.tape import Participants, Rows, Tape


class Engine:
    fold: Any = staticmethod(fold)
    cross: Any = staticmethod(cross)
    show: Any = staticmethod(show)

    @staticmethod
    def settings(rules: Settings) -> Settings:
        return rules

    def columns(self, rows: Tape) -> Tape:
        return Tape(Rows(*map(self.numbers, rows.rows)), Participants(*map(self.numbers, rows.participants)))

    def numbers(self, column: Column) -> Any:
        return column.tolist()

    def blank(self, record: type, size: int) -> Any:
        return [record() for _ in range(size)]

    def records(self, record: type, array: Column) -> Any:
        """A copy of `array` for the fold to work in."""
        return to_objects(record, array)

    def array(self, record: type, records: Any, which: Column | None = None) -> Column:
        """The fold's records, or those with some indexes, as an array."""
        return to_array(record, records if which is None else map(records.__getitem__, which.tolist()))


UNCOMPILED = Engine()
