"""The eventsourcing library's recorder, on SQLAlchemy Core, with a hash chain through its events."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256
from time import time_ns
from typing import Any, NamedTuple, NoReturn
from uuid import UUID

from eventsourcing.persistence import IntegrityError, ProcessRecorder, StoredEvent, Tracking
from sqlalchemy import select, update

from rating_ledger.adapters.store.mapper import ChainedEvent
from rating_ledger.adapters.store.schema import STREAM, events
from rating_ledger.adapters.store.schema import tracking as tracked
from rating_ledger.adapters.store.sql import Among, Session, given
from rating_ledger.domain.values import LAST_POSITION

Transaction = Callable[[], AbstractContextManager[Session]]
LogRow = tuple[int, str, int, str, int, str, bytes, str]
"""The columns of `events`."""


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


def link(previous: bytes, position: int, topic: str, recorded_us: int, actor: str, payload: str) -> bytes:
    """An event's hash. No field before the payload can hold a NUL, so the fields cannot run together."""
    return sha256(previous + f"{position}\0{topic}\0{recorded_us}\0{actor}\0{payload}".encode()).digest()


def head_of(session: Session) -> Head:
    rows = session.rows(_HEAD)
    return Head(*rows[0]) if rows else Head()


def chained(head: Head, recorded_us: int, entries: Iterable[tuple[str, str, str]]) -> Iterator[LogRow]:
    """The rows that follow `head` in the ledger's stream, from a topic, payload and actor each."""
    position, _, last = head
    for topic, payload, actor in entries:
        position += 1
        last = link(last, position, topic, recorded_us, actor, payload)
        yield position, STREAM, position, topic, recorded_us, actor, last, payload


class Recorder(ProcessRecorder):
    def __init__(self, reading: Transaction, writing: Transaction) -> None:
        self._reading, self._writing = reading, writing

    @classmethod
    def within(cls, session: Session) -> "Recorder":
        return cls(lambda: nullcontext(session), lambda: nullcontext(session))

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int]:
        """Takes `actor` and `tracking`. It checks no rating rule: results go through `Ledger.append`."""
        with self._writing() as session:
            if kwargs.get("tracking"):
                Recorder.within(session).insert_tracking(kwargs["tracking"])
            head, actor = head_of(session), kwargs.get("actor", "")
            entries = [(stored.topic, stored.state.decode(), actor) for stored in stored_events]
            linked = zip(chained(head, max(now_us(), head.recorded_us), entries), stored_events, strict=True)
            rows = [(row[0], str(s.originator_id), s.originator_version, *row[3:]) for row, s in linked]
            try:
                session.insert(events, rows)
            except session.dialect.loaded_dbapi.IntegrityError as error:
                raise IntegrityError(str(error)) from None
        return [row[0] for row in rows]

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
            return list(
                map(_notification, session.rows(query.order_by(version.desc() if desc else version).limit(limit)))
            )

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
