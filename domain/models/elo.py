"""Elo.

A side's strength R is the mean of its ratings, and its expected score against another is

    E(i, j) = 1 / (1 + 10 ** ((Rj - Ri) / scale))

A player's change is their own K times the mean, over the other sides, of S(i, j) - E(i, j), where the score S is 1,
a half or 0 as side i finished ahead of j, level with it, or behind it.

Between two sides with scores, `margin` multiplies that by FiveThirtyEight's ln(score gap + 1) * 2.2 / D. D is 1 for a
tie, and otherwise 2.2 plus a thousandth of the winner's lead in strength, so that favourites do not run away.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rating_ledger.domain.models.model import logistic, score_against
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.trace import SideTrace, Trace


class Elo(NamedTuple):
    log_odds_per_point: float
    k_from_games: Sequence[float]
    k_from_ratings: Sequence[float]
    k_values: Sequence[float]
    returning_k: float
    margin: bool

    @classmethod
    def of(cls, rules: RuleSet) -> "Elo":
        games = tuple(float(step.from_games) for step in rules.k)
        ratings = tuple(-math.inf if step.from_rating is None else step.from_rating for step in rules.k)
        values = tuple(step.k for step in rules.k)
        return cls(math.log(10) / rules.scale, games, ratings, values, rules.returning_k, rules.margin)

    def grown(self, deviation: float, volatility: float, idle_days: float) -> float:
        return 0.0

    def strength(self, total: float, size: int) -> float:
        return total / size

    def forecast(self, side: SideTrace, other: SideTrace) -> float:
        return logistic((side.strength - other.strength) * self.log_odds_per_point)

    def compare(self, sides: Sequence[SideTrace], start: int) -> None:
        margin = _margin(sides[0], sides[1]) if self.margin and sides[0].score_gap > 0 else 1.0
        for side in sides:
            side.expected, side.score, side.surprise, side.weight = 0.0, 0.0, 0.0, margin
        for later in range(start, len(sides)):
            for earlier in range(later):
                ahead, behind = sides[earlier], sides[later]
                # One side's S - E is the other's E - S, and the loser's E keeps its digits when it is tiny.
                expected, score = self.forecast(behind, ahead), score_against(behind, ahead)
                _add(behind, expected, score, score - expected)
                _add(ahead, 1.0 - expected, 1.0 - score, expected - score)
        others = len(sides) - 1
        for side in sides:
            side.expected, side.score, side.surprise = (
                side.expected / others,
                side.score / others,
                side.surprise / others,
            )

    def propose(self, side: SideTrace, player: Trace) -> None:
        player.k = max(self.k_values[self.step_of(player)], self.returning_k if player.returning_left > 0 else 0.0)
        player.margin = side.weight
        player.change = player.k * side.surprise * player.margin

    def step_of(self, player: Trace) -> int:
        """The last step of K whose conditions the player meets."""
        met = 0
        for step in range(1, len(self.k_values)):
            if (player.games_before >= self.k_from_games[step]) & (player.before >= self.k_from_ratings[step]):
                met = step
        return met


def _add(side: SideTrace, expected: float, score: float, surprise: float) -> None:
    side.expected += expected
    side.score += score
    side.surprise += surprise


def _margin(winner: SideTrace, loser: SideTrace) -> float:
    lead = max(winner.strength - loser.strength, -1100.0)
    return math.log(winner.score_gap + 1.0) * 2.2 / (1.0 if winner.place == loser.place else 2.2 + 0.001 * lead)
