"""What changes in a kit, and finding that by replaying it as it was and as it is."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rating_ledger.domain.calendar import DAWN, Moment
from rating_ledger.domain.match import Side
from rating_ledger.domain.values import LAST_POSITION
from rating_ledger.projections.chunks import Chunk, KitTape, TapeChange, undo_of
from rating_ledger.projections.edits import Edits
from rating_ledger.projections.engine import Engine
from rating_ledger.projections.openings import Opening, slots_in
from rating_ledger.projections.replay import END_OF_TIME, KitReplay, KitResult, Timeline, Trace
from rating_ledger.projections.roster import Roster
from rating_ledger.projections.seats import Seat
from rating_ledger.projections.sizes import SEATS_AT_ONCE, Sizes, slices_of
from rating_ledger.projections.tape import Tape
from rating_ledger.projections.world import KitState


@dataclass
class KitUpdate:
    """What to store for a kit. Nothing has been written yet, so a preview stops here."""

    tape: TapeChange
    seats: Callable[[], Iterable[list[Seat]]] = list  # Those that changed, some at a time.
    old_seats: Callable[[], Iterable[Sequence[Seat | None]]] = list  # The same ones, as they were.
    were_placed: Sequence[str] = ()  # Players among them who may have to leave a board.
    sides: dict[int, tuple[Side, Side]] = field(default_factory=dict)  # Of the watched rows, by origin.

    def with_seats(self, pairs: Sequence[tuple[Seat | None, Seat]]) -> "KitUpdate":
        self.old_seats, self.seats = lambda: [[old for old, _ in pairs]], lambda: [[new for _, new in pairs]]
        self.were_placed = [old.player for old, _ in pairs if old and old.placed]
        return self

    def pairs(self) -> Iterator[tuple[Seat | None, Seat]]:
        for old, new in zip(self.old_seats(), self.seats(), strict=True):
            yield from zip(old, new, strict=True)


def replay_twice(
    engine: Engine,
    stored: KitTape,
    edits: Edits,
    old: Timeline | None,
    new: Timeline,
    watch: Collection[int],
    sizes: Sizes,
    to_store: bool,
) -> KitUpdate:
    """Replay the kit as the read tables have it (`old`) and as it is now, and keep what differs."""
    first_new_slot = stored.roster.size
    tape = stored.amended(edits, sizes)
    roster = tape.roster
    chunks, pages = tape.paged(new.calendar.last_boundary, sizes) if to_store else (tape.chunks, [])
    both, openings = _Replays(engine, old, new, roster.size, watch), {}
    for chunk in chunks:
        rows = chunk.read()
        both.come_to(chunk)
        if to_store and (opening := both.new_opening(chunk, rows)):
            openings[chunk.last_born] = opening.to_bytes()
        both.play(rows)
    for rows in pages:
        both.come_to(Chunk.of(rows))
        chunks = [*chunks, page_of(both.now, rows, roster, both.play)]
    then, now = both.finish()

    after = KitState(tape.kit, roster, new.rules, now)
    before = KitState(tape.kit, roster, old.rules, then) if old and then else None
    slots = np.flatnonzero(both.touched | after.differs_from(before) if before else both.touched)
    if to_store and len(slots) > SEATS_AT_ONCE:
        slots = after.by_player(slots)  # The order of the table, which may not fit in the database's cache.
    parts = [slots[part] for part in slices_of(slots)]
    newcomers = roster.players[first_new_slot:] if roster.size > first_new_slot else ()
    return KitUpdate(
        TapeChange(tape.kit, stored.chunks, chunks, openings, first_new_slot, newcomers),
        seats=lambda: map(after.seats, parts),
        old_seats=lambda: (before.seats(part) if before else [None] * len(part) for part in parts),
        were_placed=roster.players_in(slots[before.placed[slots]]) if before else (),
        sides=Trace.joined(both.now.traces).by_origin(),
    )


class _Replays:
    """A kit's replay under two timelines. Until they part, one stands for both."""

    def __init__(self, engine: Engine, old: Timeline | None, new: Timeline, size: int, watch: Collection[int]) -> None:
        self.now = KitReplay(engine, new, size)
        # A player who has only unrated matches has nothing that differs, but needs a seat all the same.
        self.touched = np.full(size, old is None or old.rules != new.rules)
        self._old, self._new, self._watched = old, new, np.array(list(watch), np.int32)
        self._then = KitReplay(engine, old, size) if old and not old.agrees_with(new, DAWN) else None
        self._played = DAWN

    def come_to(self, chunk: Chunk) -> None:
        self._part_if(chunk.last, chunk.changed)
        self._played = chunk.last

    def new_opening(self, chunk: Chunk, rows: Tape) -> Opening | None:
        """The chunk's opening, unless the one that is stored still holds."""
        if chunk.opening and self._old and not self._then:
            return None
        slots = slots_in(rows)
        states = self.now.states_before(chunk.first, slots)
        if chunk.opening and self._then and states.tobytes() == self._then.states_before(chunk.first, slots).tobytes():
            return None
        return Opening(slots, states)

    def play(self, rows: Tape) -> None:
        self.now.play(rows, np.isin(rows.origin, self._watched) if len(self._watched) else np.empty(0, bool))
        if self._old and self._then:
            self._then.play(rows)
            recent = np.flatnonzero(rows.born > self._old.known_at)
            self.touched[rows.a[recent]] = self.touched[rows.b[recent]] = True

    def finish(self) -> tuple[KitResult | None, KitResult]:
        self._part_if(END_OF_TIME, LAST_POSITION + 1)
        return self._then.finish() if self._then else None, self.now.finish()

    def _part_if(self, until: Moment, changed: int) -> None:
        old = self._old
        if old and not self._then and (changed > old.known_at or not old.agrees_with(self._new, until)):
            self._then = self.now.fork(self._played, old)


def page_of(replay: KitReplay, rows: Tape, roster: Roster, play: Callable[[Tape], None]) -> Chunk:
    """Play `rows`, and make a page of them with the states that their players had before."""
    slots = slots_in(rows)
    states = replay.states_before(rows.moment(0), slots).tolist()
    play(rows)
    return Chunk.of(rows, undo_of(list(zip(roster.players_in(slots), slots.tolist(), states, strict=True))))
