"""One player's state in one kit, and the rules that touch a single standing.

These functions, the ladder's and the models' are the only copy of the arithmetic. They run as they are on objects, and
compiled on array records with the same fields, so they keep to what numba takes.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Annotated, Any

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.values import DAY_US

DIVISIONS = ("III", "II", "I")
NO_DIVISION = -1

Form = Annotated[int, "the latest results, as digits in base 4"]
FORM_LENGTH = 5

# What is exactly half or whole on paper can fall a last bit short in floating point.
_LAST_BITS = 2e-15
_RESET_SLACK = 1e-9


@dataclass(slots=True)
class State:
    """All that the rules remember of a standing. Its arrays and its table's columns are made from these fields.

    `rating` is as of the last settlement; `decayed` gives it as of any later moment. `deviation` is as of the
    last match or import; `deviation_at` adds its growth since.
    """

    rating: float = 0.0
    deviation: float = 0.0
    volatility: float = 0.0
    last_played_us: int = 0
    games: int = 0
    wins: int = 0
    losses: int = 0
    draws: int = 0
    season_games: int = 0
    settled_days: int = 0
    returning_left: int = 0
    begun: bool = False
    form: Form = 0


def tier_of(rules: Settings, rating: float) -> int:
    """The lowest tier also holds anything below it."""
    return bisect_right(rules.promotions, rating) if len(rules.ceilings) > 1 else 0


def division_of(rules: Settings, rating: float, tier: int) -> int:
    if tier == len(rules.ceilings) - 1:
        return NO_DIVISION
    start = rules.tier_starts[tier]
    return max(0, int((rating - start) * 3 / (rules.tier_starts[tier + 1] - start)))


def is_placed(rules: Settings, season_games: Any, deviation: Any) -> Any:
    """It takes one standing, or columns of them."""
    return (season_games >= rules.placement_games) & (deviation <= rules.placement_deviation)


def is_hidden(rules: Settings, last_played_us: Any, settled_us: int) -> Any:
    """Whether it has been idle long enough to leave the boards. It takes one standing, or a column of them."""
    return settled_us - last_played_us >= rules.hide_after_us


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
    if rules.decay_per_day == 0:
        return state.rating
    owed_days = max(idle_days(state, at_us) - max(state.settled_days, rules.inactive_after_days), 0)
    stop = max(rules.decay_from, rules.floor, rules.tier_starts[tier_of(rules, state.rating)])
    return min(state.rating, max(stop, state.rating - owed_days * rules.decay_per_day))


def deviation_at(rules: Settings, state: State, at_us: int) -> float:
    """Its growth is never settled, which is why ticks need not visit any standing for this either."""
    return rules.model.grown(state.deviation, state.volatility, max(at_us - state.last_played_us, 0) / DAY_US)


def shown(rules: Settings, state: State, settled_us: int) -> tuple[float, float, int, int]:
    """The rating, deviation, tier and division that a player sees."""
    rating = decayed(rules, state, settled_us)
    tier = tier_of(rules, rating)
    return (
        rating,
        deviation_at(rules, state, settled_us) if state.begun else 0.0,
        tier,
        division_of(rules, rating, tier),
    )


def begin(rules: Settings, state: State, at_us: int) -> None:
    if not state.begun:
        state.begun = True
        state.rating, state.deviation, state.volatility = rules.start, rules.start_deviation, rules.start_volatility
        state.last_played_us = at_us


def settle(rules: Settings, state: State, at_us: int) -> None:
    """Take the decay that is owed."""
    state.rating = decayed(rules, state, at_us)
    state.settled_days = idle_days(state, at_us)


def returning_left(rules: Settings, state: State, at_us: int) -> int:
    """A player who was not active starts a returning run."""
    if state.returning_left == rules.returning_games or is_active(rules, state, at_us):
        return state.returning_left
    return rules.returning_games


def mark_active(state: State, at_us: int) -> None:
    state.last_played_us = at_us
    state.settled_days = 0


def note_result(state: State, result: int) -> None:
    """No digit is zero, so a short form shows as one."""
    state.form = (state.form * 4 + result + 2) % 4**FORM_LENGTH


def form_in_letters(form: int) -> str:
    """Such as WWLDW, with the latest result last."""
    return "".join(" LDW"[form // 4**age % 4] for age in reversed(range(FORM_LENGTH))).lstrip()


def import_rating(rules: Settings, state: State, rating: float, games: int, season_games: int) -> None:
    state.rating = conformed(rules, rating)
    state.games = games
    state.season_games = season_games
    state.returning_left = 0


def import_idleness(state: State, at_us: int, idle_us: int) -> None:
    """The rating held at `at_us`, so no decay is owed for the days before."""
    state.last_played_us = at_us - idle_us
    state.settled_days = idle_days(state, at_us)


def import_deviation(rules: Settings, state: State, deviation: float, volatility: float) -> None:
    """Either is 0 if it was not given. A model that has no use for one ignores it."""
    state.deviation = deviation if deviation > 0 and rules.start_deviation > 0 else rules.start_deviation
    state.volatility = volatility if volatility > 0 and rules.start_volatility > 0 else rules.start_volatility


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
        state.deviation = max(state.deviation, old.season_deviation)
    if new.model_number != old.model_number:
        state.deviation, state.volatility = new.start_deviation, new.start_volatility
    state.rating = conformed(new, state.rating)
