"""The second way to drive the fold: replay a window under two timelines, and keep what differs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Replay, Watch
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.replay.windows import Window

Keep = Callable[[int, bytes], None]
"""It takes a chunk's id, and its snapshot as it is to be stored."""


class Difference(NamedTuple):
    """`before` and `after` are of the same players: those who differ, or who are in a row that is new."""

    before: Standings
    after: Standings
    traces: Column
    found_no_rival: bool


def difference(
    engine: Engine,
    window: Window,
    old: Timeline,
    new: Timeline,
    watch: Watch | None = None,
    keep: Keep | None = None,
    stored_slots: int | None = None,
) -> Difference:
    """The chunks' snapshots are taken to be those of `old`. `keep` is given those that `new` adds or changes.

    Slots from `stored_slots` on are new, and are kept even if nothing happens to them.
    """
    then, now = Replay(engine, window, old), Replay(engine, window, new, watch)
    is_in_new_row = np.zeros(window.slots, bool)
    is_in_new_row[window.slots if stored_slots is None else stored_slots :] = True
    for chunk in window.chunks:
        tape = chunk.read()
        if keep:
            snapshot = now.snapshot_before(tape)
            if not chunk.snapshot or not snapshot.equals(then.snapshot_before(tape)):
                keep(chunk.id, snapshot.to_bytes())
        if chunk.changed > old.known_at:
            is_new = tape.for_each_participant(tape.rows.known_from > old.known_at)
            is_in_new_row[tape.participants.player[is_new]] = True
        if chunk.known_from <= old.known_at:
            then.play(tape)
        now.play(tape)
    before, after = then.finish(), now.finish()
    changed = np.flatnonzero(after.standings.differ_from(before.standings) | is_in_new_row[after.standings.slots])
    found_no_rival = before.found_no_rival or after.found_no_rival
    return Difference(before.standings.take(changed), after.standings.take(changed), after.traces, found_no_rival)
