"""From the log as it is stored to what it adds to the subject index and the tape."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import count
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rating_ledger.adapters.store.codec import WRITTEN_AS, decode
from rating_ledger.adapters.store.log import SEPARATOR, Log, Stretch, key_of
from rating_ledger.adapters.store.past import Past
from rating_ledger.adapters.store.stored_matches import decode_match
from rating_ledger.adapters.work import Work
from rating_ledger.domain.admission import MATCH, further_subjects_of, subject_of
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.events import MatchFinished
from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.edits import Editor, Edits
from rating_ledger.projections.tape.rows import match_row, tape_of
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS, Sizes, slices_of
from rating_ledger.projections.tape.tape import Tape

Reading = Callable[[], AbstractContextManager[Log]]
Index = Callable[[list[str], list[int]], None]
"""It takes subjects, and the position of each."""


class _Decoded(NamedTuple):
    subjects: list[str]
    positions: list[int]  # Of the subjects.
    others: list[int]  # The positions of events that are not new matches.
    kits: list[str]
    tape: Tape
    origins: Column


def read_back(
    reading: Reading, span: range, sizes: Sizes, work: Work, index: Index, trusting: bool = False
) -> Iterator[dict[str, Edits]]:
    """The edits of a span of the log, a run of events at a time. Each run's subjects first go to `index`.

    Its rulings then find their matches by the subject index. When `trusting`, matches are not validated again.
    """
    size = min(sizes.batch_events, BLOCK_EVENTS)
    parts = (span[part] for part in slices_of(span, size))
    decoded = work.map(_trusted if trusting else _validated, (_stretch(reading, part) for part in parts), len(span))
    editor, subjects, positions, others = Editor(), list[str](), list[int](), list[int]()
    for done, block in zip(count(size, size), decoded):
        subjects += block.subjects
        positions += block.positions
        others += block.others
        editor.add_matches(block.kits, block.tape, block.origins)
        if len(subjects) >= sizes.run_events or done >= len(span):
            index(subjects, positions)
            _add_others(reading, others, editor)
            yield editor.by_kit()
            editor, subjects, positions, others = Editor(), [], [], []
        work.progress("Reading the log", min(done, len(span)), len(span))


def _stretch(reading: Reading, span: range) -> Stretch:
    with reading() as log:
        return log.stretch(span)


def _add_others(reading: Reading, positions: list[int], editor: Editor) -> None:
    for part in slices_of(positions):
        with reading() as log:
            records, past = log.records(positions[part]), Past(log, Calendar([]))  # Nothing is judged again.
            past.fetch(subject_of(record.event) for record in records)
            for record in records:
                editor.add_event(record.event, record.position, past)


def _trusted(stored: Stretch) -> _Decoded:
    return _validated(stored, trusted=WRITTEN_AS[MatchFinished])


def _validated(stored: Stretch, trusted: str | None = None) -> _Decoded:
    topics, payloads = stored.topics.split(SEPARATOR), stored.payloads.split(SEPARATOR)
    if not len(topics) == len(payloads) == stored.size:
        raise StoreError(f"One of the {stored.size:,} events from position {stored.first} is damaged.")
    matches, origins, others = list[Any](), [], {}
    for position, topic, payload in zip(count(stored.first), topics, payloads):
        try:
            event = decode_match(payload) if topic == trusted else decode(position, topic, payload)
        except msgspec.DecodeError:
            event = decode(position, topic, payload)  # It says what is wrong.
        if event.type == "MatchFinished":
            matches.append(event)
            origins.append(position)
        else:
            others[position] = [key_of(event), *further_subjects_of(event)]
    subjects = [MATCH + match.match_id for match in matches] + [each for own in others.values() for each in own]
    positions = origins + [position for position, own in others.items() for _ in own]
    tape = tape_of(list(map(match_row, matches)), origins, origins)
    return _Decoded(subjects, positions, list(others), [match.kit for match in matches], tape, np.array(origins))
