"""From a batch of events to what must change in the tape and the read tables, and storing that."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from eventsourcing.persistence import Tracking

from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.schema import PROJECTION, TAPE_AHEAD, seats
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.events import PlayerRuling
from rating_ledger.domain.match import Side
from rating_ledger.projections.chunks import KitTape, Roster, read_undo
from rating_ledger.projections.engine import UNCOMPILED, Engine, engine_for
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.rows import Edits
from rating_ledger.projections.seats import Change, Seat, changes_between, seats_from_states
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.update import KitUpdate, replay_twice, rewind
from rating_ledger.projections.world import World, replay_kit

T = TypeVar("T")


def each_kit(tapes: Sequence[KitTape], job: Callable[[Engine, KitTape], T], passes: int = 1) -> list[T]:
    """Run `job` on every tape. Kits are independent, and the compiled fold lets other threads run."""
    engine = engine_for(passes * sum(tape.size for tape in tapes))
    if engine is UNCOMPILED or len(tapes) < 2:
        return [job(engine, tape) for tape in tapes]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        largest_first = sorted(tapes, key=lambda tape: -tape.size)
        jobs = {tape.kit: pool.submit(job, engine, tape) for tape in largest_first}
        return [jobs[tape.kit].result() for tape in tapes]


def world_of(tapes: Sequence[KitTape], timeline: Timeline) -> World:
    return World(timeline, each_kit(tapes, lambda engine, tape: replay_kit(engine, tape, timeline)))


@dataclass
class Projection:
    """The effect of a batch, worked out but not yet stored."""

    batch: Batch
    timeline: Timeline
    tables: Tables
    tapes: Tapes
    updates: list[KitUpdate] = field(default_factory=list)
    rewound: set[str] = field(default_factory=set)
    relist: set[str] = field(default_factory=set)

    def sides(self) -> dict[int, tuple[Side, Side]]:
        return {origin: pair for update in self.updates for origin, pair in update.sides.items()}

    def changes(self) -> list[Change]:
        return changes_between(pair for update in self.updates for pair in update.pairs())

    def write(self) -> None:
        session = self.batch.log.session
        for update in self.updates:
            self.tapes.enrol(update.kit, update.newcomers)
            self.tapes.save(update.kit, update.old_chunks, update.new_chunks)
            if update.kit in self.rewound and len(update.new_chunks) > len(update.old_chunks):
                self.tapes.seal_old_pages(update.kit)
            for changed in update.seats():
                session.upsert(seats, changed)
                self.relist.update([seat.player for seat in changed if seat.placed])
            self.relist.update(update.were_placed)
        self.tables.relist(self.relist)
        self.batch.log.recorder.insert_tracking(Tracking(PROJECTION, self.batch.position))


def project(
    batch: Batch,
    since: int,
    sizes: Sizes,
    watch: Mapping[str, Collection[int]] | None = None,
    pages_are_current: bool = True,
) -> Projection:
    """What takes the read tables from position `since` to the end of `batch`.

    `watch` names, by kit, the rows whose arithmetic is wanted.
    """
    session, watch = batch.log.session, watch or {}
    calendar = batch.calendar.plus(batch.calendar_records)
    new = Timeline.of(calendar, batch.position)
    old = Timeline.of(calendar, since) if since else None
    projection = Projection(batch, new, Tables(session, calendar, batch.position), Tapes(session, sizes))
    if calendar.last_position > since:
        rulings = (record.event for record in calendar.records if record.position > since)
        projection.relist.update(event.player for event in rulings if isinstance(event, PlayerRuling))

    is_behind = since < batch.start or not pages_are_current
    if old is None or is_behind or (old.eras, old.boundaries) != (new.eras, new.boundaries):
        to_replay = sorted({*projection.tables.kits(), *batch.edits})
    else:
        to_replay = []
        for kit, edits in batch.edits.items():
            if update := try_rewind(projection, kit, edits, watch.get(kit, ()), sizes):
                projection.updates.append(update)
                projection.rewound.add(kit)
            else:
                to_replay.append(kit)
        if new.settled_us > old.settled_us and new.rules.decay_per_day:
            projection.updates += _decay(projection, new, set(to_replay))

    def replay(engine: Engine, tape: KitTape) -> KitUpdate:
        return replay_twice(engine, tape, batch.edits.get(tape.kit, Edits()), old, new, watch.get(tape.kit, ()), sizes)

    tapes = [projection.tapes.load(kit) for kit in to_replay]
    engine_for(2 * sum(len(batch.edits[kit].rows) for kit in to_replay if kit in batch.edits))
    projection.updates += each_kit(tapes, replay, passes=2 if old else 1)
    return projection


def try_rewind(
    projection: Projection,
    kit: str,
    edits: Edits,
    watch: Collection[int],
    sizes: Sizes,
    back_to: Moment | None = None,
) -> KitUpdate | None:
    """The update by way of the kit's last pages, or None if they do not reach back far enough."""
    moments = [*zip([row[0] for row in edits.rows], edits.origins, strict=True), *(end[:2] for end in edits.ends)]
    timeline = projection.timeline
    earliest, boundary = back_to or min(moments), timeline.calendar.last_boundary
    if earliest < boundary or len(moments) > sizes.rewind_rows:
        return None
    tapes, tables = projection.tapes, projection.tables
    last = tapes.last(kit)
    pages, open_page = [], None
    if last and earliest <= last.last:
        pages = [last] if earliest > last.first else tapes.since(kit, earliest)
        if any(page.undo is None or page.first < boundary for page in pages):
            return None
    elif last and last.undo is not None and last.first > boundary and last.size < sizes.page_rows:
        open_page = last
    players = edits.players()
    stored = tables.seats_in(kit, players + [player for player, _ in read_undo(pages).values()])
    newcomers = [player for player in players if player not in stored]
    update = KitUpdate(kit, pages, first_new_slot=tapes.roster_size(kit) if newcomers else 0, newcomers=newcomers)
    return rewind(update, edits, open_page, stored, timeline, watch, partial(tables.rival, kit), sizes)


def _decay(projection: Projection, timeline: Timeline, replayed: Collection[str]) -> Iterable[KitUpdate]:
    """A tick changes only what is shown, so it needs the idle standings and no replay."""
    done = {(seat.player, seat.kit) for update in projection.updates for _, seat in update.pairs()}
    idle: defaultdict[str, list[Seat]] = defaultdict(list)
    for seat in projection.tables.decaying(timeline.settled_us):
        if seat.kit not in replayed and seat[:2] not in done:
            idle[seat.kit].append(seat)
    for kit, old in idle.items():
        new = seats_from_states(kit, timeline.rules, timeline.settled_us, ((s.player, s.slot, s.state()) for s in old))
        yield KitUpdate(kit).with_seats([pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]])


def write_tape(batch: Batch, sizes: Sizes, rosters: dict[str, Roster]) -> None:
    """Store a batch's edits and leave the read tables behind, for one `project` to catch up after many.

    `rosters` saves reloading them for each batch.
    """
    tapes = Tapes(batch.log.session, sizes)
    for kit, edits in batch.edits.items():
        stored = tapes.load(kit, rosters.get(kit))
        roster = rosters[kit] = stored.roster
        known = roster.size
        tapes.save(kit, stored.chunks, stored.amended(edits, sizes).chunks)
        tapes.enrol(kit, roster.players[known:])
    batch.log.recorder.insert_tracking(Tracking(TAPE_AHEAD, batch.position))
