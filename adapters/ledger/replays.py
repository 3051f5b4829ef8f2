"""Replaying the stored tape: all of it for boards of the past, or just enough to trace some matches."""

from collections.abc import Collection
from functools import partial

from rating_ledger.adapters.engines import engine_for, world_of
from rating_ledger.adapters.ledger.arguments import timeline_of
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import Trace
from rating_ledger.projections.replay.replay import Watch, by_origin, replay
from rating_ledger.projections.replay.windows import Window, in_narrowest, windows_onto
from rating_ledger.projections.tape.chunks import effort_of
from rating_ledger.projections.tape.merging import WholeKit
from rating_ledger.projections.views.visibility import withhold
from rating_ledger.projections.views.world import World


def world(transaction: Transaction, timeline: Timeline, public: bool = False) -> World:
    tapes = transaction.load()
    past = world_of(tapes, timeline)
    if public:
        withhold(past, timeline, world_of(tapes, timeline_of(transaction)), transaction.calendar)
    return past


def traces_at(
    transaction: Transaction, kit: str, moments: Collection[Moment], timeline: Timeline, stored: Timeline | None
) -> dict[int, list[Trace]]:
    """By origin, the traces of some of a kit's rows. The tape's snapshots are those of `stored`."""
    slots, last = transaction.tapes.roster_sizes([kit]), max(moments)
    chunks = transaction.tapes.since(slots)[kit]
    whole_kit = WholeKit(partial(transaction.tables.slots_of, kit), lambda: chunks)
    whole = Window(kit, [chunk for chunk in chunks if chunk.first <= last], slots[kit], whole_kit=whole_kit)
    windows = windows_onto(whole, timeline, stored, since=min(moments))
    watch = Watch.of_origins([moment.position for moment in moments])
    replayed = in_narrowest(windows, lambda each: replay(engine_for(effort_of(each.chunks)), each, timeline, watch))
    return by_origin(replayed.traces)
