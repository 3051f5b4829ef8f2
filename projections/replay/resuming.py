"""Replaying a growing tape again and again. Each replay goes on from a bookmark near the end of the last."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Replay
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import Chunk, KitTape, rows_in
from rating_ledger.projections.tape.snapshots import STATE, Snapshot


class Bookmark(NamedTuple):
    start: Moment
    chunks: int  # How many came before it.
    basis: list[Any]  # All that its states rest on.
    states: Column  # Everyone's, by slot.


class Bookmarked:
    """One kit under one timeline. `newcomers` are the last of its roster, and move up as others are enrolled."""

    def __init__(self, margin_rows: int) -> None:
        self._margin_rows = margin_rows  # Late results are expected among this many of the last rows.
        self._mark: Bookmark | None = None

    def replay(
        self,
        engine: Engine,
        tape: KitTape,
        newcomers: Sequence[str],
        timeline: Timeline,
        keep: Callable[[Chunk, Snapshot], None] | None = None,
    ) -> Standings:
        """`keep` is given the snapshot of each chunk that is played."""
        window, first = Window.whole(tape), 0
        if (mark := self._mark) and _holds(mark, tape, newcomers, timeline):
            enrolled = np.zeros(window.slots - len(mark.states), STATE)
            stored, others = np.split(mark.states, [len(mark.states) - len(newcomers)])
            states = np.frombuffer(b"".join([stored.data, enrolled.data, others.data]), STATE)
            everyone, first = Snapshot(np.arange(window.slots, dtype=np.uint32), states), mark.chunks
            window = replace(window, start=mark.start, snapshot=everyone)
        run, later_rows = Replay(engine, window, timeline), rows_in(tape.chunks[first:])
        for index, chunk in enumerate(tape.chunks[first:], first):
            later_rows -= chunk.size
            if later_rows < self._margin_rows <= later_rows + chunk.size:
                basis = _basis(tape.chunks[:index], chunk.first, newcomers, timeline)
                self._mark = Bookmark(chunk.first, index, basis, run.states_before(chunk.first))
            rows = chunk.read()
            if keep:
                keep(chunk, run.snapshot_before(rows))
            run.play(rows)
        return run.finish().standings


def _holds(mark: Bookmark, tape: KitTape, newcomers: Sequence[str], timeline: Timeline) -> bool:
    earlier, later = tape.chunks[: mark.chunks], tape.chunks[mark.chunks :]
    return bool(later and later[0].first >= mark.start) and mark.basis == _basis(
        earlier, mark.start, newcomers, timeline
    )


def _basis(chunks: Sequence[Chunk], start: Moment, newcomers: Sequence[str], timeline: Timeline) -> list[Any]:
    """A boundary that is yet to be stored follows every row of its instant, whatever position it will get."""
    crossed = [(each.moment.at_us, each.rules, each.season) for each in timeline.boundaries if each.moment < start]
    calendar = timeline.eras[0].rules, crossed, timeline.calendar.accounts.merged
    return [[(chunk.id, chunk.size, chunk.changed) for chunk in chunks], list(newcomers), calendar]
