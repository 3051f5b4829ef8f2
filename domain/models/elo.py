"""Elo.

A side's strength R is the mean of its ratings, and its expected score against another is

    E(i, j) = 1 / (1 + 10 ** ((Rj - Ri) / scale))

A player's change is their own K times the mean, over the other sides, of S(i, j) - E(i, j), where the score S is 1,
a half or 0 as side i finished ahead of j, level with it, or behind it.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import State, is_active
from rating_ledger.domain.trace import Side, Trace

# E is never quite 0 or 1, and must not become so in floating point: K times just under 1 rounds as less than K.
_LONGEST_LOG_ODDS = 29.0


def step_k(rules: Settings, games: int) -> float:
    return rules.k_values[bisect_right(rules.k_from_games, games) - 1]


def prepare(rules: Settings, state: State, player: Trace) -> None:
    """Choose K. A player who was not active starts a returning run, in which it is at least `returning_k`."""
    player.returning_left = state.returning_left if is_active(rules, state, player.at_us) else rules.returning_games
    player.k = max(step_k(rules, state.games), rules.returning_k if player.returning_left > 0 else 0.0)
    state.returning_left = max(player.returning_left - 1, 0)


def forecast(rules: Settings, own: float, other: float) -> float:
    """The expected score of a side of strength `own`."""
    log_odds = (other - own) * rules.log_odds_per_point
    return 1.0 / (1.0 + math.exp(max(-_LONGEST_LOG_ODDS, min(log_odds, _LONGEST_LOG_ODDS))))


def rate(rules: Settings, sides: Sequence[Side], players: Sequence[Trace]) -> None:
    for side in sides:
        total = 0.0
        for index in range(side.first, side.first + side.size):
            total += players[index].before
        side.strength, side.expected, side.surprise = total / side.size, 0.0, 0.0
    for ahead in range(len(sides)):
        for behind in range(ahead + 1, len(sides)):
            _compare(rules, sides[ahead], sides[behind])
    others = len(sides) - 1
    for side in sides:
        for index in range(side.first, side.first + side.size):
            players[index].expected = side.expected / others
            players[index].change = players[index].k * (side.surprise / others)


def _compare(rules: Settings, ahead: Side, behind: Side) -> None:
    """Add E, and the surprise S - E, to both sides."""
    if ahead.place == behind.place:
        expected = forecast(rules, ahead.strength, behind.strength)
        ahead.expected += expected
        behind.expected += 1.0 - expected
        ahead.surprise += 0.5 - expected
        behind.surprise += 0.5 - (1.0 - expected)
    else:
        # The winner's 1 - E is the loser's E, which keeps its digits when it is tiny.
        upset = forecast(rules, behind.strength, ahead.strength)
        ahead.expected += 1.0 - upset
        behind.expected += upset
        ahead.surprise += upset
        behind.surprise -= upset
