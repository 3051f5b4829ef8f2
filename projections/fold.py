"""The fold over a tape. This source runs as it is for small jobs, and compiled for large ones."""

from collections.abc import MutableSequence, Sequence
from typing import Any, NamedTuple

from rating_ledger.domain.match import (
    ADJUSTMENT,
    BOUND,
    DRAW,
    IMPORT,
    expected_score,
    is_rated,
    rate_draw,
    rate_win,
    set_to,
)
from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import (
    State,
    adjust_rating,
    cross_boundary,
    import_rating,
    settle,
    shown,
)
from rating_ledger.projections.tape import Tape

_LOOK_AHEAD = 8


class Notes(NamedTuple):
    """Which rows to trace, and room for the index and both sides' arithmetic of those that take effect."""

    watched: Any
    rows: Any
    approaches: Any
    moves: Any


def prefetch(kit: Sequence[State], slot: int) -> None:
    """Compiled, this asks the processor for a standing before it is needed."""


def fold(
    rules: Settings,
    tape: Tape,
    known_at: int,
    kit: Sequence[State],
    summit: MutableSequence[float],
    forecasts: MutableSequence[float],
    notes: Notes | None,
) -> int:
    """Apply the rows that stood at `known_at`, and say how many were traced.

    `forecasts`, unless empty, gets the first player's expected score in each rated match.
    With no `notes`, the compiler drops all that is worked out only to be traced.
    """
    traced = 0
    size = len(tape.kind)
    for row in range(size):
        if row + _LOOK_AHEAD < size:
            prefetch(kit, tape.a[row + _LOOK_AHEAD])
            prefetch(kit, tape.b[row + _LOOK_AHEAD])
        kind, at_us, value = tape.kind[row], tape.at_us[row], tape.value[row]
        if not tape.born[row] <= known_at < tape.died[row]:
            continue
        a, b = kit[tape.a[row]], kit[tape.b[row]]
        is_watched = notes is not None and notes.watched[row]

        if is_rated(rules, kind, value):
            approach_a, approach_b = settle(rules, a, at_us), settle(rules, b, at_us)
            if kind < DRAW:
                move_a, move_b = rate_win(rules, a, b, at_us, kit, summit, is_watched)
            else:
                expected = expected_score(rules, a.rating, b.rating)
                move_a = rate_draw(rules, a, at_us, expected)
                move_b = rate_draw(rules, b, at_us, 1.0 - expected)
            if len(forecasts) > 0:
                forecasts[row] = move_a.expected
        elif IMPORT <= kind <= ADJUSTMENT:
            approach_a = approach_b = settle(rules, a, at_us)
            if kind == IMPORT:
                import_rating(rules, a, at_us, value, tape.games[row], tape.season_games[row])
            else:
                adjust_rating(rules, a, value)
            move_a = move_b = set_to(a.rating)
        else:
            continue

        if max(a.rating, b.rating) > summit[BOUND]:
            summit[BOUND] = max(a.rating, b.rating)
        if notes is not None and is_watched:
            notes.rows[traced] = row
            note(notes.approaches, 2 * traced, approach_a)
            note(notes.approaches, 2 * traced + 1, approach_b)
            note(notes.moves, 2 * traced, move_a)
            note(notes.moves, 2 * traced + 1, move_b)
            traced += 1
    return traced


def note(trace: MutableSequence[Any], index: int, numbers: tuple[float, ...]) -> None:
    trace[index] = numbers


def cross(old: Settings, new: Settings, kit: Sequence[State], at_us: int, ends_season: bool) -> None:
    for slot in range(len(kit)):
        if kit[slot].begun:
            cross_boundary(old, new, kit[slot], at_us, ends_season)


def show(
    rules: Settings,
    kit: Sequence[State],
    settled_us: int,
    ratings: MutableSequence[float],
    tiers: MutableSequence[int],
    divisions: MutableSequence[int],
) -> None:
    for slot in range(len(kit)):
        ratings[slot], tiers[slot], divisions[slot] = shown(rules, kit[slot], settled_us)
