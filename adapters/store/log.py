"""Looking things up in the log, as of one transaction."""

from bisect import bisect_right
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from eventsourcing.persistence import EventStore, JSONTranscoder
from sqlalchemy import func, or_, select

from rating_ledger.adapters.database.schema import STREAM, events, subjects
from rating_ledger.adapters.database.sql import Among, Session, given, literally
from rating_ledger.adapters.store.codec import TOPICS, decode
from rating_ledger.adapters.store.editions import edition_of
from rating_ledger.adapters.store.mapper import LedgerMapper
from rating_ledger.adapters.store.recorder import Head, LogRow, Recorder, head_of
from rating_ledger.domain.admission import CALENDAR, MATCH, subject_of
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.events import Event, MatchCorrected, MatchRuling, Recorded
from rating_ledger.domain.values import from_us
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS

SEPARATOR = "\x1e"  # No JSON holds this character.
_RULING = MATCH.upper()


class Stored(NamedTuple):
    position: int
    topic: str
    payload: str
    recorded_us: int
    actor: str


class Stretch(NamedTuple):
    """Stored events, joined by the database: making an object of each would cost a third of decoding it."""

    first: int
    size: int
    topics: str
    payloads: str


_MAPPER = LedgerMapper(JSONTranscoder())
_e, _s = events.c, subjects.c
_STORED = select(_e.position, _e.topic, _e.payload, _e.recorded_us, _e.actor)
_AT = _STORED.where(Among(_e.position, "positions"))
_CALENDAR = (
    _STORED.join_from(subjects, events, _s.position == _e.position)
    .where(_s.subject == CALENDAR, _s.position >= given("first"))
    .order_by(_s.position)
)
_ABOUT = select(subjects).where(Among(_s.subject, "wanted"))
_RECORDED_US = select(_e.recorded_us).where(_e.position == given("position"))
_HASH = select(_e.hash).where(_e.position == given("position"))
_WHOLE = select(events).where(_e.position > given("after")).order_by(_e.position).limit(BLOCK_EVENTS)
_span = (
    select(_e.topic, _e.payload)
    .where(_e.position.between(given("first"), given("last")))
    .order_by(_e.position)
    .subquery()
)
_STRETCH = select(func.count(), *(func.aggregate_strings(c, SEPARATOR) for c in (_span.c.topic, _span.c.payload)))
_MENTIONS = select(_e.position).where(_e.payload.contains(given("text"), escape="/"))
_FROM = select(_s.subject).where(_s.subject >= given("subject")).order_by(_s.subject).limit(100)
_UP_TO = select(_s.subject).where(_s.subject < given("subject")).order_by(_s.subject.desc()).limit(100)


def recorded(stored: Stored) -> Recorded:
    position, topic, payload, recorded_us, actor = stored
    return Recorded(position, from_us(recorded_us), actor, decode(position, topic, payload))


def key_of(event: Event) -> str:
    """Its subject, as the index has it. Rulings are filed apart, or a bulk void would rewrite every page of matches."""
    return _RULING + event.match_id if isinstance(event, MatchRuling | MatchCorrected) else subject_of(event)


def _topics_of(models: Container[type]) -> list[str]:
    return [name for name, topic in TOPICS.items() if topic.model in models]


