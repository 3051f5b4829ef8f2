"""A long job's ratings. Each round replays the tape as it now is, and writes what differs from the last round."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from sqlalchemy import delete

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.sql import Among, Session, given
from rating_ledger.adapters.engines import each_kit
from rating_ledger.adapters.store.entries import Publisher, changed_since
from rating_ledger.adapters.store.jobs import Job
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.projector import table_rows, to_publish_anyway
from rating_ledger.adapters.store.spool import Spool
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.store.tapes import DROP_SNAPSHOTS, TapeChange, Tapes
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import Trace
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.resuming import Bookmarked
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.tape.chunks import Chunk, KitTape
from rating_ledger.projections.tape.edits import Edits
from rating_ledger.projections.tape.roster import Roster
from rating_ledger.projections.tape.sizes import Sizes
from rating_ledger.projections.tape.snapshots import Snapshot
from rating_ledger.projections.views.standings import Change, changes_in, in_order

_s = schema.standings.c
_DROP_STANDINGS = delete(schema.standings).where(_s.kit == given("kit"), Among(_s.player, "players"))


@dataclass
class Rated:
    """A kit after one round."""

    tape: TapeChange
    roster: Roster
    before: Standings | None  # Without the job's events. A rebuild has none.
    after: Standings

    def slots_unlike(self, other: Standings | None, stored_slots: int) -> Column:
        """Slots from `stored_slots` on may have been someone else's, or nobody's."""
        differ = np.ones(self.roster.size, bool)
        if other:
            differ[:stored_slots] = self.after.take(slice(stored_slots)).differ_from(other.take(slice(stored_slots)))
        return np.flatnonzero(differ)

    def moved(self) -> Column:
        return self.slots_unlike(self.before, self.tape.first_new_slot)


@dataclass
class _Kit:
    then: Bookmarked
    now: Bookmarked
    written: Rated | None = None  # What the spare standings hold.
    # By chunk, the snapshots that have a newcomer, with the first of their slots. Those move up until the switch.
    held: dict[int, tuple[Snapshot, int]] = field(default_factory=dict)


class Rerating:
    timeline: Timeline

    def __init__(self, sizes: Sizes) -> None:
        self._sizes, self._kits = sizes, dict[str, _Kit]()
        self.rated: list[Rated] = []
        self._snapshots = Spool(sizes.snapshot_bytes)  # Those that are yet to be written.
        self._digests: dict[int, int] = {}  # By chunk, a hash of its snapshot, if that is written or about to be.
        self._published: tuple[Calendar, int] | None = None  # With the stamp that the live entries had reached.

    def replay(self, log: Log, old: Timeline | None, new: Timeline, edits: Mapping[str, Edits]) -> None:
        self.timeline, self._old, self._live_stamp = new, old, log.edition.stamp(log.edition.tracked or 0)
        tapes, margin = Tapes(log.session, self._sizes), 3 * self._sizes.chunk_rows
        for kit in {*Tables(log.session, new.calendar, new.known_at).kits(), *edits} - self._kits.keys():
            self._kits[kit] = _Kit(Bookmarked(margin), Bookmarked(margin))
        stored = list(map(tapes.load, sorted(self._kits)))
        self.rated = each_kit(stored, lambda e, tape: self._replay(e, tape, edits.get(tape.kit, Edits())), passes=2)

    def moves_many(self) -> bool:
        is_retiered = self._old and self._old.rules.of(None) != self.timeline.rules.of(None)
        return bool(is_retiered) or sum(len(kit.moved()) for kit in self.rated) > self._sizes.long_job_standings

    def write(self, job: Job) -> None:
        """Bring the spare copies up to the last replay."""
        current = {chunk.id for kit in self.rated for chunk in kit.tape.new}
        stale = self._digests.keys() - current
        job.fill(schema.snapshots, self._snapshots.items(), rows_each=200)
        job.in_turns(stale, lambda session, ids: session.rows(DROP_SNAPSHOTS, ids=ids), rows_each=100)
        self._snapshots = Spool(self._sizes.snapshot_bytes)
        self._digests = {key: self._digests[key] for key in self._digests.keys() - stale}
        if job.groups & schema.RATINGS:
            self._write_spare_standings(job)

    def finish(self, job: Job, session: Session) -> None:
        """In the transaction that switches. A few standings are written in place, so the rest need no copying."""
        for kit in self.rated:
            held, first_new = self._kits[kit.tape.kit].held, kit.tape.first_new_slot
            for chunk in (chunk for chunk in kit.tape.new if chunk.id in held):
                (slots, states), first = held[chunk.id]
                slots = np.where(slots < first, slots, slots + (first_new - first)).astype(slots.dtype)
                self._keep(chunk, Snapshot(slots, states))
        session = session.using(job.edition.copies)
        Tapes(session, self._sizes).save_rows([kit.tape for kit in self.rated])
        self.write(job)
        if self._old and not job.groups & schema.RATINGS:
            moved = [self._write_standings(job, kit, kit.moved()) for kit in self.rated]
            others = to_publish_anyway(self._old.calendar, self.timeline.calendar, self._tables(session))
            self._publish(job, others.union(*moved))

    def traces(self) -> dict[int, list[Trace]]:
        return {}

    def changes(self) -> list[Change]:
        def of_kit(kit: Rated) -> Iterator[Change]:
            assert kit.before
            slots = kit.moved()
            return changes_in(kit.tape.kit, kit.roster.players_in(slots), kit.before.take(slots), kit.after.take(slots))

        return in_order(chain.from_iterable(map(of_kit, self.rated)))

    def _replay(self, engine: Engine, stored: KitTape, edits: Edits) -> Rated:
        def keep(chunk: Chunk, snapshot: Snapshot) -> None:
            kit.held.pop(chunk.id, None)
            if snapshot.slots[-1] >= known:
                kit.held[chunk.id] = snapshot, known
            else:
                self._keep(chunk, snapshot)

        kit, known, roster = self._kits[stored.kit], stored.roster.size, stored.roster
        tape = stored.amended(edits, self._sizes)
        roster.enrol_accounts(self.timeline.calendar.accounts)
        newcomers = roster.players_in(np.arange(known, roster.size))
        before = kit.then.replay(engine, tape, newcomers, self._old) if self._old else None
        after = kit.now.replay(engine, tape, newcomers, self.timeline, keep)
        return Rated(TapeChange(tape.kit, stored.chunks, tape.chunks, known, newcomers), roster, before, after)

    def _keep(self, chunk: Chunk, snapshot: Snapshot) -> None:
        if hash(data := snapshot.to_bytes()) != self._digests.get(chunk.id):
            self._digests[chunk.id] = hash(data)
            self._snapshots.put(chunk.id, data)

    def _write_spare_standings(self, job: Job) -> None:
        players = set[str]()
        for rated in self.rated:
            kit, slots = self._kits[rated.tape.kit], rated.after.slots
            if kit.written:
                slots = rated.slots_unlike(kit.written.after, kit.written.tape.first_new_slot)
                if newcomers := list(kit.written.tape.newcomers):  # The job's events may no longer name them.
                    with job.writing() as session:
                        session.rows(_DROP_STANDINGS, kit=rated.tape.kit, players=newcomers)
                    players.update(newcomers)
            players.update(self._write_standings(job, rated, slots))
            kit.written = rated
        with job.reading() as log:
            calendar, stamp = self._published or (self.timeline.calendar, 0)
            players |= to_publish_anyway(calendar, self.timeline.calendar, self._tables(log.session))
            if job.carries_stamps:
                players |= changed_since(log.session.using(job.live.copies), stamp)
        self._published = self.timeline.calendar, self._live_stamp
        self._publish(job, players)

    def _write_standings(self, job: Job, kit: Rated, slots: Column) -> list[str]:
        players = kit.roster.players_in(slots)
        job.fill(schema.standings, table_rows(kit.tape.kit, kit.after.take(slots), players))
        return players

    def _publish(self, job: Job, players: set[str]) -> None:
        def publish(session: Session, some: list[str]) -> None:
            live = session.using(job.live.copies) if job.carries_stamps else None
            Publisher(session, self.timeline.calendar, job.edition.stamp(0), live=live).publish(some)

        standings_each = sum(kit.roster.size for kit in self.rated) / max([1, *(kit.roster.size for kit in self.rated)])
        job.in_turns(sorted(players), publish, rows_each=1 + standings_each)

    def _tables(self, session: Session) -> Tables:
        return Tables(session, self.timeline.calendar, self.timeline.known_at)
