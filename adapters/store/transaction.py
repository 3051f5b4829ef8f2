"""One consistent view of the ledger, with its derived data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from rating_ledger.adapters.database.sql import Session
from rating_ledger.adapters.lazy import lazy_modules
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.names import names_of
from rating_ledger.adapters.store.past import Past
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.tape.sizes import Sizes
from rating_ledger.projections.views.naming import Names

if TYPE_CHECKING:
    from rating_ledger.adapters.store import batch, tapes
    from rating_ledger.projections.tape.chunks import KitTape
else:
    batch, tapes = lazy_modules(__package__, "batch tapes")


@dataclass
class Transaction:
    log: Log
    calendar: Calendar
    sizes: Sizes
    tracked: int  # The position of the read tables. Only a running import leaves them behind the log.
    is_hurried: bool = False  # It holds the write lock, so work that proves to be long should raise `TooLong`.

    @property
    def session(self) -> Session:
        return self.log.session

    @property
    def head(self) -> int:
        return self.log.head.position

    @property
    def tables(self) -> Tables:
        return Tables(self.session, self.calendar.known_at(self.tracked), self.tracked)

    @cached_property
    def names(self) -> Names:
        return Names(partial(names_of, self.session))

    @property
    def tapes(self) -> "tapes.Tapes":
        return tapes.Tapes(self.session, self.sizes)

    @property
    def stored_timeline(self) -> Timeline | None:
        """The one that the tape's snapshots are of, if they are up to date."""
        return Timeline.of(self.calendar, self.head) if self.tracked == self.head else None

    def load(self, kit: str | None = None) -> "list[KitTape]":
        """The tape of one kit, or with None of each."""
        return list(map(self.tapes.load, self.tables.kits() if kit is None else [kit]))

    def batch(self, start: int | None = None) -> "batch.Batch":
        """To add events after the head, or as if after an earlier position."""
        return batch.Batch(Past(self.log, self.calendar, start))


Gather = Callable[[Transaction], "batch.Batch"]
"""It gives the events to store next. A long job calls it again each time that it catches up."""
