"""Many encoded events as columns, which pass between processes and into a batch without a step for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, islice
from typing import Any, NamedTuple

from rating_ledger.adapters.store.codec import Encoded, decode
from rating_ledger.domain.admission import MATCH, subject_of
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.events import MatchFinished
from rating_ledger.projections.rows import Row, Rows, match_row

SEPARATOR = "\x1e"  # No JSON holds this character.
NO_ROW = Row("", "", "", 0, 0, 255)  # Holds the place of an event that is not a new match.


class Stretch(NamedTuple):
    """Stored events, joined by the database: making an object of each would cost a third of decoding it."""

    first: int
    size: int
    topics: str
    payloads: str


@dataclass(frozen=True)
class Block:
    topics: list[str]
    payloads: list[str]
    subjects: list[str]
    rows: Rows

    @classmethod
    def of(cls, entries: Sequence[Encoded]) -> "Block":
        cells: list[Any] = list(chain.from_iterable(entries))
        rows = Rows.of(list(chain.from_iterable([row or NO_ROW for row in cells[3::4]])))
        return cls(cells[::4], cells[1::4], cells[2::4], rows)

    def __len__(self) -> int:
        return len(self.topics)

    def __getitem__(self, index: int) -> Encoded:
        row = Row._make([column[index] for column in self.rows]) if self.rows.kit[index] else None
        return Encoded(self.topics[index], self.payloads[index], self.subjects[index], row)

    def take(self, part: slice) -> "Block":
        return Block(self.topics[part], self.payloads[part], self.subjects[part], self.rows.take(part))

    def __reduce__(self) -> tuple[Any, ...]:
        # One long text pickles many times faster than its pieces, none of which can hold a NUL.
        texts = ["\0".join(column) for column in (self.payloads, self.subjects, *self.rows[:3])]
        return _unpickled, (self.topics, texts, self.rows[3:])


def _unpickled(topics: list[str], texts: list[str], numbers: Any) -> Block:
    payloads, subjects, kits, a, b = (text.split("\0") if topics else [] for text in texts)
    return Block(topics, payloads, subjects, Rows(kits, a, b, *numbers))


def decoded(stored: Stretch) -> tuple[Block, list[int]]:
    """The block, and which of its events are not plain matches: rulings, the matches they rule on, and the like.

    Only those keep their topics and payloads.
    """
    topics, payloads = stored.topics.split(SEPARATOR), stored.payloads.split(SEPARATOR)
    events = map(decode, count(stored.first), topics, payloads)
    subjects, cells, ruled_on = list[str](), list[Any](), set[str]()
    # Decoding a few at a time keeps each step's code, and the events, in the processor's cache.
    while few := list(islice(events, 64)):
        for event in few:
            if type(event) is MatchFinished:
                subjects.append(MATCH + event.match_id)
                cells += match_row(event)
            else:
                subjects.append(subject_of(event))
                ruled_on.add(subjects[-1])
                cells += NO_ROW
    if not len(topics) == len(payloads) == stored.size:
        raise StoreError(f"One of the {stored.size:,} events from position {stored.first} is damaged.")
    block = Block([""] * stored.size, [""] * stored.size, subjects, Rows.of(cells))
    others = list(compress(count(), map(ruled_on.__contains__, subjects)))
    for index in others:
        block.topics[index], block.payloads[index] = topics[index], payloads[index]
    return block, others
