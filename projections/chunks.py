"""A kit's tape in the pieces that it is stored in, and how edits change those pieces.

Most rows are in large sealed chunks, and the newest in small pages. Each piece keeps the states that its
players had before it: a late result rewinds to its page, and an explanation replays little more than its chunk.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.values import DAY_US
from rating_ledger.projections.edits import Edits, End
from rating_ledger.projections.engine import STATE
from rating_ledger.projections.openings import Opening
from rating_ledger.projections.roster import Roster
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.tape import ALIVE, EMPTY, Tape


@dataclass(eq=False, slots=True)
class Chunk:
    size: int
    first: Moment
    last: Moment
    last_born: int  # An event adds one row at most, so this also names the chunk.
    changed: int  # The last position at which one of its rows was born or died.
    read: Callable[[], Tape]
    undo: bytes | None = None  # A page's opening, which also names the players.
    # A sealed chunk's opening, given its rows. An edit drops it, and the replay that follows makes another.
    opening: Callable[[Tape], Opening] | None = None

    @classmethod
    def of(cls, tape: Tape, undo: bytes | None = None) -> "Chunk":
        changed = int(np.maximum(tape.born, tape.died % ALIVE).max())
        return cls(tape.size, tape.moment(0), tape.moment(-1), int(tape.born[-1]), changed, lambda: tape, undo)


def undo_of(standings: list[tuple[str, int, Sequence[Any]]]) -> bytes:
    """Player, slot and state values. Two of these joined are one, in which the earlier entry wins."""
    return to_json(standings)[1:-1] + b","


def read_undo(pages: Sequence[Chunk]) -> dict[int, tuple[str, list[Any]]]:
    """By slot: the player, and their state before the first of `pages` that they appear in."""
    entries = from_json(b"[%b]" % b"".join([page.undo or b"" for page in pages])[:-1])
    return {slot: (player, state) for player, slot, state in reversed(entries)}


def edited(tape: Tape, added: Tape, ends: Sequence[End]) -> Tape:
    tape = Tape.joined([tape, added]).in_order()
    for at_us, origin, died in ends:
        row = tape.rows_before((at_us, origin + 1)) - 1
        while tape.born[row] >= died:
            row -= 1
        tape.died[row] = died
    return tape


def merged(chunks: Sequence[Chunk]) -> Chunk:
    """Consecutive chunks and pages, with no boundary among them, as one sealed chunk."""
    tapes = [chunk.read() for chunk in chunks]

    def opening(_: Tape) -> Opening:
        undone = read_undo([chunk for chunk in chunks if chunk.undo])
        paged = Opening(np.array(list(undone), np.uint32), np.array([tuple(s) for _, s in undone.values()], STATE))
        return Opening.joined([*(c.opening(t) for c, t in zip(chunks, tapes, strict=True) if c.opening), paged])

    return replace(Chunk.of(Tape.joined(tapes)), opening=opening)


def sealed(chunks: Sequence[Chunk], sizes: Sizes, keep: int = 0, after: Moment | None = None) -> list[Chunk]:
    """The same rows, with all pages but the last `keep` merged into a sealed chunk.

    It takes in the chunks before it while they are not much larger than it. So small chunks stay few, and a row
    is rewritten only a few times. It has an opening only if it is told to begin `after` the last boundary.
    """
    start, stop = sum(chunk.undo is None for chunk in chunks), len(chunks) - keep
    if start >= stop:
        return list(chunks)
    size = sum(chunk.size for chunk in chunks[start:stop])
    while start and chunks[start - 1].size < min(4 * size, sizes.chunk_rows):
        if after and chunks[start - 1].first < after:
            break
        start -= 1
        size += chunks[start].size
    whole = merged(chunks[start:stop]) if after else Chunk.of(Tape.joined([c.read() for c in chunks[start:stop]]))
    return [*chunks[:start], whole, *chunks[stop:]]


def _cut(tape: Tape, sizes: Sizes) -> list[Chunk]:
    count = max(1, tape.size // sizes.chunk_rows)
    edges = [tape.size * part // count for part in range(count + 1)]
    return [Chunk.of(tape.take(slice(start, stop))) for start, stop in pairwise(edges)]


@dataclass
class TapeChange:
    """What to store of a kit's tape. A chunk that is in both lists stays as it is."""

    kit: str
    old: Sequence[Chunk] = ()
    new: Sequence[Chunk] = ()
    openings: dict[int, bytes] = field(default_factory=dict)  # By `last_born`.
    first_new_slot: int = 0
    newcomers: Sequence[str] = ()


@dataclass(frozen=True)
class KitTape:
    kit: str
    roster: Roster
    chunks: list[Chunk]

    @property
    def size(self) -> int:
        return sum(chunk.size for chunk in self.chunks)

    def amended(self, edits: Edits, sizes: Sizes) -> "KitTape":
        """With `edits` made and no pages. Untouched chunks are the same objects; the roster is shared."""
        chunks = sealed(self.chunks, sizes)
        added = edits.seated(self.roster.enrol(edits.players))
        if not chunks:
            return replace(self, chunks=_cut(edited(EMPTY, added, edits.ends), sizes) if added.size else [])
        borders = [chunk.first for chunk in chunks[1:]]
        ends = defaultdict(list)
        for end in edits.ends:
            ends[bisect_right(borders, end[:2])].append(end)
        edges = [0, *(added.rows_before(border) if added.size else 0 for border in borders), added.size]
        result: list[Chunk] = []
        for index, chunk in enumerate(chunks):
            if edges[index] < edges[index + 1] or ends[index]:
                mine = added.take(slice(edges[index], edges[index + 1]))
                result += _cut(edited(chunk.read(), mine, ends[index]), sizes)
            else:
                result.append(chunk)
        return replace(self, chunks=result)

    def paged(self, last_boundary: Moment, sizes: Sizes) -> tuple[list[Chunk], list[Tape]]:
        """The sealed chunks, and the newest rows cut into pages. No page reaches over a boundary."""
        if not self.chunks or self.chunks[-1].last < last_boundary:
            return self.chunks, []
        tape = self.chunks[-1].read()
        last_day = min(tape.rows_before((self.chunks[-1].last[0] - DAY_US, 0)), tape.size - sizes.page_rows)
        start = max(tape.size - sizes.pages * sizes.page_rows, last_day, tape.rows_before(last_boundary))
        rest = [Chunk.of(tape.take(slice(start)))] if start else []
        pages = [tape.take(slice(i, i + sizes.page_rows)) for i in range(start, tape.size, sizes.page_rows)]
        return self.chunks[:-1] + rest, pages


def in_memory(tape: KitTape) -> tuple[KitTape, Tape]:
    """The tape as one chunk that needs no database, and that chunk's rows."""
    rows = Tape.joined([chunk.read() for chunk in tape.chunks])
    return replace(tape, chunks=[Chunk.of(rows)]), rows
