"""From a batch of events to what must change in the tape and the read tables, and storing that."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, compress, count
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from eventsourcing.persistence import Tracking

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.engines import check_warm, each_kit_on, engine_for
from rating_ledger.adapters.store.batch import Batch, TooLong
from rating_ledger.adapters.store.entries import Publisher
from rating_ledger.adapters.store.search import id_entries
from rating_ledger.adapters.store.spool import Spool
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.store.tapes import TapeChange, Tapes
from rating_ledger.domain import kinds
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import Trace
from rating_ledger.projections.replay.difference import Difference, Keep, difference
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Watch, by_origin
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.replay.windows import Window, in_narrowest, is_worth_a_snapshot
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.tape.chunks import (
    Chunk,
    KitTape,
    amended,
    as_one,
    effort_of,
    merged,
    rows_in,
    snapshot_before,
)
from rating_ledger.projections.tape.edits import Edits
from rating_ledger.projections.tape.merging import WholeKit
from rating_ledger.projections.tape.roster import in_id_order
from rating_ledger.projections.tape.sizes import Sizes, slices_of
from rating_ledger.projections.tape.snapshots import Snapshot
from rating_ledger.projections.views.standings import Change, changes_in, in_order


class KitUpdate(NamedTuple):
    tape: TapeChange
    difference: Difference
    players: Sequence[str]  # Those in the difference.

    def changes(self) -> Iterator[Change]:
        return changes_in(self.tape.kit, self.players, self.difference.before, self.difference.after)


class Projection:
    """What takes the read tables from position `since` to the end of a batch. It stores nothing until `write`.

    A `preview` skips what only storing needs. If `hurried`, it raises `Cold` or `TooLong` rather than keep the lock.
    """

    def __init__(
        self, batch: Batch, since: int, tracked: int, sizes: Sizes, preview: bool = False, hurried: bool = False
    ) -> None:
        log, calendar = batch.past.log, batch.past.calendar.plus(batch.past.new_in_calendar)
        self.batch, self._sizes, self._to_store = batch, sizes, not preview
        self._is_hurried, may_defer = hurried, hurried and batch.has_rulings
        self._old, self.timeline = Timeline.of(calendar, since), Timeline.of(calendar, batch.position)
        self._tables, self._tapes = Tables(log.session, calendar, batch.position), Tapes(log.session, sizes)
        self._snapshots = Spool(sizes.snapshot_bytes)
        self._watch = Watch.of_origins(batch.watched) if batch.watched else None

        edits = self._edits = batch.editor.by_kit()
        # Snapshots and table rows can be built on only if they are up to date, and the calendar has not shifted.
        if since == tracked == batch.start and self._old.agrees_with(self.timeline):
            self._updates, from_the_start = self._from_snapshots(edits)
        else:
            self._updates, from_the_start = [], sorted({*self._tables.kits(), *edits})
        if from_the_start:
            tapes = list(map(self._tapes.load, from_the_start))
            added = sum(edits[kit].added.effort() for kit in from_the_start if kit in edits)
            engine = self._engine_for(2 * (added + sum(tape.effort for tape in tapes)))
            if may_defer and self._is_long(tapes):
                raise TooLong
            self._updates += each_kit_on(
                engine, tapes, lambda e, tape: self._whole(e, tape, edits.get(tape.kit, Edits()))
            )
        if may_defer and sum(len(update.players) for update in self._updates) > sizes.long_job_standings:
            raise TooLong

    def traces(self) -> dict[int, list[Trace]]:
        return {
            origin: step for update in self._updates for origin, step in by_origin(update.difference.traces).items()
        }

    def changes(self) -> list[Change]:
        return in_order(chain.from_iterable(update.changes() for update in self._updates))

    def write(self) -> None:
        """Store the batch, and all that follows from it."""
        log, updates = self.batch.past.log, self._updates
        if self.batch.size:
            self.batch.write()
        self._tapes.save([update.tape for update in updates], self._snapshots.items())
        if crc32(str(self.batch.position).encode()) % self._sizes.writes_between_merges == 0:
            self._tapes.merge_small_chunks([update.tape.kit for update in updates], self.timeline)
        for update in updates:
            log.session.upsert(schema.standings, table_rows(update.tape.kit, update.difference.after, update.players))
        new = (compress(update.players, (~update.difference.before.begun).tolist()) for update in updates)
        log.session.upsert(schema.search, id_entries(set(chain.from_iterable(new))))
        changed = {player for update in updates for player in update.players}
        changed |= to_publish_anyway(self._old.calendar, self.timeline.calendar, self._tables)
        stamp = log.edition.stamp(self.batch.position)
        Publisher(log.session, self.timeline.calendar, stamp, self._own_stamps()).publish(changed)
        log.recorder.insert_tracking(Tracking(schema.PROJECTION, self.batch.position))

    def _own_stamps(self) -> dict[str, int]:
        """Results share commits, and a player's change is put down to their own last match among them."""
        if self.batch.has_rulings:
            return {}
        tapes, stamp = [own.added for own in self._edits.values()], self.batch.past.log.edition.stamp
        seats = (zip(t.for_each_participant(t.rows.origin).tolist(), t.participants.player, strict=True) for t in tapes)
        return {player: stamp(position) for position, player in sorted(chain.from_iterable(seats))}

    def _is_long(self, tapes: Sequence[KitTape]) -> bool:
        """As far as that can be told before replaying."""
        moves_everyone = (self._old.boundaries, self._old.eras) != (self.timeline.boundaries, self.timeline.eras)
        is_crowded = sum(tape.roster.size for tape in tapes) > self._sizes.long_job_standings
        return (moves_everyone and is_crowded) or sum(tape.effort for tape in tapes) > self._sizes.long_job_rows

    def _whole(self, engine: Engine, stored: KitTape, edits: Edits) -> KitUpdate:
        known, tape = stored.roster.size, stored.amended(edits, self._sizes)
        chunks, roster = merged(tape.chunks, self.timeline, self._sizes, as_one), tape.roster
        roster.enrol_accounts(self.timeline.calendar.accounts)
        found = self._difference(engine, Window.whole(replace(tape, chunks=chunks)), known, self._snapshots.put)
        newcomers = roster.players[known:] if roster.size > known else ()
        change = TapeChange(tape.kit, stored.chunks, chunks, known, newcomers)
        return KitUpdate(change, found, roster.players_in(found.after.slots))

    def _from_snapshots(self, edits: Mapping[str, Edits]) -> tuple[list[KitUpdate], list[str]]:
        """The updates of the kits that can begin partway, and the other kits."""
        others = {kit for kit, own in edits.items() if own.added.size + len(own.ends) > self._sizes.few_edits}
        if self.timeline.calendar.accounts.merged:
            # A balance can displace another of the same account in an earlier chunk, or bring it back.
            has_retraction = len(self._old.calendar.retracted) < len(self.timeline.calendar.retracted)
            others |= {kit for kit, own in edits.items() if has_retraction or kinds.IMPORT in own.added.rows.kind}
        idle: dict[str, list[StandingRow]] = {}
        if self._old.settled_us != self.timeline.settled_us:
            # A tick, or retracting one, adds no row. It changes only what is shown of idle standings.
            kits = {*self._tables.kits(), *edits}
            others |= {kit for kit in kits if self.timeline.rules.of(kit).ages_everyone}
            idle = self._tables.decaying(kits - others, self._old.settled_us, self.timeline.settled_us)
        earliest = {kit: edits.get(kit, Edits()).earliest() for kit in sorted({*edits, *idle} - others)}
        sizes = self._tapes.roster_sizes(earliest) if earliest else {}
        recent = self._tapes.since(sizes, min(earliest.values())) if earliest else {}

        updates = []
        for kit, moment in earliest.items():
            chunks = [chunk for chunk in recent[kit] if chunk.last >= moment]
            start = min([moment, *(chunk.first for chunk in chunks[:1])])
            if self.timeline.has_boundary_between(start) or self._is_most_of_the_tape(kit, sizes[kit], chunks):
                others.add(kit)
            else:
                window = Window(kit, chunks, sizes[kit], start, snapshot_before(chunks), has_every_rival=False)
                updates.append(self._partway(kit, window, edits.get(kit, Edits()), idle.get(kit, [])))
        return updates, sorted(others)

    def _is_most_of_the_tape(self, kit: str, slots: int, chunks: Sequence[Chunk]) -> bool:
        rows = rows_in(chunks)
        return rows > self._sizes.chunk_rows and not is_worth_a_snapshot(
            rows, rows_in(self._tapes.since({kit: slots})[kit])
        )

    def _partway(self, kit: str, stored: Window, edits: Edits, idle: list[StandingRow]) -> KitUpdate:
        """A player who is not in the window's chunks has not changed since its start, so their table row will do."""
        named = edits.added.participants.player.tolist()
        needed = named + self.timeline.calendar.accounts.ever_led_to(named)
        rows = {row.player: row for row in [*idle, *(self._tables.rows_in(kit, needed) if needed else ())]}
        newcomers = [player for player in dict.fromkeys(needed) if player not in rows]
        rows |= {player: StandingRow(player=player, slot=slot) for player, slot in zip(newcomers, count(stored.slots))}
        added = edits.added.with_players(np.array([rows[player].slot for player in named], np.uint32))
        chunks = amended(stored.chunks, added, edits.ends, self._sizes)
        at_hand = {player: row.slot for player, row in rows.items()}
        whole_kit = WholeKit(
            # With no stored chunk in the window, as for a match that is on time, its only players are at hand.
            cache(lambda ids: self._tables.slots_of(kit, ids) | at_hand if stored.chunks else at_hand),
            lambda: self._tapes.since({kit: stored.slots})[kit],
        )
        window = replace(stored, chunks=chunks, slots=stored.slots + len(newcomers), whole_kit=whole_kit)
        window = window.with_players(_snapshot_of(rows.values()))

        def windows() -> Iterator[Window]:
            yield window
            rivals = self._tables.rivals(kit, window.start.at_us, window.players())
            yield replace(window.with_players(_snapshot_of(rivals)), has_every_rival=True)

        def attempt(each: Window) -> Difference:
            snapshots.clear()
            return self._difference(engine, each, stored.slots, snapshots.__setitem__)

        engine, snapshots = self._engine_for(2 * effort_of(chunks) + len(idle)), dict[int, bytes]()
        found = in_narrowest(windows(), attempt)
        for chunk_id, data in snapshots.items():
            self._snapshots.put(chunk_id, data)
        slots, players = found.after.slots.tolist(), {row.slot: player for player, row in rows.items()}
        players |= self._tapes.players(kit, [slot for slot in slots if slot not in players])
        change = TapeChange(kit, stored.chunks, chunks, stored.slots, newcomers)
        return KitUpdate(change, found, [players[slot] for slot in slots])

    def _engine_for(self, rows: int) -> Engine:
        if self._is_hurried:
            check_warm(rows, [era.rules for era in (*self._old.eras, *self.timeline.eras)])
        return engine_for(rows)

    def _difference(self, engine: Engine, window: Window, stored_slots: int, keep: Keep) -> Difference:
        return difference(
            engine, window, self._old, self.timeline, self._watch, keep if self._to_store else None, stored_slots
        )


def _snapshot_of(rows: Collection[StandingRow]) -> Snapshot:
    return Snapshot.of({row.slot: row for row in rows})


def table_rows(kit: str, standings: Standings, players: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    """In the order of the table, which may not fit in the database's cache."""
    order = in_id_order(players)
    for part in slices_of(order):
        yield from standings.take(order[part]).values(kit, [players[index] for index in order[part].tolist()])


def to_publish_anyway(then: Calendar, now: Calendar, tables: Tables) -> set[str]:
    """The players whose entries may differ between two calendars, although their standings do not."""
    if then is now:
        return set()
    if then.rules.of(None) != now.rules.of(None):
        return tables.everyone()
    return (then.bans ^ now.bans) | (then.unlisted ^ now.unlisted)
