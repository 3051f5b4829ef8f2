"""The transactions that every use of a ledger runs in, with its derived data up to date."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from eventsourcing.persistence import StoredEvent

from rating_ledger.adapters.database.database import Database
from rating_ledger.adapters.database.schema import STREAM, TAPE_AHEAD
from rating_ledger.adapters.database.sql import Session
from rating_ledger.adapters.lazy import lazy_modules
from rating_ledger.adapters.store.calendars import CalendarCache
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.editions import is_of_a_later_version
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.adapters.store.transaction import Gather, Transaction
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.events import RulesChanged
from rating_ledger.domain.rules import RuleSet
from rating_ledger.projections.tape.sizes import Sizes

if TYPE_CHECKING:
    from rating_ledger.adapters import engines
    from rating_ledger.adapters.store import batch, long_rulings, projector, rebuild, rerating
else:
    batch, long_rulings, projector, rebuild = lazy_modules(__package__, "batch long_rulings projector rebuild")
    (engines,) = lazy_modules("rating_ledger.adapters", "engines")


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
                self.rebuild_in_place(session, QUIET)
        return is_new

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self.database.reading() as session:
            log = Log(session)
            if log.edition.tracked == log.head.position:
                yield self._transaction(log, log.head.position)
                return
        with self.writing():
            pass
        with self.database.reading() as session:
            log = Log(session)
            yield self._transaction(log, log.edition.tracked or 1)

    @contextmanager
    def writing(self, catch_up: bool = True, patient: bool = False) -> Iterator[Transaction]:
        """Finishes first whatever an upgrade or an import left undone in the derived data."""
        while True:
            with self.database.writing(patient) as session:
                log = Log(session)
                if (tracked := self._usable_up_to(log)) is not None:
                    transaction = self._transaction(log, tracked)
                    if tracked < transaction.head and catch_up:
                        projector.Projection(transaction.batch(), tracked, tracked, self.sizes).write()
                        transaction.tracked = transaction.head
                    yield transaction
                    return
            self.rebuild(QUIET, unless_after=log.edition.number)

    @contextmanager
    def storing(self, gather: Gather) -> Iterator[tuple[Transaction, "projector.Projection | rerating.Rerating"]]:
        """Store and rate some events: at once, or if that would take long, as a long job. The block's end commits."""
        with suppress(batch.TooLong):
            while True:
                with engines.warming_up_if_cold(), self.writing() as transaction:
                    events = gather(replace(transaction, is_hurried=True))
                    rated = projector.Projection(events, events.start, transaction.tracked, self.sizes, hurried=True)
                    if events.size:
                        rated.write()
                    yield transaction, rated
                    return
        with long_rulings.storing(self, gather) as stored:
            yield stored

    def rebuild(self, work: Work, unless_after: int | None = None) -> int:
        position = rebuild.beside(self.database, self.sizes, work, unless_after)
        self._calendars.clear()
        return position

    def rebuild_in_place(self, session: Session, work: Work) -> None:
        rebuild.in_place(session, self.sizes, work)
        self._calendars.clear()

    def _usable_up_to(self, log: Log) -> int | None:
        """The position of the read tables, or None if the derived data has to be rebuilt."""
        head, tracked, name = log.head.position, log.edition.tracked, self.database.name
        if tracked is None:
            if is_of_a_later_version(log.session):
                raise StoreError(f"A later rating-ledger has rebuilt {name}. Upgrade this one too.")
            return None
        if tracked > head:
            raise StoreError(
                f"The log of {name} ends at position {head}, but once reached {tracked}: position {head + 1} is gone. "
                "Restore a backup, or accept the loss with `rating-ledger rebuild`."
            )
        return tracked if tracked == head or log.recorder.max_tracking_id(TAPE_AHEAD) == head else None

    def _transaction(self, log: Log, tracked: int) -> Transaction:
        calendar = self._calendars.of(log)
        if not calendar.eras:
            raise StoreError(f"{self.database.name}: its index is damaged. `rating-ledger rebuild` mends it.")
        return Transaction(log, calendar.known_at(log.head.position), self.sizes, tracked)
