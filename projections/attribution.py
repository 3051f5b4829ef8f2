"""Which corrections changed a rating since a player was last shown it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.events import EventRetracted, RulesChanged
from rating_ledger.projections.chunks import Chunk, KitTape, in_memory
from rating_ledger.projections.engine import engine_for
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.tape import Tape
from rating_ledger.projections.world import replay_kit

_FEW = 16


def attribute(
    tape: KitTape, player: str, calendar: Calendar, then: int, now: int
) -> tuple[float, dict[int, tuple[float, bool]]]:
    """The rating shown at position `then`, and by position what each later correction did to it when it was made.

    Each also says whether it is about the player; those are listed even if they moved nothing.
    """
    (tape, rows), slot = in_memory(tape), tape.roster.slot_of(player)

    def rating(history: KitTape, timeline: Timeline) -> float:
        result = replay_kit(engine_for(rows.size), history, timeline).result
        return float(result.ratings[slot]) if result.states[slot]["begun"] else timeline.rules.start

    def amendments(among: Tape) -> set[int]:
        positions = np.concatenate([among.born[among.born != among.origin], among.died])
        return set(positions[(positions > then) & (positions <= now)].tolist())

    shown = cache(lambda position: rating(tape, Timeline.of(calendar, position)))
    rulings = {r.position for r in calendar.records if isinstance(r.event, EventRetracted | RulesChanged)}
    suspects = sorted(amendments(rows) | {position for position in rulings if then < position <= now})
    own = amendments(rows.take((rows.a == slot) | (rows.b == slot)))
    if len(suspects) > _FEW:
        # Each suspect costs two replays, and most never reach a given player. With all play held
        # fixed, only corrections move the rating, so those that matter can be found by halving.
        born = np.where((rows.born == rows.origin) & (rows.origin <= now), np.int32(0), rows.born)
        all_play = replace(tape, chunks=[Chunk.of(rows._replace(born=born))])

        def corrected_up_to(position: int) -> float:
            known = Calendar([r for r in calendar.records if r.position <= position or r.position not in rulings])
            return rating(all_play, replace(Timeline.of(known, now), known_at=position))

        suspects = sorted({*_steps_that_change(cache(corrected_up_to), [then, *suspects]), *own})
    effects = {position: (shown(position) - shown(position - 1), position in own) for position in suspects}
    return shown(then), {position: effect for position, effect in effects.items() if any(effect)}


def _steps_that_change(value: Callable[[int], float], steps: Sequence[int]) -> Iterator[int]:
    if value(steps[0]) != value(steps[-1]):
        if len(steps) == 2:
            yield steps[1]
        else:
            yield from _steps_that_change(value, steps[: len(steps) // 2 + 1])
            yield from _steps_that_change(value, steps[len(steps) // 2 :])
