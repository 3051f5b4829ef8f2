"""A kit's tape in the pieces that it is stored in, and how edits change those pieces.

Most rows are in large sealed chunks. The newest are in small pages, each of which also keeps the
states that its players had before it. A late result rewinds to its page and no further.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from pydantic_core import from_json, to_json

from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.values import DAY_US
from rating_ledger.projections.rows import Edits
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.tape import ALIVE, EMPTY, Tape

_SEARCHES_BEFORE_UNPACKING = 8


@dataclass(eq=False, slots=True)
class Chunk:
    size: int
    first: Moment
    last: Moment
    last_born: int
    read: Callable[[], Tape]
    undo: bytes | None = None  # Only a page has one.

    @classmethod
    def of(cls, tape: Tape, undo: bytes | None = None) -> "Chunk":
        return cls(tape.size, tape.moment(0), tape.moment(-1), int(tape.born[-1]), lambda: tape, undo)


def undo_of(standings: Iterable[tuple[str, int, Sequence[Any]]]) -> bytes:
    """Player, slot and state values. Two of these joined are one, in which the earlier entry wins."""
    return to_json(list(standings))[1:-1] + b","


def read_undo(pages: Sequence[Chunk]) -> dict[int, tuple[str, list[Any]]]:
    """By slot: the player, and their state before the first of `pages` that they appear in."""
    entries = from_json(b"[%b]" % b"".join([page.undo or b"" for page in pages])[:-1])
    return {slot: (player, state) for player, slot, state in reversed(entries)}


class Roster:
    """A kit's players by slot, in the order that the log first named them."""

    def __init__(self, size: int = 0, packed: Sequence[bytes] = ()) -> None:
        self.size, self._packed, self._searches = size, packed, 0

    @cached_property
    def players(self) -> list[str]:
        return b"\0".join(self._packed).decode().split("\0") if self._packed else []

    @cached_property
    def slots(self) -> dict[str, int]:
        return dict(zip(self.players, range(self.size), strict=True))

    def slot_of(self, player: str) -> int | None:
        """For a few players, searching the packed ids is quicker than unpacking them all."""
        self._searches += 1
        if "players" in vars(self) or self._searches > _SEARCHES_BEFORE_UNPACKING:
            return self.slots.get(player)
        packed = b"\0%b\0" % b"\0".join(self._packed)
        found = -1 if "\0" in player else packed.find(b"\0%b\0" % player.encode(errors="surrogatepass"))
        return None if found < 0 else packed.count(b"\0", 0, found)

    def enrol(self, players: Iterable[str]) -> None:
        slots = self.slots
        newcomers = [player for player in players if player not in slots]
        slots.update(zip(newcomers, range(self.size, self.size + len(newcomers)), strict=True))
        self.players += newcomers
        self.size += len(newcomers)


def tape_of(edits: Edits, slots: Mapping[str, int]) -> Tape:
    """The rows that `edits` add."""
    if not edits.rows:
        return EMPTY
    at_us, value, a, b, *rest = zip(*edits.rows, strict=True)
    seats = [list(map(slots.__getitem__, side)) for side in (a, b)]
    born = list(edits.origins)
    for index, position in edits.later.items():
        born[index] = position
    return Tape.of([at_us, value, edits.origins, born, [ALIVE] * len(a), *seats, *rest]).in_order()


def edited(tape: Tape, added: Tape, ends: Sequence[tuple[int, int, int]]) -> Tape:
    tape = Tape.joined([tape, added]).in_order()
    for at_us, origin, died in ends:
        row = tape.rows_before((at_us, origin + 1)) - 1
        while tape.born[row] >= died:
            row -= 1
        tape.died[row] = died
    return tape


def sealed(chunks: Sequence[Chunk], sizes: Sizes, keep: int = 0) -> list[Chunk]:
    """The same rows, with all pages but the last `keep` merged into sealed chunks."""
    start, stop = sum(chunk.undo is None for chunk in chunks), len(chunks) - keep
    if start >= stop:
        return list(chunks)
    start -= start > 0 and chunks[start - 1].size < sizes.chunk_rows
    merged = Tape.joined([chunk.read() for chunk in chunks[start:stop]])
    return [*chunks[:start], *_cut(merged, sizes), *chunks[stop:]]


def _cut(tape: Tape, sizes: Sizes) -> list[Chunk]:
    count = max(1, tape.size // sizes.chunk_rows)
    edges = [tape.size * part // count for part in range(count + 1)]
    return [Chunk.of(tape.take(slice(start, stop))) for start, stop in pairwise(edges)]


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
        if edits.rows:
            self.roster.enrol(edits.players())
        added = tape_of(edits, self.roster.slots if edits.rows else {})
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
