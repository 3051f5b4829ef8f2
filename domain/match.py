"""Rating one match. Both standings have had their decay settled when these are called."""

import math
from bisect import bisect_right
from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import Approach, State, is_active, mark_active, rounded, tier_of

# What a row of history is. The winner of a decisive match is named first.
WIN = 0
WIN_WITH_LESS_DAMAGE = 1
TIMEOUT_WIN = 2
DISCONNECT = 3
DRAW = 4
TIMEOUT_DRAW = 5
ABORTED = 6
IMPORT = 7
ADJUSTMENT = 8
VOIDED = 16  # Added to a match's kind.

# A kit's summit: a rating that no active standing exceeds, the standing last seen highest, and the titles won.
BOUND = 0
WITNESS = 1
TITLES = 2

# What became of the question "is any active standing above this ceiling?".
NOT_ASKED = 0.0
SUMMIT_TAKEN = 1.0
SUMMIT_OPEN = 2.0
TITLE_WON = 3.0

# E is never quite 0 or 1, and must not become so in floating point: K times just under 1 rounds as less than K.
_LONGEST_LOG_ODDS = 29.0


class Move(NamedTuple):
    """What a match did to one player. All floats, so that a trace is a plain matrix."""

    k: float
    returning_left: float
    expected: float
    multiplier: float
    exact: float
    rounded: float
    wanted: float
    after: float
    summit: float


class Side(NamedTuple):
    """One player's part in a traced event."""

    approach: Approach
    move: Move


def is_rated(rules: Settings, kind: int, duration: float) -> bool:
    """A match with no duration has NaN here, and counts."""
    return kind < ABORTED and (not duration < rules.min_duration or kind == DISCONNECT)


def expected_score(rules: Settings, own: float, opponent: float) -> float:
    """E = 1 / (1 + 10 ** ((opponent - own) / scale))

    Whole ratings differ by few amounts, so a long replay first lists this function's own answers.
    """
    gap, widest = opponent - own, len(rules.expected_by_gap) // 2
    if abs(gap) < widest:
        return rules.expected_by_gap[widest + int(gap)]
    return 1.0 / (1.0 + math.exp(max(-_LONGEST_LOG_ODDS, min(gap * rules.log_odds_per_point, _LONGEST_LOG_ODDS))))


def step_k(rules: Settings, games: int) -> float:
    return rules.k_values[bisect_right(rules.k_from_games, games) - 1]


def count_game(rules: Settings, state: State, at_us: int) -> tuple[float, float]:
    """Count a rated game. Gives its K, and the games of a returning run that were left before it."""
    active = is_active(rules, state, at_us)
    returning = active * state.returning_left + (1 - active) * rules.returning_games
    k = max(step_k(rules, state.games), rules.returning_k * (returning > 0))
    state.returning_left = max(returning - 1, 0)
    state.games += 1
    state.season_games += 1
    mark_active(state, at_us)
    return k, float(returning)


def nobody_above(
    rules: Settings, kit: Sequence[State], summit: MutableSequence[float], ceiling: float, at_us: int
) -> bool:
    """Whether no active standing is above `ceiling`. The kit is scanned only when the summit is stale."""
    if summit[BOUND] <= ceiling:
        return True
    witness = kit[int(summit[WITNESS])]
    if witness.begun and witness.rating > ceiling and is_active(rules, witness, at_us):
        return False
    best = -math.inf
    for slot in range(len(kit)):
        state = kit[slot]
        if state.rating > best and state.begun and is_active(rules, state, at_us):
            best = state.rating
            summit[WITNESS] = slot
    summit[BOUND] = best
    return best <= ceiling


def rate_win(
    rules: Settings,
    winner: State,
    loser: State,
    at_us: int,
    kit: Sequence[State],
    summit: MutableSequence[float],
    explaining: bool,
) -> tuple[Move, Move]:
    winner_k, winner_returning = count_game(rules, winner, at_us)
    loser_k, loser_returning = count_game(rules, loser, at_us)
    winner.wins += 1
    loser.losses += 1

    upset = expected_score(rules, loser.rating, winner.rating)
    winner_tier, loser_tier = tier_of(rules, winner.rating), tier_of(rules, loser.rating)
    multiplier = rules.win_multipliers[min(max(winner_tier - loser_tier, 0), len(rules.win_multipliers) - 1)]
    exact_gain, exact_loss = winner_k * upset * multiplier, loser_k * upset
    rounded_gain, loss = rounded(rules, exact_gain), rounded(rules, exact_loss)
    gain = max(rounded_gain, rules.min_gain)

    ceiling = rules.ceilings[max(winner_tier, loser_tier)]
    answer = NOT_ASKED
    if winner.rating + gain > ceiling and rules.title_matches:
        is_challenge = loser.rating == ceiling and winner_tier == loser_tier
        if is_challenge or explaining:
            answer = SUMMIT_OPEN if nobody_above(rules, kit, summit, ceiling, at_us) else SUMMIT_TAKEN
            if is_challenge and answer == SUMMIT_OPEN:
                answer = TITLE_WON
                summit[TITLES] += 1
                ceiling = rules.ceilings[winner_tier + 1]

    winner.rating = min(winner.rating + gain, ceiling)
    loser.rating = max(loser.rating - loss, rules.floor)
    return (
        Move(
            winner_k,
            winner_returning,
            1.0 - upset,
            multiplier,
            exact_gain,
            rounded_gain,
            gain,
            winner.rating,
            answer,
        ),
        Move(loser_k, loser_returning, upset, 1.0, -exact_loss, -loss, -loss, loser.rating, NOT_ASKED),
    )


def rate_draw(rules: Settings, state: State, at_us: int, expected: float) -> Move:
    k, returning = count_game(rules, state, at_us)
    state.draws += 1
    exact = k * (0.5 - expected) if rules.draws_move_ratings else 0.0
    change = math.copysign(rounded(rules, abs(exact)), exact)
    ceiling = rules.ceilings[tier_of(rules, state.rating)]
    state.rating = max(min(state.rating + change, ceiling), rules.floor)
    return Move(k, returning, expected, 1.0, exact, change, change, state.rating, NOT_ASKED)


def set_to(rating: float) -> Move:
    """The move of an event that has no arithmetic to show."""
    return Move(0.0, 0.0, math.nan, 1.0, 0.0, 0.0, 0.0, rating, NOT_ASKED)
