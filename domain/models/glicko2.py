"""Glicko-2, one match at a time.

With Q = 173.7178, a player has a deviation of Q * phi, and a volatility sigma. Each idle day adds
periods_per_day * sigma ** 2 to phi ** 2. A side's strength R is the mean of its ratings, and V the mean of its
phi ** 2. Among n sides, side i sums over the others, j:

    g = 1 / sqrt(1 + 3 Vj / pi ** 2)        E = logistic(g (Ri - Rj) / Q)        w = 2 / (n * players in side i)
    information I = sum(w g ** 2 E (1 - E))        surprise U = sum(w g (S - E))

A player's new phi ** 2 is 1 / (1 / phi ** 2 + I), and their change is Q times that times U. Without w, each player
would take a whole match's evidence from every opponent.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rating_ledger.domain.models.model import logistic, score_against
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.trace import SideTrace, Trace

Q = 173.7178
_TOLERANCE = 1e-6
_MOST_ROUNDS = 100
_WIDEST_SHIFT = 80.0  # In ln(sigma ** 2). It spans every legal volatility.


class Glicko2(NamedTuple):
    deviation: float
    min_deviation: float
    volatility: float
    max_volatility: float
    tau: float
    periods_per_day: float
    max_change: float

    @classmethod
    def of(cls, rules: RuleSet) -> "Glicko2":
        return cls(**dict(rules.glicko2))

    def grown(self, deviation: float, volatility: float, idle_days: float) -> float:
        growth = idle_days * self.periods_per_day * (volatility * Q) * (volatility * Q)
        return self.bounded(math.sqrt(deviation * deviation + growth))

    def bounded(self, deviation: float) -> float:
        return max(self.min_deviation, min(deviation, self.deviation))

    def strength(self, total: float, size: int) -> float:
        return total / size

    def forecast(self, side: SideTrace, other: SideTrace) -> float:
        return logistic(_g(_variance(side) + _variance(other)) * (side.strength - other.strength) / Q)

    def compare(self, sides: Sequence[SideTrace], start: int) -> None:
        for side in sides:
            side.weight = _g(_variance(side))
        for own in range(start, len(sides)):
            side, total_expected, total_score, information, surprise = sides[own], 0.0, 0.0, 0.0, 0.0
            for other in range(len(sides)):
                if other != own:
                    g, score = sides[other].weight, score_against(side, sides[other])
                    expected = logistic(g * (side.strength - sides[other].strength) / Q)
                    total_expected, total_score = total_expected + expected, total_score + score
                    information += g * g * expected * (1.0 - expected)
                    surprise += g * (score - expected)
            w = 2.0 / (len(sides) * side.size)
            side.expected, side.score = total_expected / (len(sides) - 1), total_score / (len(sides) - 1)
            side.information, side.surprise = w * information, w * surprise

    def propose(self, side: SideTrace, player: Trace) -> None:
        variance = (player.deviation_before / Q) * (player.deviation_before / Q)
        volatility = new_volatility(player.volatility_before, variance, side.information, side.surprise, self.tau)
        player.volatility_after = min(volatility, self.max_volatility)
        variance /= 1.0 + variance * side.information
        player.k, player.margin = Q * variance, 1.0
        player.change = max(-self.max_change, min(player.k * side.surprise, self.max_change))
        player.deviation_after = self.bounded(Q * math.sqrt(variance))


def _variance(side: SideTrace) -> float:
    return side.squares / (side.size * Q * Q)


def _g(variance: float) -> float:
    return 1.0 / math.sqrt(1.0 + variance * (3.0 / (math.pi * math.pi)))


def new_volatility(volatility: float, variance: float, information: float, surprise: float, tau: float) -> float:
    """Glickman's step 5, for the shift in ln(sigma ** 2) that is nearest to none.

    His equation is multiplied through by I ** 2, so that a foregone result divides by nothing. Newton's method needs
    two rounds as a rule, and halving a bracket keeps it safe.
    """
    low, high, shift, squared = -_WIDEST_SHIFT, _WIDEST_SHIFT, 0.0, volatility * volatility
    for _ in range(_MOST_ROUNDS):
        damping = 1.0 / (1.0 + information * (variance + squared))
        push, drag = squared * surprise * surprise * damping * damping, squared * information * damping
        residual = 0.5 * tau * tau * (push - drag) - shift
        slope = 0.5 * tau * tau * (push * (1.0 - 2.0 * drag) - drag * (1.0 - drag)) - 1.0
        low, high = (shift, high) if residual > 0 else (low, shift)
        step = -residual / slope if slope < 0 else math.inf
        if abs(step) < _TOLERANCE:
            return math.sqrt(squared * (1.0 + step))
        shift = shift + step if low < shift + step < high else 0.5 * (low + high)
        squared = volatility * volatility * math.exp(shift)
    return math.sqrt(squared)
