"""Many encoded events as columns, which pass between processes and into a batch without a step for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from rating_ledger.adapters.store.codec import Encoded, decode, encode
from rating_ledger.projections.rows import Row, Rows

NO_ROW = Row("", "", "", 0, 0, 255)  # Holds the place of an event that is not a new match.


@dataclass(frozen=True)
class Block:
    topics: list[str]
    payloads: list[str]
    subjects: list[str]
    rows: Rows

    @classmethod
    def of(cls, entries: Sequence[Encoded]) -> "Block":
        cells: list[Any] = list(chain.from_iterable(entries))
        return cls(cells[::4], cells[1::4], cells[2::4], Rows.of([row or NO_ROW for row in cells[3::4]]))

    def __len__(self) -> int:
        return len(self.topics)

    def __getitem__(self, index: int) -> Encoded:
        row = Row._make([column[index] for column in self.rows]) if self.rows.kit[index] else None
        return Encoded(self.topics[index], self.payloads[index], self.subjects[index], row)

    def take(self, part: slice) -> "Block":
        return Block(self.topics[part], self.payloads[part], self.subjects[part], self.rows.take(part))

    def __reduce__(self) -> tuple[Any, ...]:
        # One long text pickles many times faster than its pieces, none of which can hold a NUL.
        texts = ["\0".join(column) for column in (self.payloads, self.subjects, self.rows.a, self.rows.b)]
        return _unpickled, (self.topics, self.rows.kit, texts, self.rows[3:])


def _unpickled(topics: list[str], kits: list[str], texts: list[str], numbers: Any) -> Block:
    payloads, subjects, a, b = (text.split("\0") if topics else [] for text in texts)
    return Block(topics, payloads, subjects, Rows(kits, a, b, *numbers))


def decoded(stored: tuple[int, Sequence[str], Sequence[str]]) -> tuple[Block, list[int]]:
    """From a first position, topics and payloads: the block, and which of its events are not plain matches.

    Only those keep their payloads: rulings, the matches that they rule on, and the like.
    """
    first, topics, payloads = stored
    block = Block.of(list(map(encode, map(decode, count(first), topics, payloads), [""] * len(topics))))
    ruled_on = {subject for subject, kit in zip(block.subjects, block.rows.kit, strict=True) if not kit}
    others = [index for index, subject in enumerate(block.subjects) if subject in ruled_on]
    for index in others:
        block.payloads[index] = payloads[index]
    return block, others
