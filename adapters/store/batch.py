"""Events on their way into the log, seen together with those that are already there."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, count, pairwise
from typing import Any

import numpy as np

from rating_ledger.adapters.store.blocks import NO_ROW, Block
from rating_ledger.adapters.store.codec import Encoded, decode
from rating_ledger.adapters.store.log import Log, Stored, recorded
from rating_ledger.adapters.store.recorder import chained, now_us
from rating_ledger.adapters.store.schema import events, subjects
from rating_ledger.domain.admission import (
    BAN,
    CALENDAR,
    EVENT_ID,
    FUTURE_ALLOWANCE_US,
    MATCH,
    MatchStatus,
    duplicate_of,
)
from rating_ledger.domain.calendar import Calendar, CalendarEvent, Era, with_change
from rating_ledger.domain.errors import NotFound, StoreError, quoted, suggest
from rating_ledger.domain.events import Identified, MatchVoided, Recorded, RulesChanged
from rating_ledger.domain.values import LAST_POSITION
from rating_ledger.projections.edits import Editor


class Batch:
    """Gathers what its events add to the log, the subject index, the tape and the calendar.

    It writes nothing until asked, so previews and checks use it too. `position` is the last one
    taken; starting below the head hides all that was recorded later.
    """

    def __init__(self, log: Log, calendar: Calendar, position: int | None = None) -> None:
        self.log, self.calendar = log, calendar
        self.start = self.position = log.head.position if position is None else position
        self.now_us = now_us()
        self.recorded_us = max(self.now_us, log.head.recorded_us)
        self.eras: Sequence[Era] = calendar.eras
        self._topics, self._payloads, self._actors, self._subjects = (list[str]() for _ in range(4))
        self._further_subjects: list[tuple[str, int]] = []
        self.editor = Editor()
        self.calendar_records: list[Recorded] = []
        self._fetched: set[str] = set()
        self._positions: dict[str, list[int]] = {}
        self._stored: dict[int, Stored] = {}
        self._decoded: dict[int, Recorded] = {}
        self._kept: tuple[dict[str, list[int]], dict[int, Stored]] = {}, {}

    @property
    def size(self) -> int:
        return self.position - self.start

    def fetch(self, wanted: Iterable[str]) -> None:
        """Load the events about many subjects in one query."""
        if new := set(wanted) - self._fetched:
            self._fetched |= new
            if kept := new & self._kept[0].keys():
                self._positions |= {subject: self._kept[0][subject] for subject in kept}
                new -= kept
            # Position 1 holds the rules, which are never looked up, so a first import asks nothing.
            found = [hit for hit in self.log.about(list(new)) if hit[1] <= self.start] if self.start > 1 else []
            for subject, position in reversed(found):
                self._positions.setdefault(subject, []).insert(0, position)
            if found:
                self._stored |= {row[0]: row for row in self.log.stored(position for _, position in found)}

    def about(self, subject: str) -> list[Recorded]:
        self.fetch([subject])
        return [record for record in map(self.at, self._positions.get(subject, ())) if record]

    def at(self, position: int) -> Recorded | None:
        if position not in self._decoded:
            if position > self.position or not (stored := self._row(position)):
                return None
            self._decoded[position] = recorded(stored)
        return self._decoded[position]

    def match(self, match_id: str) -> MatchStatus:
        if records := self.about(MATCH + match_id):
            return MatchStatus.of(records)
        near = set(self.log.match_ids_like(match_id)) - {match_id}
        raise NotFound(f"There is no match {quoted(match_id)}.{suggest(match_id, near)}")

    def offer(self, encoded: Encoded, actor: str, retracted_later: Container[int] = ()) -> tuple[int, bool]:
        """The event's position, and whether it is a duplicate. Its subject must have been fetched."""
        topic, payload, subject, row = encoded
        earlier = self._positions.get(subject)
        if row and earlier and (first := self._row(earlier[0])) and first[2] == payload:
            return earlier[0], True
        if earlier or not row or self._is_future(row.at_us):
            event = decode(self.position + 1, topic, payload)
            if (position := duplicate_of(event, self, self.now_us, retracted_later)) is not None:
                return position, True
        self.add(encoded, actor)
        return self.position, False

    def doubts(self, block: Block, repeated: Iterable[int] = ()) -> list[int]:
        """Which events must be offered one by one. The rest, nearly all, are new matches that nothing could refuse."""
        doubted = (np.asarray(block.rows.kind) == NO_ROW.kind) | self._is_future(np.asarray(block.rows.at_us))
        if self._positions:
            doubted |= np.fromiter(map(self._positions.__contains__, block.subjects), bool, len(block))
        return sorted({*np.flatnonzero(doubted).tolist(), *repeated})

    def around(self, block: Block, doubts: Iterable[int], actor: str | None) -> Iterator[int]:
        """Take the matches between the `doubts` in bulk, and yield each of those for the caller to deal with.

        With no `actor`, the matches are only counted: such a batch checks, and cannot be written.
        """
        for last, index in pairwise([-1, *doubts, len(block)]):
            run, first = slice(last + 1, index), self.position + 1
            self.position += index - last - 1
            if actor is not None and self.position >= first:
                self._topics += block.topics[run]
                self._payloads += block.payloads[run]
                self._subjects += block.subjects[run]
                self._actors += [actor] * (index - last - 1)
                self.editor.add_matches(block.rows.take(run), first)
            if index < len(block):
                yield index

    def add(self, encoded: Encoded, actor: str) -> None:
        """Take an event without question."""
        topic, payload, subject, row = encoded
        position = self.position = self.position + 1
        self._topics.append(topic)
        self._payloads.append(payload)
        self._actors.append(actor)
        self._subjects.append(subject)
        self._stored[position] = position, topic, payload, self.recorded_us, actor
        self._positions.setdefault(subject, []).append(position)
        if row:
            self.editor.add_row(row, position, position)
            return
        record = self.at(position)
        assert record
        event = record.event
        if isinstance(event, Identified) and event.event_id is not None:
            self._positions.setdefault(EVENT_ID + event.event_id, []).append(position)
            self._further_subjects.append((EVENT_ID + event.event_id, position))
        if isinstance(event, MatchVoided) and event.ban_position is not None:
            self._further_subjects.append((f"{BAN}{event.ban_position}", position))
        if isinstance(event, CalendarEvent):
            self._further_subjects.append((CALENDAR, position))
            self.calendar_records.append(record)
        if isinstance(event, RulesChanged):
            self.eras = with_change(self.eras, event, position)
        self.editor.add_event(event, position, self)

    def holds(self, encoded: Encoded) -> bool:
        """Whether anything is recorded about the event's subject, which must have been fetched."""
        return encoded.subject in self._positions

    def carry_on(self, keep: Container[str]) -> None:
        """Free the memory of a batch that will never be written, except for the matches to `keep`."""
        positions, rows = self._kept
        for subject, found in self._positions.items():
            if subject[0] != MATCH or subject in keep:
                positions[subject] = found
                rows.update((p, row) for p in found if p not in rows and (row := self._row(p)))
        self._positions, self._stored, self._fetched = {}, {}, set()
        self._decoded, self.editor = {}, Editor()
        for column in (self._topics, self._payloads, self._actors, self._subjects, self._further_subjects):
            column.clear()

    def write_log(self) -> None:
        if self.position > LAST_POSITION:
            raise StoreError(f"A ledger holds at most {LAST_POSITION:,} events.")
        entries = zip(self._topics, self._payloads, self._actors, strict=True)
        self.log.session.insert(events, chained(self.log.head, self.recorded_us, entries))

    def subjects(self) -> Iterator[tuple[str, int]]:
        """What the batch adds to the subject index."""
        return chain(zip(self._subjects, count(self.start + 1)), self._further_subjects)

    def write_subjects(self) -> None:
        self.log.session.insert(subjects, self.subjects())

    def _is_future(self, at_us: Any) -> Any:
        """It takes one time, or a column of them."""
        return at_us > self.now_us + FUTURE_ALLOWANCE_US

    def _row(self, position: int) -> Stored | None:
        known = self._stored.get(position) or self._kept[1].get(position)
        return known or next(iter(self.log.stored([position])), None)
