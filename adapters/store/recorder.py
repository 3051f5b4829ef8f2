"""The eventsourcing library's recorder, on SQLAlchemy Core, with a hash chain through its events."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import repeat
from time import time_ns
from typing import Any, NamedTuple, NoReturn
from uuid import UUID

from eventsourcing.persistence import IntegrityError, ProcessRecorder, StoredEvent, Tracking
from sqlalchemy import select, update

from rating_ledger.adapters.database.database import Begin, within
from rating_ledger.adapters.database.schema import STREAM, events
from rating_ledger.adapters.database.schema import tracking as tracked
from rating_ledger.adapters.database.sql import Among, Session, given
from rating_ledger.adapters.store.mapper import ChainedEvent
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.values import LAST_POSITION, from_us

Stamp = tuple[int, str]
"""The time at which an event is recorded, and its actor."""


class LogRow(NamedTuple):
    """The columns of `events`."""

    position: int
    originator_id: str
    originator_version: int
    topic: str
    recorded_us: int
    actor: str
    hash: bytes
    payload: str


class Head(NamedTuple):
    position: int = 0
    recorded_us: int = -(2**62)
    hash: bytes = bytes(32)


_HEAD = select(events.c.position, events.c.recorded_us, events.c.hash).order_by(events.c.position.desc()).limit(1)
_RANGE = select(events).where(events.c.position.between(given("first"), given("last")))
_NOTIFICATIONS = _RANGE.order_by(events.c.position).limit(given("limit"))
_OF_TOPICS = _NOTIFICATIONS.where(Among(events.c.topic, "topics"))
_TRACKED = select(tracked.c.notification_id).where(tracked.c.application_name == given("name"))
_ADVANCE = (
    update(tracked)
    .where(tracked.c.application_name == given("name"), tracked.c.notification_id < given("position"))
    .values(notification_id=given("position"))
    .returning(tracked.c.notification_id)
)


def now_us() -> int:
    return time_ns() // 1000


def now() -> datetime:
    return from_us(now_us())


def link(previous: bytes, position: int, topic: str, recorded_us: int, actor: str, payload: bytes) -> bytes:
    """An event's hash. No field before the payload can hold a NUL, so the fields cannot run together."""
    return sha256(previous + f"{position}\0{topic}\0{recorded_us}\0{actor}\0".encode() + payload).digest()


def head_of(session: Session) -> Head:
    rows = session.rows(_HEAD)
    return Head(*rows[0]) if rows else Head()


def _chained(head: Head, stored_events: Iterable[StoredEvent], stamps: Iterable[Stamp]) -> Iterator[tuple[Any, ...]]:
    position, _, last = head
    for stored, (recorded_us, actor) in zip(stored_events, stamps, strict=False):
        position += 1
        last = link(last, position, stored.topic, recorded_us, actor, stored.state)
        stream, version = str(stored.originator_id), stored.originator_version
        yield position, stream, version, stored.topic, recorded_us, actor, last, stored.state.decode()


class Recorder(ProcessRecorder):
    def __init__(self, reading: Begin, writing: Begin) -> None:
        self._reading, self._writing = reading, writing

    @classmethod
    def within(cls, session: Session) -> "Recorder":
        return cls(within(session), within(session))

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int]:
        """The one way into the log. It takes `tracking` and `stamps`, and judges nothing: see `Batch`."""
        with self._writing() as session:
            if kwargs.get("tracking"):
                Recorder.within(session).insert_tracking(kwargs["tracking"])
            head = head_of(session)
            if head.position + len(stored_events) > LAST_POSITION:
                raise StoreError(f"A ledger holds at most {LAST_POSITION:,} events.")
            stamps = kwargs.get("stamps") or repeat((max(now_us(), head.recorded_us), ""))
            try:
                session.insert(events, _chained(head, stored_events, stamps))
            except session.dialect.loaded_dbapi.IntegrityError as error:
                raise IntegrityError(str(error)) from None
        return list(range(head.position + 1, head.position + 1 + len(stored_events)))

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> Sequence[StoredEvent]:
        version = events.c.position if originator_id == STREAM else events.c.originator_version
        query = select(events).where(
            events.c.originator_id == str(originator_id),
            version.between(0 if gt is None else gt + 1, LAST_POSITION if lte is None else lte),
        )
        with self._reading() as session:
            rows = session.rows(query.order_by(version.desc() if desc else version).limit(limit))
        return list(map(_notification, rows))

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> Sequence[ChainedEvent]:
        first = 1 if start is None else start + (not inclusive_of_start)
        span = {"first": first, "last": LAST_POSITION if stop is None else stop, "limit": limit}
        with self._reading() as session:
            rows = session.rows(_OF_TOPICS if topics else _NOTIFICATIONS, topics=list(topics), **span)
        return list(map(_notification, rows))

    def max_notification_id(self) -> int | None:
        with self._reading() as session:
            return head_of(session).position or None

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> NoReturn:
        raise NotImplementedError("The ledger is followed by polling its notification log.")

    def insert_tracking(self, tracking: Tracking) -> None:
        name, position = tracking.application_name, tracking.notification_id
        with self._writing() as session:
            if not session.rows(_ADVANCE, name=name, position=position):
                if session.rows(_TRACKED, name=name):
                    raise IntegrityError(f"{name} has already processed position {position}")
                session.insert(tracked, [(name, position)])

    def max_tracking_id(self, application_name: str) -> int | None:
        with self._reading() as session:
            position: int | None = session.value(_TRACKED, name=application_name)
        return position


def _notification(row: LogRow) -> ChainedEvent:
    position, stream, version, topic, recorded_us, actor, digest, payload = row
    originator = stream if stream == STREAM else UUID(stream)
    return ChainedEvent(originator, version, topic, payload.encode(), position, recorded_us, actor, digest)
