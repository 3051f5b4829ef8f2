"""Bringing a kit up to date by playing its last few pages again, with only the players involved."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rating_ledger.domain.match import SUMMIT_OPEN, Side
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import State, state_values, tier_of
from rating_ledger.projections.chunks import Chunk, TapeChange, edited, read_undo, undo_of
from rating_ledger.projections.edits import Edits
from rating_ledger.projections.engine import UNCOMPILED
from rating_ledger.projections.fold import Notes, fold
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.seats import Seat, seats_from_states
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.tape import Tape
from rating_ledger.projections.update import KitUpdate

FindRival = Callable[[int, int, Collection[str]], Seat | None]
"""Given a tier index and a time: a standing above that tier and active then, other than these players'."""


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
        summit, undos, sides, questions = [math.inf, 0.0, 0.0], [], {}, dict[int, int]()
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
                    # Whoever is active later was active earlier, so each tier's first question will do.
                    questions.setdefault(tier_of(rules, best), rows.at_us[notes.rows[n]])
        rival = next(filter(None, (find_rival(tier, at_us, slots) for tier, at_us in questions.items())), None)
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