class Log:
    """Its session is on the live copies of the derived tables, unless it is given other `copies`."""

    def __init__(self, session: Session, copies: int | None = None) -> None:
        self.head: Head = head_of(session)
        self.edition = edition_of(session)
        self.session = session.using(self.edition.copies if copies is None else copies)
        self.recorder = Recorder.within(session)
        self.store: EventStore[str] = EventStore(_MAPPER, self.recorder)

    def after(self, position: int, limit: int) -> list[Recorded]:
        records: Any = self.store.get(STREAM, gt=position, limit=limit)
        return list(records)

    def first_after(self, position: int, models: Container[type]) -> list[Recorded]:
        """The first event of one of these types, if there is one."""
        topics = _topics_of(models)
        return list(map(_MAPPER.to_domain_event, self.recorder.select_notifications(position + 1, 1, topics=topics)))

    def latest(
        self, models: Collection[type], actor: str | None, texts: Sequence[str], span: range, limit: int
    ) -> list[Recorded]:
        """Newest first: the events of any of these types, by an actor, that hold any of these texts in any case."""
        query = (
            _STORED.where(_e.position >= span.start, _e.position < span.stop).order_by(_e.position.desc()).limit(limit)
        )
        if models:
            query = query.where(Among(_e.topic, "topics"))
        if actor:
            query = query.where(_e.actor == actor)
        if texts:
            query = query.where(or_(*(_e.payload.icontains(literally(text), escape="/") for text in texts)))
        return [recorded(Stored(*row)) for row in self.session.rows(query, topics=_topics_of(models))]

    def stored(self, positions: Iterable[int]) -> list[Stored]:
        return list(map(Stored._make, self.session.rows(_AT, positions=list(positions))))

    def records(self, positions: Iterable[int]) -> list[Recorded]:
        return [recorded(stored) for stored in sorted(self.stored(positions))]

    def calendar_from(self, position: int) -> list[Stored]:
        return list(map(Stored._make, self.session.rows(_CALENDAR, first=position)))

    def about(self, wanted: Sequence[str]) -> list[tuple[str, int]]:
        found = self.filed_under(wanted)
        if match_ids := [subject.removeprefix(MATCH) for subject, _ in found if subject.startswith(MATCH)]:
            rulings = self.filed_under([_RULING + match_id for match_id in match_ids])
            found += [(MATCH + key.removeprefix(_RULING), position) for key, position in rulings]
        return sorted(found)

    def filed_under(self, keys: Sequence[str]) -> list[tuple[str, int]]:
        return self.session.rows(_ABOUT, wanted=list(keys))

    def origins(self, match_ids: Iterable[str]) -> dict[str, int]:
        """The position at which each match was first recorded."""
        found = self.about([MATCH + match_id for match_id in match_ids])
        return {subject.removeprefix(MATCH): position for subject, position in reversed(found)}

    def rows(self) -> Iterator[LogRow]:
        """Every row of the log, whole and unchecked."""
        after = -(2**31)
        while rows := list(map(LogRow._make, self.session.rows(_WHOLE, after=after))):
            yield from rows
            after = rows[-1].position

    def stretch(self, span: range) -> Stretch:
        stretch = Stretch(span[0], *self.session.rows(_STRETCH, first=span[0], last=span[-1])[0])
        if stretch.size != len(span):
            missing = min(set(span) - {row.position for row in self.stored(span)})
            raise StoreError(f"The log has no position {missing}. Restore it from a backup or an export.")
        return stretch

    def hash_at(self, position: int) -> bytes | None:
        digest: bytes | None = self.session.value(_HASH, position=position)
        return digest

    def position_at(self, recorded_us: int) -> int:
        """The last position recorded by then. Recording times never decrease, so they need no index."""
        positions = range(1, self.head.position + 1)
        return bisect_right(positions, recorded_us, key=self.recorded_us)

    def recorded_us(self, position: int) -> int:
        return int(self.session.value(_RECORDED_US, position=position))

    def mentioning(self, text: str) -> list[int]:
        return [position for (position,) in self.session.rows(_MENTIONS, text=literally(text))]

    def match_ids_like(self, match_id: str) -> list[str]:
        """The ids that sort near this one, or near the first half of it."""
        stems = {match_id, match_id.lower(), match_id[: len(match_id) // 2]}
        rows = [row for s in stems for q in (_FROM, _UP_TO) for row in self.session.rows(q, subject=MATCH + s)]
        return [subject.removeprefix(MATCH) for (subject,) in rows if subject.startswith(MATCH)]
