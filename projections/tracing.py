"""The arithmetic of some rows, replaying only as much of their kit as they depend on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.match import SUMMIT_OPEN, Side
from rating_ledger.domain.values import DAY_US
from rating_ledger.projections.chunks import Chunk, merged
from rating_ledger.projections.engine import engine_for
from rating_ledger.projections.replay import KitReplay, Timeline, Trace
from rating_ledger.projections.tape import Column


@dataclass
class _BeganTooLate(Exception):
    needed_us: int


def trace(
    chunks: Sequence[Chunk], slots: int, moments: Collection[Moment], timeline: Timeline, stored: Timeline | None
) -> dict[int, tuple[Side, Side]]:
    """By origin, both sides of the rated rows at `moments`, in a kit with so many `slots`.

    `timeline` stops at the last of them. The chunks' openings are those of the timeline `stored`, if they are of any.
    """
    origins, chunks = np.array([origin for _, origin in moments]), [c for c in chunks if c.first < timeline.until]
    start = 0
    if stored and stored.agrees_with(timeline, timeline.until):
        # An opening is of no use if anything before it has changed since the position asked about.
        since = (i for i, c in enumerate(chunks) if c.changed > timeline.known_at or c.last >= min(moments))
        start = next(since)
    # Joining partway costs about twice as much for each row as a plain replay does.
    while _rows(chunks[start:]) < _rows(chunks[:start]) and all(c.opening or c.undo for c in chunks[start:]):
        try:
            return _from_openings(chunks[start:], slots, timeline, origins)
        except _BeganTooLate as late:
            start = sum(chunk.first[0] < late.needed_us for chunk in chunks[1:])
    replay = KitReplay(engine_for(_rows(chunks)), timeline, slots)
    for chunk in chunks:
        rows = chunk.read()
        replay.play(rows, np.isin(rows.origin, origins))
    return Trace.joined(replay.traces).by_origin()


def _rows(chunks: Sequence[Chunk]) -> int:
    return sum(chunk.size for chunk in chunks)


def _from_openings(
    chunks: Sequence[Chunk], slots: int, timeline: Timeline, origins: Column
) -> dict[int, tuple[Side, Side]]:
    """Replay these chunks with only their own players.

    Only the title-match rule looks at others, and only at those who have played recently enough to be active.
    """
    if pages := [chunk for chunk in chunks if chunk.undo]:
        chunks = [*chunks[: -len(pages)], merged(pages)]
    tapes = [chunk.read() for chunk in chunks]
    local, edges, arrivals = np.zeros(slots, np.uint32), [1], []  # Place 0 stands for "not seen yet".
    for chunk, rows in zip(chunks, tapes, strict=True):
        assert chunk.opening
        opening = chunk.opening(rows)
        new = np.flatnonzero(local.take(opening.slots) == 0)
        local[opening.slots.take(new)] = np.arange(edges[-1], edges[-1] + len(new))
        edges.append(edges[-1] + len(new))
        arrivals.append(opening.states.take(new))

    replay = KitReplay(engine_for(_rows(chunks)), timeline, edges[-1], after=chunks[0].first)
    active_us = max(era.rules.inactive_after_days for era in timeline.eras) * DAY_US
    for chunk, rows, states, places in zip(chunks, tapes, arrivals, pairwise(edges), strict=True):
        replay.seat(chunk.first, slice(*places), states)
        replay.play(rows._replace(a=local.take(rows.a), b=local.take(rows.b)), np.isin(rows.origin, origins))
        sides = Trace.joined(replay.traces).by_origin() if replay.traces else {}
        found_nobody = replay.titles_won or any(first.move.summit >= SUMMIT_OPEN for first, _ in sides.values())
        if found_nobody and chunk.first[0] - active_us <= chunks[0].first[0]:
            raise _BeganTooLate(chunk.first[0] - active_us)
    return sides
