"""Events on their way into the log."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain, count, islice, pairwise, repeat
from operator import itemgetter

import numpy as np
from eventsourcing.persistence import StoredEvent

from rating_ledger.adapters.database.schema import STREAM, subjects
from rating_ledger.adapters.store.blocks import Block
from rating_ledger.adapters.store.codec import Encoded, decode
from rating_ledger.adapters.store.log import Stored, key_of
from rating_ledger.adapters.store.past import Past
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.domain.admission import duplicate_of, further_subjects_of, needs_judging
from rating_ledger.domain.errors import LedgerError
from rating_ledger.domain.events import Event, MatchFinished, Recorded
from rating_ledger.domain.values import from_us
from rating_ledger.projections.tape.edits import Editor
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS


class TooLong(LedgerError):
    """What was begun under the write lock would hold it for too long, and has to be done as a long job."""


class Batch:
    """Gathers what its events add to the log, the subject index and the tape.

    It writes nothing until asked, so previews and checks use it too.
    """

    def __init__(self, past: Past) -> None:
        self.past, self.editor, self.start = past, Editor(), past.position
        self._now_us = now_us()
        self._recorded_us = max(self._now_us, past.log.head.recorded_us)
        self._recorded_at = from_us(self._recorded_us)
        self._topics, self._payloads, self._actors, self._subjects = (list[str]() for _ in range(4))
        self._further_subjects: list[tuple[str, int]] = []
        self.watched: list[int] = []  # The origins of the matches whose traces are wanted.
        self.has_rulings = False  # Or anything else that is not a result.

    @property
    def position(self) -> int:
        return self.past.position

    @property
    def size(self) -> int:
        return self.position - self.start

    def offer(
        self, encoded: Encoded, event: Event | None, actor: str, retracted_later: Container[int] | None = None
    ) -> tuple[int, bool]:
        """The event's position, and whether it is a duplicate. Give `event` if it is at hand, to spare decoding it."""
        first = self.past.first_stored(encoded.subject)
        if first and first.payload == encoded.payload and first.topic.startswith(MatchFinished.__name__):
            return first.position, True  # This makes importing a file again three times as quick.
        event = event or decode(self.position + 1, encoded.topic, encoded.payload)
        if (position := duplicate_of(event, self.past, self._now_us, retracted_later)) is not None:
            return position, True
        self.add(encoded, event, actor)
        return self.position, False

    def to_offer(self, block: Block, also: Iterable[int] = ()) -> list[int]:
        """Which of its events must be offered one by one. Their subjects must have been fetched."""
        is_on_record = np.fromiter(map(self.past.is_on_record, block.subjects), bool, len(block))
        judged = needs_judging(block.is_new_match, is_on_record, block.tape.rows.at_us, self._now_us)
        if (forgotten := self.past.calendar.forgotten).by_salt:
            marked = set(filter(forgotten.when, set(block.tape.participants.player)))
            judged |= [not marked.isdisjoint(players) for players in block.tape.players_by_row()]
        return sorted({*np.flatnonzero(judged).tolist(), *also})

    def add(self, encoded: Encoded, event: Event, actor: str) -> None:
        """Take an event without question."""
        position = self.past.position = self.position + 1
        self._topics.append(encoded.topic)
        self._payloads.append(encoded.payload)
        self._subjects.append(key_of(event))
        self._actors.append(actor)
        self.has_rulings |= type(event) is not MatchFinished
        further = further_subjects_of(event)
        self._further_subjects += zip(further, repeat(position))
        stored = Stored(position, encoded.topic, encoded.payload, self._recorded_us, actor)
        self.past.remember(stored, Recorded(position, self._recorded_at, actor, event), [encoded.subject, *further])
        self.editor.add_event(event, position, self.past)

    def add_all_but(self, block: Block, indexes: Iterable[int], actor: str) -> Iterator[int]:
        """Take the matches around `indexes` in bulk, and yield each of those in its turn for the caller to take."""
        for last, index in pairwise([-1, *indexes, len(block)]):
            if last + 1 < index:
                self._add_matches(block.part(last + 1, index), actor)
            if index < len(block):
                yield index

    def take_over(self, other: "Batch") -> None:
        """Begin with the events of a batch that was gathered earlier. Nothing since may have touched their matches."""
        shift = self.start - other.start
        self._topics, self._payloads = list(other._topics), list(other._payloads)
        self._actors, self._subjects = list(other._actors), list(other._subjects)
        self._further_subjects = [(subject, position + shift) for subject, position in other._further_subjects]
        self.editor, self.has_rulings = other.editor.shifted(shift), other.has_rulings
        self.past.position += other.size

    def subjects(self) -> Iterator[tuple[str, int]]:
        """What the batch adds to the subject index."""
        return chain(zip(self._subjects, count(self.start + 1)), self._further_subjects)

    def write(self) -> None:
        stored = map(StoredEvent, repeat(STREAM), count(self.start + 1), self._topics, map(str.encode, self._payloads))
        stamps = zip(repeat(self._recorded_us), self._actors)
        while block := list(islice(stored, BLOCK_EVENTS)):
            self.past.log.recorder.insert_events(block, stamps=stamps)
        self.past.log.session.insert(subjects, sorted(self.subjects(), key=itemgetter(0)))

    def _add_matches(self, block: Block, actor: str) -> None:
        """The past does not remember them, so nothing later may be about them."""
        self._topics += block.topics
        self._payloads += block.payloads
        self._subjects += block.subjects
        self._actors += [actor] * len(block)
        self.editor.add_matches(block.kits, block.tape, np.arange(len(block)) + self.position + 1)
        self.past.position += len(block)
