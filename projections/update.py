"""Bringing one kit up to date: by rewinding a few pages, or by replaying it before and after."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from rating_ledger.domain.match import SUMMIT_OPEN, Side
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import State, state_values, tier_of
from rating_ledger.projections.chunks import Chunk, KitTape, TapeChange, edited, read_undo, undo_of
from rating_ledger.projections.edits import Edits
from rating_ledger.projections.engine import UNCOMPILED, Engine
from rating_ledger.projections.fold import Notes, fold
from rating_ledger.projections.openings import Opening, slots_in
from rating_ledger.projections.replay import KitReplay, Timeline
from rating_ledger.projections.seats import Seat, seats_from_states
from rating_ledger.projections.sizes import SEATS_AT_ONCE, Sizes
from rating_ledger.projections.tape import Column, Tape
from rating_ledger.projections.world import KitState

FindRival = Callable[[int, int, Collection[str]], Seat | None]
"""Given a tier index and a time: a standing above that tier and active then, other than these players'."""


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


def rewind(
    change: TapeChange,
    edits: Edits,
    open_page: Chunk | None,
    stored: Mapping[str, Seat],
    timeline: Timeline,
    watch: Collection[int],
    find_rival: FindRival,
    sizes: Sizes,
) -> KitUpdate:
    """Play the pages `change.old` again with `edits`, or with none add the new rows to `open_page`.

    `stored` has the present seat of every player involved. Only those players are loaded, so when a
    title match finds the summit open, a rival is sought among the others and the rows are played again.
    """
    slots = {player: seat.slot for player, seat in stored.items()}
    slots.update(zip(change.newcomers, range(change.first_new_slot, 2**31), strict=False))
    players = {slot: player for player, slot in slots.items()}
    before: dict[int, Sequence[Any]] = {
        slot: stored[p][8:] if p in stored else state_values(State()) for slot, p in players.items()
    }
    before |= {slot: state for slot, (_, state) in read_undo(change.old).items()}
    local = {slot: index for index, slot in enumerate(players)}

    tape = edits.seated(np.array([slots[player] for player in edits.players], np.uint32))
    if change.old or edits.ends:
        tape = edited(Tape.joined([page.read() for page in change.old]), tape, edits.ends)
    first_cut = sizes.page_rows - (open_page.size if open_page else 0)
    edges = [0, *range(first_cut, tape.size, sizes.page_rows), tape.size]
    pieces = [tape.take(slice(*edge)) for edge in pairwise(edges)] if edges[2:] else [tape]
    rules = settings_of(timeline.rules)

    rivals: list[Seat] = []
    while True:
        kit = [State(*before[slot]) for slot in players] + [rival.state() for rival in rivals]
        summit, undos, sides, questions = [math.inf, 0.0, 0.0], [], {}, []
        for piece in pieces:
            rows, size = UNCOMPILED.columns(piece), piece.size
            touched = dict.fromkeys([*rows.a, *rows.b])
            undos.append(undo_of([(players[s], s, state_values(kit[local[s]])) for s in touched]))
            rows.a[:], rows.b[:] = [local[s] for s in rows.a], [local[s] for s in rows.b]
            notes = Notes([True] * size, [0] * size, [None] * 2 * size, [None] * 2 * size)
            for n in range(fold(rules, rows, timeline.known_at, kit, summit, [], notes)):
                pair = Side(notes.approaches[2 * n], notes.moves[2 * n])
                origin = rows.origin[notes.rows[n]]
                if origin in watch:
                    sides[origin] = pair, Side(notes.approaches[2 * n + 1], notes.moves[2 * n + 1])
                if pair.move.summit >= SUMMIT_OPEN:
                    best = max(pair.approach.before, notes.approaches[2 * n + 1].before)
                    questions.append((tier_of(rules, best), rows.at_us[notes.rows[n]]))
        rival = next(filter(None, (find_rival(tier, at_us, slots) for tier, at_us in questions)), None)
        if rival is None or rival in rivals:
            break
        rivals.append(rival)

    if open_page:
        undos[0], pieces[0] = (open_page.undo or b"") + undos[0], Tape.joined([open_page.read(), pieces[0]])
        change.old = [open_page]
    states = [(player, slot, kit[local[slot]]) for slot, player in players.items()]
    seats = seats_from_states(change.kit, timeline.rules, timeline.settled_us, states)
    change.new = list(map(Chunk.of, pieces, undos))
    moved = [(old, seat) for seat in seats if seat != (old := stored.get(seat.player))]
    return KitUpdate(change, sides=sides).with_seats(moved)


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
    now, then = KitReplay(engine, new, roster.size), old and KitReplay(engine, old, roster.size)
    watched = np.array(list(watch), np.int32)
    # A player who has only unrated matches has nothing that differs, but needs a seat all the same.
    touched = np.full(roster.size, old is None or old.rules != new.rules)

    def play(rows: Tape) -> None:
        now.play(rows, np.isin(rows.origin, watched) if watch else np.empty(0, bool))
        if old and then:
            then.play(rows)
            recent = np.flatnonzero(rows.born > old.known_at)
            touched[rows.a[recent]] = touched[rows.b[recent]] = True

    openings, changed = {}, 0
    for chunk in chunks:
        rows = chunk.read()
        is_as_before = old and chunk.opening and changed <= old.known_at and old.agrees_with(new, chunk.first)
        if to_store and not is_as_before:
            slots = slots_in(rows)
            states = now.states_before(chunk.first, slots)
            if not (then and chunk.opening and states.tobytes() == then.states_before(chunk.first, slots).tobytes()):
                openings[chunk.last_born] = Opening(slots, states).to_bytes()
        changed = max(changed, chunk.changed)
        play(rows)
    chunks = chunks + [page_of(now, rows, roster.players, play) for rows in pages]
    after = KitState(tape.kit, roster, new.rules, now.finish())
    before = KitState(tape.kit, roster, old.rules, then.finish()) if old and then else None
    slots = np.flatnonzero(touched | after.differs_from(before) if before else touched)
    parts: list[Column] = [slots[i : i + SEATS_AT_ONCE] for i in range(0, len(slots), SEATS_AT_ONCE)]
    newcomers = roster.players[first_new_slot:] if roster.size > first_new_slot else ()
    return KitUpdate(
        TapeChange(tape.kit, stored.chunks, chunks, openings, first_new_slot, newcomers),
        seats=lambda: map(after.seats, parts),
        old_seats=lambda: (before.seats(part) if before else [None] * len(part) for part in parts),
        were_placed=[roster.players[slot] for slot in slots[before.placed[slots]].tolist()] if before else (),
        sides={origin: pair for trace in now.traces for origin, pair in trace.by_origin().items()},
    )


def page_of(replay: KitReplay, rows: Tape, players: Sequence[str], play: Callable[[Tape], None]) -> Chunk:
    """Play `rows`, and make a page of them with the states that their players had before."""
    slots = slots_in(rows).tolist()
    states = replay.states_before(rows.moment(0), slots).tolist()
    play(rows)
    return Chunk.of(rows, undo_of(list(zip([players[slot] for slot in slots], slots, states, strict=True))))
