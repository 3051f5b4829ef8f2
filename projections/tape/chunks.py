"""A kit's tape in the chunks that it is stored in, and how edits change them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.edits import Edits
from rating_ledger.projections.tape.roster import Roster
from rating_ledger.projections.tape.sizes import Sizes
from rating_ledger.projections.tape.snapshots import Snapshot
from rating_ledger.projections.tape.tape import STILL_TRUE, Tape, count_before


@dataclass(eq=False, slots=True)
class Chunk:
    id: int  # The position that added its last row. An event adds one row at most.
    size: int
    effort: int
    first: Moment
    last: Moment
    known_from: int  # The first position at which any of its rows was known,
    changed: int  # and the last at which one was added or ended.
    read: Callable[[], Tape]
    snapshot: Callable[[], Snapshot] | None = None  # Of its players before it. An edited chunk awaits a new one.

    @classmethod
    def of(cls, tape: Tape) -> "Chunk":
        added, ended = tape.rows.known_from, tape.rows.known_until
        changed = max(int(added.max()), int(ended.max(initial=0, where=ended != STILL_TRUE)))
        first, last = tape.moment(0), tape.moment(-1)
        return cls(int(added[-1]), tape.size, tape.effort(), first, last, int(added.min()), changed, lambda: tape)


def rows_in(chunks: Sequence[Chunk]) -> int:
    return sum(chunk.size for chunk in chunks)


def effort_of(chunks: Sequence[Chunk]) -> int:
    return sum(chunk.effort for chunk in chunks)


def joined(chunks: Sequence[Chunk]) -> Tape:
    return Tape.joined(chunk.read() for chunk in chunks)


def amended(chunks: Sequence[Chunk], added: Tape, ends: Column, sizes: Sizes) -> list[Chunk]:
    """`chunks`, which run to the end of the tape, with rows added and ended. Untouched ones are the same objects."""
    added, later_rows = added.in_order(), added.size + rows_in(chunks)
    times_us, origins, _ = ends.T
    order = np.lexsort((origins, times_us))
    ends_before = partial(count_before, times_us[order], origins[order])
    kept, opened = list[Chunk](), list[Chunk]()
    for chunk in chunks:
        later_rows -= chunk.size
        is_edited = _has_any(chunk, added.rows_before) or _has_any(chunk, ends_before)
        is_too_large = chunk.size > 2 * sizes.chunk_rows_before(later_rows)
        (opened if is_edited or is_too_large else kept).append(chunk)
    loose = Tape.joined([joined(opened), added]).in_order() if opened else added
    if len(ends):
        loose = loose._replace(rows=loose.rows._replace(known_until=_known_until(loose, ends)))

    # The loose rows fill the gaps between the chunks that are kept.
    edges = [0, *(loose.rows_before(chunk.first) for chunk in kept), loose.size]
    result, later_rows = list[Chunk](), rows_in(kept) + loose.size
    for index, (start, stop) in enumerate(pairwise(edges)):
        later_rows -= stop - start
        if start < stop:
            result += reversed(list(_cut_from_the_end(loose.part(start, stop), later_rows, sizes)))
        result += kept[index : index + 1]
        later_rows -= rows_in(kept[index : index + 1])
    return result


def _known_until(tape: Tape, ends: Column) -> Column:
    """An end is of the last version of its row that was known before it. No other row has the same origin."""
    _, origins, positions = ends.T
    versions = tape.rows.origin.astype(np.int64) * 2**32 + tape.rows.known_from
    order, known_until = versions.argsort(), tape.rows.known_until.copy()
    known_until[order[versions.searchsorted(origins * 2**32 + positions, sorter=order) - 1]] = positions
    return known_until


def _has_any(chunk: Chunk, before: Callable[[Moment], int]) -> bool:
    return before(chunk.first) < before(chunk.last.just_after())


def _cut_from_the_end(tape: Tape, later_rows: int, sizes: Sizes) -> Iterator[Chunk]:
    stop = tape.size
    while stop:
        size = sizes.chunk_rows_before(later_rows + tape.size - stop)
        # Versions of one row stay together, and so does a remainder that would be small.
        start = tape.rows_before(tape.moment(stop - size)) if stop > 1.5 * size else 0
        yield Chunk.of(tape.part(start, stop))
        stop = start


def merged(
    chunks: Sequence[Chunk], timeline: Timeline, sizes: Sizes, join: Callable[[list[Chunk]], Chunk]
) -> list[Chunk]:
    """The same rows, with chunks that have become small for their age joined to their neighbours."""
    groups, later_rows = [[chunk] for chunk in chunks[-1:]], 0
    for chunk in reversed(chunks[:-1]):
        group = groups[-1]
        fits = rows_in(group) + chunk.size <= sizes.chunk_rows_before(later_rows)
        if fits and not timeline.has_boundary_between(chunk.first, group[-1].last):
            group.insert(0, chunk)
        else:
            later_rows += rows_in(group)
            groups.append([chunk])
    return [join(group) if len(group) > 1 else group[0] for group in reversed(groups)]


def as_one(chunks: Sequence[Chunk]) -> Chunk:
    return Chunk.of(joined(chunks))


def with_snapshot(chunks: Sequence[Chunk]) -> Chunk:
    snapshot = snapshot_before(chunks)
    return replace(as_one(chunks), snapshot=lambda: snapshot)


def snapshot_before(chunks: Sequence[Chunk]) -> Snapshot:
    """Of all their players. There must be no boundary among them."""
    snapshots = [chunk.snapshot() for chunk in chunks if chunk.snapshot]
    if len(snapshots) < len(chunks):
        raise StoreError("A snapshot of the standings is missing. `rating-ledger rebuild` restores it.")
    return Snapshot.earliest(snapshots)


@dataclass(frozen=True)
class KitTape:
    kit: str
    roster: Roster
    chunks: list[Chunk]

    @property
    def size(self) -> int:
        return rows_in(self.chunks)

    @property
    def effort(self) -> int:
        return effort_of(self.chunks)

    def amended(self, edits: Edits, sizes: Sizes) -> "KitTape":
        """The roster is shared with the result, and gains the new players."""
        added = edits.added.with_players(self.roster.enrol(edits.added.participants.player.tolist()))
        return replace(self, chunks=amended(self.chunks, added, edits.ends, sizes))

    def in_memory(self) -> "KitTape":
        """As one chunk that needs no database."""
        return replace(self, chunks=[as_one(self.chunks)])
