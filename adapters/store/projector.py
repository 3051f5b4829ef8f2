"""From a batch of events to what must change in the tape and the read tables, and storing that."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain

from eventsourcing.persistence import Tracking

from rating_ledger.adapters.kits import each_kit
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.schema import PROJECTION, search, seats
from rating_ledger.adapters.store.search import id_entries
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
from rating_ledger.projections.tracing import trace
from rating_ledger.projections.update import KitUpdate, replay_twice


class Projection:
    """What takes the read tables from position `since` to the end of a batch. It stores nothing until `write`.

    `watch` names, by kit, the rows whose arithmetic is wanted. A `preview` skips what only storing needs.
    """

    def __init__(
        self,
        batch: Batch,
        since: int,
        sizes: Sizes,
        watch: Mapping[str, Collection[int]] | None = None,
        preview: bool = False,
        can_rewind: bool = True,
    ) -> None:
        calendar = batch.calendar.plus(batch.calendar_records)
        self.batch, self.timeline = batch, Timeline.of(calendar, batch.position)
        self._since, self._sizes, self._watch, self._preview = since, sizes, watch or {}, preview
        self._tables, self._tapes = Tables(batch.log.session, calendar, batch.position), Tapes(batch.log.session, sizes)
        self._updates: list[KitUpdate] = []
        self._with_new_pages: list[str] = []

        edits, old = batch.editor.by_kit(), Timeline.of(calendar, since) if since else None
        if old and can_rewind and since == batch.start and old.agrees_with(self.timeline):
            to_replay = self._rewind_each(edits)
            if self.timeline.settled_us != old.settled_us and old.rules.decay_per_day:
                self._updates += list(self._decay(old.settled_us, but_not=to_replay))
        else:
            to_replay = sorted({*self._tables.kits(), *edits})
        if to_replay:
            self._updates += self._replay(to_replay, edits, old)

    def sides(self) -> dict[int, tuple[Side, Side]]:
        return {origin: pair for update in self._updates for origin, pair in update.sides.items()}

    def sides_again(self, kit: str, moments: Collection[Moment]) -> dict[int, tuple[Side, Side]]:
        """Once written: the arithmetic of rated rows that were already there."""
        tail, origins = self._tapes.tails([kit])[kit], {origin for _, origin in moments}
        if update := self._rewind(kit, tail, Edits(), origins, min(moments)):
            return update.sides
        last_us, last_origin = max(moments)
        timeline = Timeline.of(self.timeline.calendar, self.batch.position, until=(last_us, last_origin + 1))
        return trace(self._tapes.chunks(kit, tail.roster_size), tail.roster_size, moments, timeline, self.timeline)

    def changes(self) -> list[Change]:
        return changes_between(pair for update in self._updates for pair in update.pairs())

    def write(self) -> None:
        log, calendar = self.batch.log, self.timeline.calendar
        self._tapes.save([update.tape for update in self._updates])
        for kit in self._with_new_pages:
            self._tapes.seal_old_pages(kit, calendar.last_boundary)
        rulings = [record.event for record in calendar.after(self._since)]
        relist = {event.player for event in rulings if isinstance(event, PlayerRuling)}
        # A large import or a rebuild has stored the rosters already, so then anyone may be new to the tables.
        is_catching_up = self._since < self.batch.start
        newcomers = {player for update in self._updates for player in update.tape.newcomers}

        def changed_seats() -> Iterator[list[Seat]]:
            for update in self._updates:
                relist.update(update.were_placed)
                for some in update.seats():
                    relist.update([seat.player for seat in some if seat.placed])
                    if is_catching_up:
                        newcomers.update([seat.player for seat in some])
                    yield some

        log.session.upsert(seats, chain.from_iterable(changed_seats()))
        log.session.upsert(search, id_entries(newcomers))
        self._tables.relist(relist)
        log.recorder.insert_tracking(Tracking(PROJECTION, self.batch.position))

    def _rewind_each(self, edits: Mapping[str, Edits]) -> list[str]:
        """Update the kits whose pages reach back far enough, and give the others."""
        others = []
        for kit, tail in self._tapes.tails(edits).items():
            own = edits[kit]
            is_few = own.rows.size + len(own.ends) <= self._sizes.rewind_rows
            if is_few and (update := self._rewind(kit, tail, own, self._watch.get(kit, ()), own.earliest())):
                self._updates.append(update)
                self._with_new_pages += [kit] * (len(update.tape.new) > len(update.tape.old))
            else:
                others.append(kit)
        return others

    def _rewind(self, kit: str, tail: Tail, edits: Edits, watch: Collection[int], earliest: Moment) -> KitUpdate | None:
        last, boundary = tail.last, self.timeline.calendar.last_boundary
        if earliest < boundary:
            return None
        pages, open_page = [], None
        if last and earliest <= last.last:
            pages = [last] if earliest > last.first else self._tapes.since(kit, earliest)
            if any(page.undo is None or page.first < boundary for page in pages):
                return None
        elif last and last.undo is not None and last.first > boundary and last.size < self._sizes.page_rows:
            open_page = last
        stored = self._tables.seats_in(kit, [*edits.players, *(player for player, _ in read_undo(pages).values())])
        newcomers = [player for player in edits.players if player not in stored]
        change, find_rival = (
            TapeChange(kit, pages, (), {}, tail.roster_size, newcomers),
            partial(self._tables.rival, kit),
        )
        return rewind(change, edits, open_page, stored, self.timeline, watch, find_rival, self._sizes)

    def _replay(self, kits: list[str], edits: Mapping[str, Edits], old: Timeline | None) -> list[KitUpdate]:
        def replay(engine: Engine, tape: KitTape) -> KitUpdate:
            own, watch = edits.get(tape.kit, Edits()), self._watch.get(tape.kit, ())
            return replay_twice(engine, tape, own, old, self.timeline, watch, self._sizes, not self._preview)

        engine_for(2 * sum(edits[kit].rows.size for kit in kits if kit in edits))
        return each_kit([self._tapes.load(kit) for kit in kits], replay, passes=2 if old else 1)

    def _decay(self, was_settled_us: int, but_not: Collection[str]) -> Iterable[KitUpdate]:
        """A tick, or retracting one, changes only what is shown, so the idle standings need no replay."""
        rules, settled_us = self.timeline.rules, self.timeline.settled_us
        done = {(seat.player, seat.kit) for update in self._updates for _, seat in update.pairs()}
        idle: defaultdict[str, list[Seat]] = defaultdict(list)
        for seat in self._tables.decaying(max(settled_us, was_settled_us)):
            if seat.kit not in but_not and seat[:2] not in done:
                idle[seat.kit].append(seat)
        for kit, old in idle.items():
            new = seats_from_states(kit, rules, settled_us, [(seat.player, seat.slot, seat.state()) for seat in old])
            yield KitUpdate(TapeChange(kit)).with_seats(
                [pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]]
            )
