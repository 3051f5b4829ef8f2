"""Which corrections changed a rating that a player was once shown."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache

import numpy as np

from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.events import EventRetracted, Recorded, RulesChanged
from rating_ledger.projections.chunks import Chunk, KitTape
from rating_ledger.projections.engine import engine_for
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.tape import Tape
from rating_ledger.projections.world import replay_kit

_FEW = 8


def attribute(
    tape: KitTape, player: str, calendar: Calendar, then: int, then_at: datetime, now: int
) -> tuple[float | None, dict[int, tuple[float, bool]]]:
    """The rating shown at position `then`, and by position what each later correction did to it.

    Only the play recorded by `then` is replayed, with the corrections added one by one. Each also says
    whether it is about the player; those are listed even if they made no difference to that rating.
    """
    slot = tape.roster.players.index(player)
    rows = Tape.joined([chunk.read() for chunk in tape.chunks])
    own = (rows.a == slot) | (rows.b == slot)
    old_rows = rows.take(rows.origin <= then)
    old_play = replace(tape, chunks=[Chunk.of(old_rows)] if old_rows.size else [])
    rulings = [r for r in calendar.records if then < r.position <= now and _reaches_back(r, then_at)]

    def amendments(among: Tape) -> set[int]:
        positions = np.concatenate([among.born[among.born != among.origin], among.died])
        return set(positions[(positions > then) & (positions <= now)].tolist())

    steps = [then, *sorted(amendments(old_rows) | {record.position for record in rulings})]

    @cache
    def rating(step: int) -> float | None:
        timeline = Timeline.of(calendar.known_at(then).plus(rulings), steps[step])
        state = replay_kit(engine_for(old_rows.size), old_play, timeline)
        return float(state.result.ratings[slot]) if state.result.states[slot]["begun"] else None

    def value(step: int) -> float:
        found = rating(step)
        return calendar.known_at(steps[step]).rules.start if found is None else found

    def moves(low: int, high: int) -> Iterator[tuple[int, float]]:
        # Most corrections never reach a given player, so a long run that nets to nothing is skipped.
        if high - low == 1 and value(high) != value(low):
            yield steps[high], value(high) - value(low)
        elif high - low > 1 and (len(steps) <= _FEW or value(high) != value(low)):
            yield from moves(low, (low + high) // 2)
            yield from moves((low + high) // 2, high)

    about_player, deltas = amendments(rows.take(own)), dict(moves(0, len(steps) - 1))
    return rating(0), {p: (deltas.get(p, 0.0), p in about_player) for p in sorted({*deltas, *about_player})}


def _reaches_back(record: Recorded, then_at: datetime) -> bool:
    event = record.event
    return isinstance(event, EventRetracted) or (
        isinstance(event, RulesChanged) and (event.at is None or event.at < then_at)
    )
