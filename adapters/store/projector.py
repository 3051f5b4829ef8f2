"""From a batch of events to what must change in the tape and the read tables, and storing that."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from eventsourcing.persistence import Tracking

from rating_ledger.adapters.kits import each_kit
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.schema import PROJECTION, seats
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.store.tapes import Tail, Tapes
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.events import PlayerRuling
from rating_ledger.domain.match import Side
from rating_ledger.projections.chunks import KitTape, TapeChange, read_undo
from rating_ledger.projections.edits import Edits
from rating_ledger.projections.engine import Engine, engine_for
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.rewind import rewind
from rating_ledger.projections.seats import Change, Seat, changes_between, seats_from_states
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.update import KitUpdate, replay_twice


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
        self.tapes.save([update.tape for update in self.updates])
        for update in self.updates:
            if update.tape.kit in self.rewound and len(update.tape.new) > len(update.tape.old):
                self.tapes.seal_old_pages(update.tape.kit, self.timeline.calendar.last_boundary)
        session.upsert(seats, chain.from_iterable(self._changed_seats()))
        self.tables.relist(self.relist)
        self.batch.log.recorder.insert_tracking(Tracking(PROJECTION, self.batch.position))

    def _changed_seats(self) -> Iterator[list[Seat]]:
        """It also notes who has to be listed again."""
        for update in self.updates:
            self.relist.update(update.were_placed)
            for changed in update.seats():
                self.relist.update([seat.player for seat in changed if seat.placed])
                yield changed


def project(
    batch: Batch,
    since: int,
    sizes: Sizes,
    watch: Mapping[str, Collection[int]] | None = None,
    pages_are_current: bool = True,
    to_store: bool = True,
) -> Projection:
    """What takes the read tables from position `since` to the end of `batch`.

    `watch` names, by kit, the rows whose arithmetic is wanted.
    """
    session, watch, edits = batch.log.session, watch or {}, batch.editor.by_kit()
    calendar = batch.calendar.plus(batch.calendar_records)
    new = Timeline.of(calendar, batch.position)
    old = Timeline.of(calendar, since) if since else None
    projection = Projection(batch, new, Tables(session, calendar, batch.position), Tapes(session, sizes))
    if calendar.last_position > since:
        rulings = (record.event for record in calendar.records if record.position > since)
        projection.relist.update(event.player for event in rulings if isinstance(event, PlayerRuling))

    is_behind = since < batch.start or not pages_are_current
    if old is None or is_behind or (old.eras, old.boundaries) != (new.eras, new.boundaries):
        to_replay = sorted({*projection.tables.kits(), *edits})
    else:
        to_replay = []
        for kit, tail in projection.tapes.tails(edits).items():
            if update := try_rewind(projection, kit, tail, edits[kit], watch.get(kit, ()), sizes):
                projection.updates.append(update)
                projection.rewound.add(kit)
            else:
                to_replay.append(kit)
        if new.settled_us > old.settled_us and new.rules.decay_per_day:
            projection.updates += _decay(projection, new, set(to_replay))

    def replay(engine: Engine, tape: KitTape) -> KitUpdate:
        return replay_twice(
            engine, tape, edits.get(tape.kit, Edits()), old, new, watch.get(tape.kit, ()), sizes, to_store
        )

    tapes = [projection.tapes.load(kit) for kit in to_replay]
    engine_for(2 * sum(edits[kit].rows.size for kit in to_replay if kit in edits))
    projection.updates += each_kit(tapes, replay, passes=2 if old else 1)
    return projection


def try_rewind(
    projection: Projection,
    kit: str,
    tail: Tail,
    edits: Edits,
    watch: Collection[int],
    sizes: Sizes,
    back_to: Moment | None = None,
) -> KitUpdate | None:
    """The update by way of the kit's last pages, or None if they do not reach back far enough."""
    moments = [
        *zip(edits.rows.at_us.tolist(), edits.rows.origin.tolist(), strict=True),
        *(end[:2] for end in edits.ends),
    ]
    timeline = projection.timeline
    earliest, boundary = back_to or min(moments), timeline.calendar.last_boundary
    if earliest < boundary or len(moments) > sizes.rewind_rows:
        return None
    tapes, tables, last = projection.tapes, projection.tables, tail.last
    pages, open_page = [], None
    if last and earliest <= last.last:
        pages = [last] if earliest > last.first else tapes.since(kit, earliest)
        if any(page.undo is None or page.first < boundary for page in pages):
            return None
    elif last and last.undo is not None and last.first > boundary and last.size < sizes.page_rows:
        open_page = last
    players = list(edits.players)
    stored = tables.seats_in(kit, players + [player for player, _ in read_undo(pages).values()])
    newcomers = [player for player in players if player not in stored]
    change = TapeChange(kit, pages, first_new_slot=tail.roster_size, newcomers=newcomers)
    return rewind(change, edits, open_page, stored, timeline, watch, partial(tables.rival, kit), sizes)


def _decay(projection: Projection, timeline: Timeline, replayed: Collection[str]) -> Iterable[KitUpdate]:
    """A tick changes only what is shown, so it needs the idle standings and no replay."""
    done = {(seat.player, seat.kit) for update in projection.updates for _, seat in update.pairs()}
    idle: defaultdict[str, list[Seat]] = defaultdict(list)
    for seat in projection.tables.decaying(timeline.settled_us):
        if seat.kit not in replayed and seat[:2] not in done:
            idle[seat.kit].append(seat)
    for kit, old in idle.items():
        new = seats_from_states(kit, timeline.rules, timeline.settled_us, [(s.player, s.slot, s.state()) for s in old])
        yield KitUpdate(TapeChange(kit)).with_seats([pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]])
