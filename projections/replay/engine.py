"""The fold's entry points, and the containers on which they run fastest. This engine runs them uncompiled."""

from itertools import starmap
from typing import Any

from rating_ledger.domain.settings import Settings
from rating_ledger.projections.records import Column, to_array, to_objects
from rating_ledger.projections.replay.fold import Span, Workspace, cross, fold, show
from rating_ledger.projections.tape.tape import Details, Participants, Rows, Tape


class Engine:
    cross: Any = staticmethod(cross)
    show: Any = staticmethod(show)

    def fold(self, rules: Settings, tape: Tape, known_at: int, work: Workspace) -> int:
        """It says how many traces were kept."""
        return fold(rules, self.columns(tape), known_at, work, Span(0, tape.size, 0), 0)

    def settings(self, rules: Settings) -> Any:
        return rules

    def columns(self, rows: Tape) -> Tape:
        as_lists = Rows(*map(self.numbers, rows.rows))
        details: Any = list(starmap(Details, as_lists.details))
        return Tape(as_lists._replace(details=details), Participants(*map(self.numbers, rows.participants)))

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
