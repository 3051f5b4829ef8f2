"""OpenSkill: Weng and Lin's Plackett-Luce model.

A player's v is deviation ** 2 + tau ** 2. A side's strength M is the sum of its ratings, and V the sum of its v.

    c = sqrt(sum(V + beta ** 2)) over the sides        e = exp(M / c)

Places are filled from the top, and a side's chance p of taking one is its e over the sum of e at that place or worse.
With A sides at its own place, it sums over the places down to that one:

    surprise = 1 / A - sum(p)        information = sum(p - p ** 2)

A player's change is v * surprise / c, and they keep the share 1 - v sqrt(V) information / c ** 3 of their v.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rating_ledger.domain.models.model import logistic
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.trace import SideTrace, Trace

_LEAST_SHARE_KEPT = 0.0001


class OpenSkill(NamedTuple):
    deviation: float
    beta: float
    tau: float
    idle_tau: float

    @classmethod
    def of(cls, rules: RuleSet) -> "OpenSkill":
        return cls(**dict(rules.openskill))

    def grown(self, deviation: float, volatility: float, idle_days: float) -> float:
        if self.idle_tau == 0 or deviation >= self.deviation:
            return deviation
        return min(math.sqrt(deviation * deviation + idle_days * self.idle_tau * self.idle_tau), self.deviation)

    def strength(self, total: float, size: int) -> float:
        return total

    def variance(self, side: SideTrace) -> float:
        return side.squares + side.size * self.tau * self.tau

    def forecast(self, side: SideTrace, other: SideTrace) -> float:
        spread = math.sqrt(2.0 * self.beta * self.beta + self.variance(side) + self.variance(other))
        return logistic((side.strength - other.strength) / spread)

    def compare(self, sides: Sequence[SideTrace], start: int) -> None:
        c_squared = 0.0
        for side in sides:
            c_squared += self.variance(side) + self.beta * self.beta
        over_c = 1.0 / math.sqrt(c_squared)
        _find_shares(sides, over_c)
        _split_places(sides)

        # `rest` is the share of the sides from here on among those at this place or worse. A side's chance at an
        # earlier place is its chance at its own, times such shares: `sums` and `squares` add those up.
        rest, sums, squares = 0.0, 0.0, 0.0
        for index in range(len(sides)):
            side = sides[index]
            if index == 0 or side.place != sides[index - 1].place:
                rest, sums, squares = 1.0, 1.0 + sums * rest, 1.0 + squares * rest * rest
            chance = rest * side.expected
            rest -= chance
            side.expected = chance * sums
            side.surprise = side.score - side.expected
            information = side.expected - chance * chance * squares
            side.information = math.sqrt(self.variance(side)) * information * over_c * over_c * over_c
            side.weight = over_c
        # A side that is last alone takes its place for certain, which tells nothing: 1 - (1 + E) is 0 - E.
        if sides[-1].score == 1.0:
            sides[-1].score, sides[-1].expected = 0.0, sides[-1].expected - 1.0

    def propose(self, side: SideTrace, player: Trace) -> None:
        variance = player.deviation_before * player.deviation_before + self.tau * self.tau
        player.k, player.margin = variance * side.weight, 1.0
        player.change = player.k * side.surprise
        player.deviation_after = math.sqrt(variance * max(1.0 - variance * side.information, _LEAST_SHARE_KEPT))


def _find_shares(sides: Sequence[SideTrace], over_c: float) -> None:
    """Set `expected` to each side's e over the sum of e from it on.

    That sum is kept as a multiple of its largest term, since e itself can overflow.
    """
    strongest, total = sides[-1].strength, 1.0
    sides[-1].expected = 1.0
    for index in range(len(sides) - 2, -1, -1):
        lead = (sides[index].strength - strongest) * over_c
        lesser = math.exp(-abs(lead))
        own, others = (1.0, total * lesser) if lead > 0 else (lesser, total)
        strongest, total = max(strongest, sides[index].strength), own + others
        sides[index].expected = own / total


def _split_places(sides: Sequence[SideTrace]) -> None:
    """Sides that tie share a score of 1."""
    first = 0
    for index in range(len(sides)):
        if index + 1 == len(sides) or sides[index + 1].place != sides[index].place:
            for tied in range(first, index + 1):
                sides[tied].score = 1.0 / (index + 1 - first)
            first = index + 1
