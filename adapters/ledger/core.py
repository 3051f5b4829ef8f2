"""Opening a ledger, and the transactions that every use case runs in."""

import getpass
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from rating_ledger.adapters.files.rules import Rules, RulesSource
from rating_ledger.adapters.store.calendars import CalendarCache
from rating_ledger.adapters.store.connect import database_at
from rating_ledger.adapters.store.database import Database
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.adapters.store.schema import FORMAT, TAPE_AHEAD
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import BadInput, Conflict, NotFound, StoreError
from rating_ledger.domain.events import Recorded, RulesChanged
from rating_ledger.domain.values import checked_id, from_us, to_us, utc
from rating_ledger.projections.sizes import Sizes

When = datetime | str
"""An aware datetime, or an RFC 3339 string."""
KnownAt = int | When
"""A position in the log, or a time of recording."""


def now() -> datetime:
    return from_us(now_us())


def time_of(value: When, name: str) -> datetime:
    try:
        return utc(value)
    except ValueError as error:
        raise BadInput(f"{name}: {error}") from None


@dataclass
class Snapshot:
    """One transaction's view of the ledger."""

    log: Log
    calendar: Calendar
    tracked: int  # The position of the read tables. Only a running import leaves them behind the log.

    @property
    def tables(self) -> Tables:
        return Tables(self.log.session, self.calendar.known_at(self.tracked), self.tracked)

    def position_of(self, known_at: KnownAt | None, name: str = "known_at") -> int:
        head = self.log.head.position
        if known_at is None:
            return head
        if isinstance(known_at, int):
            if not 1 <= known_at <= head:
                raise BadInput(f"{name}: there is no position {known_at}. The log runs from 1 to {head}.")
            return known_at
        # Before the ledger existed nothing was known, which is what its opening rules alone give.
        return max(1, self.log.position_at(to_us(time_of(known_at, name))))


class LedgerCore:
    def __init__(self, database: Database, actor: str | None, sizes: Sizes) -> None:
        self.actor = checked_id(actor, "actor") if actor is not None else _login_name()
        self._database, self._sizes = database, sizes
        self._calendars = CalendarCache()
        self.created = False  # Whether opening it made it.

    @classmethod
    def open(
        cls,
        target: str | PathLike[str] = "ratings.db",
        *,
        create: bool = True,
        rules: RulesSource | None = None,
        actor: str | None = None,
        lock_timeout: float = 60,
        sizes: Sizes = Sizes(),  # noqa: B008
    ) -> Self:
        """Open the ledger at a path or a postgresql:// URL, creating it if there is none.

        A new ledger gets `rules` (by default `tiered`). For one that exists, `rules` must be those in
        force: opening never changes them. `actor` is recorded with each event, and defaults to the login name.
        """
        wanted = None if rules is None else Rules.load(rules)
        ledger = cls(database_at(target, lock_timeout), actor, sizes)
        try:
            found = ledger._database.stored_format()
            if found is None and not create:
                raise NotFound(
                    f"There is no ledger at {ledger.location}. Create it with `rating-ledger init`, or name "
                    "another with --db."
                )
            if found != FORMAT:
                ledger._migrate(wanted or Rules.preset("tiered"))
            if wanted and ledger.rules() != wanted:
                raise Conflict(f"{ledger.location} exists, with other rules. Change them with `rules apply`.")
        except BaseException:
            ledger.close()
            raise
        return ledger

    @property
    def location(self) -> str:
        """The path or URL, without any password."""
        return self._database.name

    @property
    def path(self) -> Path | None:
        """The file of a SQLite ledger."""
        return self._database.path

    @property
    def position(self) -> int:
        """The last position in the log."""
        with self._database.reading() as session:
            return Log(session).head.position

    def rules(self) -> Rules:
        """The rules now in force."""
        with self._reading() as snapshot:
            return Rules.load(snapshot.calendar.rules)

    def rebuild(self, work: Work = QUIET) -> int:
        """Derive the tape and read tables again from the log alone, and give the position reached.

        Readers see the old state until it is done; writers wait.
        """
        with self._database.writing() as session:
            log = Log(session)
            self._rebuild(log, work)
        return log.head.position

    def opener(self, lock_timeout: float | None = None) -> Callable[[], Self]:
        """A function that opens this ledger again. It can be pickled, for another process."""
        settings: dict[str, Any] = {
            "actor": self.actor,
            "sizes": self._sizes,
            "lock_timeout": self._database.lock_timeout if lock_timeout is None else lock_timeout,
        }
        return partial(type(self).open, self._database.target, create=False, **settings)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _migrate(self, rules: Rules) -> None:
        with self._database.migrating() as (session, is_new):
            if is_new:
                opening = Recorded(1, now(), self.actor, RulesChanged(rules=rules, retroactive=True))
                Log(session).store.put([opening], actor=self.actor)  # type: ignore[list-item]
                self._rebuild(Log(session), QUIET)
        self.created = is_new

    @contextmanager
    def _reading(self) -> Iterator[Snapshot]:
        with self._database.reading() as session:
            log = Log(session)
            if log.tracked() == log.head.position:
                yield self._snapshot(log, log.head.position)
                return
        with self._writing():
            pass
        with self._database.reading() as session:
            log = Log(session)
            yield self._snapshot(log, log.tracked() or 1)

    @contextmanager
    def _writing(self, catch_up: bool = True) -> Iterator[Snapshot]:
        """Finishes first whatever an upgrade or an import left undone in the derived data."""
        with self._database.writing() as session:
            log = Log(session)
            head, tracked = log.head.position, log.tracked()
            if tracked is not None and tracked > head:
                raise StoreError(
                    f"The log of {self.location} ends at position {head}, but once reached {tracked}: position "
                    f"{head + 1} is gone. Restore a backup, or accept the loss with `rating-ledger rebuild`."
                )
            if tracked is None or (tracked < head and log.recorder.max_tracking_id(TAPE_AHEAD) != head):
                self._rebuild(log, QUIET)
                tracked = head
            snapshot = self._snapshot(log, tracked)
            if tracked < head and catch_up:
                from rating_ledger.adapters.store.batch import Batch
                from rating_ledger.adapters.store.projector import Projection

                Projection(Batch(log, snapshot.calendar), tracked, self._sizes).write()
                snapshot.tracked = head
            yield snapshot

    def _rebuild(self, log: Log, work: Work) -> None:
        # Imported late, like all that needs numpy: a plain read should not pay for loading it.
        from rating_ledger.adapters.store.rebuild import rebuild

        rebuild(log, self._sizes, work)
        self._calendars.clear()

    def _snapshot(self, log: Log, tracked: int) -> Snapshot:
        calendar = self._calendars.of(log)
        if not calendar.eras:
            raise StoreError(f"{self.location}: its index is damaged. `rating-ledger rebuild` mends it.")
        return Snapshot(log, calendar.known_at(log.head.position), tracked)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "unknown"
