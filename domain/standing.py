"""One player's state in one kit, and the rules that touch a single standing.

These functions, the ladder's and the models' are the only copy of the arithmetic. They run as they are on objects, and
compiled on array records with the same fields, so they keep to what numba takes.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.values import DAY_US

DIVISIONS = ("III", "II", "I")
NO_DIVISION = -1

# What is exactly half or whole on paper can fall a last bit short in floating point.
_LAST_BITS = 2e-15
_RESET_SLACK = 1e-9


@dataclass(slots=True)
class State:
    """All that the rules remember of a standing. Its arrays and its table's columns are made from these fields.

    `rating` is as of the last settlement; `decayed` gives it as of any later moment.
    """

    rating: float = 0.0
    last_played_us: int = 0
    games: int = 0
    wins: int = 0
    losses: int = 0
    draws: int = 0
    season_games: int = 0
    settled_days: int = 0
    returning_left: int = 0
    begun: bool = False


def tier_of(rules: Settings, rating: float) -> int:
    return max(bisect_right(rules.tier_starts, rating) - 1, 0)


def division_of(rules: Settings, rating: float, tier: int) -> int:
    if tier == len(rules.ceilings) - 1:
        return NO_DIVISION
    start = rules.tier_starts[tier]
    return max(0, int((rating - start) * 3 / (rules.tier_starts[tier + 1] - start)))


def is_placed(rules: Settings, season_games: Any) -> Any:
    """It takes one count, or a column of them."""
    return season_games >= rules.placement_games


def floored(points: float) -> float:
    return float(math.floor(points))


def rounded(rules: Settings, points: float) -> float:
    """Half up, if the rules want whole points."""
    return floored(points + abs(points) * _LAST_BITS + 0.5) if rules.whole_points else points


def conformed(rules: Settings, rating: float) -> float:
    return max(rounded(rules, rating), rules.floor)


def idle_days(state: State, at_us: int) -> int:
    return max(at_us - state.last_played_us, 0) // DAY_US


def is_active(rules: Settings, state: State, at_us: int) -> bool:
    return at_us - state.last_played_us < rules.inactive_after_days * DAY_US


def decayed(rules: Settings, state: State, at_us: int) -> float:
    """The rating once decay is settled up to `at_us`.

    Decay never leaves a tier, so settling daily or all at once comes to the same. That is why a
    tick need not visit any standing: it only moves the moment up to which ratings are shown.
    """
    owed_days = max(idle_days(state, at_us) - max(state.settled_days, rules.inactive_after_days), 0)
    stop = max(rules.decay_from, rules.floor, rules.tier_starts[tier_of(rules, state.rating)])
    return min(state.rating, max(stop, state.rating - owed_days * rules.decay_per_day))


def shown(rules: Settings, state: State, settled_us: int) -> tuple[float, int, int]:
    """The rating, tier and division that a player sees."""
    rating = decayed(rules, state, settled_us)
    tier = tier_of(rules, rating)
    return rating, tier, division_of(rules, rating, tier)


def begin(rules: Settings, state: State, at_us: int) -> None:
    if not state.begun:
        state.begun = True
        state.rating = rules.start
        state.last_played_us = at_us


def settle(rules: Settings, state: State, at_us: int) -> None:
    """Take the decay that is owed."""
    state.rating = decayed(rules, state, at_us)
    state.settled_days = idle_days(state, at_us)


def mark_active(state: State, at_us: int) -> None:
    state.last_played_us = at_us
    state.settled_days = 0


def import_rating(rules: Settings, state: State, at_us: int, rating: float, games: int, season_games: int) -> None:
    state.rating = conformed(rules, rating)
    state.games = games
    state.season_games = season_games
    state.returning_left = 0
    mark_active(state, at_us)


def adjust_rating(rules: Settings, state: State, delta: float) -> None:
    state.rating = conformed(rules, state.rating + delta)


def cross_boundary(old: Settings, new: Settings, state: State, at_us: int, ends_season: bool) -> None:
    """Take a standing over a season end, or from one rule set to the next."""
    settle(old, state, at_us)
    if ends_season:
        reset = old.season_anchor + old.season_keep * (state.rating - old.season_anchor)
        # Rounding down, so that a reset never promotes.
        state.rating = floored(reset + _RESET_SLACK) if old.whole_points else reset
        state.season_games = 0
    state.rating = conformed(new, state.rating)
