"""The arithmetic of one row, replaying only as much of its kit as that depends on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rating_ledger.domain.match import SUMMIT_OPEN, Side
from rating_ledger.domain.values import DAY_US
from rating_ledger.projections.chunks import Chunk, merged
from rating_ledger.projections.engine import engine_for
from rating_ledger.projections.replay import KitReplay, Timeline


@dataclass
class _BeganTooLate(Exception):
    needed_us: int


def trace_last(chunks: Sequence[Chunk], slots: int, timeline: Timeline, stored: Timeline | None) -> tuple[Side, Side]:
    """Both sides of the rated row at which `timeline` stops, in a kit with so many `slots`.

    The chunks' openings are those of the timeline `stored`, if they are of any.
    """
    origin, chunks = timeline.last_moment[1], [chunk for chunk in chunks if chunk.first < timeline.until]
    start = 0
    if stored and stored.agrees_with(timeline, timeline.until):
        # An opening is of no use if anything before it has changed since the position asked about.
        since = (i for i, c in enumerate(chunks) if c.changed > timeline.known_at or c.last >= timeline.last_moment)
        start = next(since)
    # Joining partway costs about twice as much for each row as a plain replay does.
    while _rows(chunks[start:]) < _rows(chunks[:start]) and all(c.opening or c.undo for c in chunks[start:]):
        try:
            return _from_openings(chunks[start:], slots, timeline, origin)
        except _BeganTooLate as late:
            start = sum(chunk.first[0] < late.needed_us for chunk in chunks[1:])
    replay = KitReplay(engine_for(_rows(chunks)), timeline, slots)
    for chunk in chunks:
        rows = chunk.read()
        replay.play(rows, rows.origin == origin)
    return replay.traces[0].by_origin()[origin]


def _rows(chunks: Sequence[Chunk]) -> int:
    return sum(chunk.size for chunk in chunks)


def _from_openings(chunks: Sequence[Chunk], slots: int, timeline: Timeline, origin: int) -> tuple[Side, Side]:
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
        replay.play(rows._replace(a=local.take(rows.a), b=local.take(rows.b)), rows.origin == origin)
        sides = replay.traces[0].by_origin()[origin] if replay.traces else None
        found_nobody = replay.titles_won or (sides and sides[0].move.summit >= SUMMIT_OPEN)
        if found_nobody and chunk.first[0] - active_us <= chunks[0].first[0]:
            raise _BeganTooLate(chunk.first[0] - active_us)
    assert sides
    return sides
