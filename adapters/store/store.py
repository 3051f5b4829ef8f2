"""The transactions that every use of a ledger runs in, with its derived data up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eventsourcing.persistence import StoredEvent

from rating_ledger.adapters.database.database import Database
from rating_ledger.adapters.database.schema import STREAM, TAPE_AHEAD
from rating_ledger.adapters.database.sql import Session
from rating_ledger.adapters.lazy import lazy_modules
from rating_ledger.adapters.store.calendars import CalendarCache
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.past import Past
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.events import RulesChanged
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.tape.sizes import Sizes

if TYPE_CHECKING:
    from rating_ledger.adapters.store import batch, projector, rebuild, tapes
    from rating_ledger.projections.tape.chunks import KitTape
else:
    batch, projector, rebuild, tapes = lazy_modules(__package__, "batch projector rebuild tapes")


@dataclass
class Transaction:
    """One consistent view of the ledger."""

    log: Log
    calendar: Calendar
    sizes: Sizes
    tracked: int  # The position of the read tables. Only a running import leaves them behind the log.

    @property
    def session(self) -> Session:
        return self.log.session

    @property
    def head(self) -> int:
        return self.log.head.position

    @property
    def tables(self) -> Tables:
        return Tables(self.session, self.calendar.known_at(self.tracked), self.tracked)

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


class Store:
    def __init__(self, database: Database, sizes: Sizes) -> None:
        self.database, self.sizes, self._calendars = database, sizes, CalendarCache()

    def migrate(self, rules: RuleSet, actor: str) -> bool:
        """Upgrade the ledger, or create it with `rules`. It says whether it is new."""
        with self.database.migrating() as (session, is_new):
            if is_new:
                topic, payload, _ = encode(RulesChanged(rules=rules, retroactive=True))
                opening = StoredEvent(STREAM, 1, topic, payload.encode())
                Log(session).recorder.insert_events([opening], stamps=[(now_us(), actor)])
                self.rebuild(Log(session), QUIET)
        return is_new

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self.database.reading() as session:
            log = Log(session)
            if log.tracked() == log.head.position:
                yield self._transaction(log, log.head.position)
                return
        with self.writing():
            pass
        with self.database.reading() as session:
            log = Log(session)
            yield self._transaction(log, log.tracked() or 1)

    @contextmanager
    def writing(self, catch_up: bool = True) -> Iterator[Transaction]:
        """Finishes first whatever an upgrade or an import left undone in the derived data."""
        with self.database.writing() as session:
            log = Log(session)
            head, tracked = log.head.position, log.tracked()
            if tracked is not None and tracked > head:
                raise StoreError(
                    f"The log of {self.database.name} ends at position {head}, but once reached {tracked}: position "
                    f"{head + 1} is gone. Restore a backup, or accept the loss with `rating-ledger rebuild`."
                )
            if tracked is None or (tracked < head and log.recorder.max_tracking_id(TAPE_AHEAD) != head):
                self.rebuild(log, QUIET)
                tracked = head
            transaction = self._transaction(log, tracked)
            if tracked < head and catch_up:
                projector.Projection(transaction.batch(), tracked, tracked, self.sizes).write()
                transaction.tracked = head
            yield transaction

    def rebuild(self, log: Log, work: Work) -> None:
        rebuild.rebuild(log, self.sizes, work)
        self._calendars.clear()

    def _transaction(self, log: Log, tracked: int) -> Transaction:
        calendar = self._calendars.of(log)
        if not calendar.eras:
            raise StoreError(f"{self.database.name}: its index is damaged. `rating-ledger rebuild` mends it.")
        return Transaction(log, calendar.known_at(log.head.position), self.sizes, tracked)
