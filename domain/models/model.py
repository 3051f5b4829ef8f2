"""What every model does. Each is a named tuple of its settings, whose methods run as they are or compiled."""

import math
from collections.abc import Sequence
from typing import Protocol

from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.trace import SideTrace, Trace

# A chance is never quite 0 or 1, and must not become so in floating point: K times just under 1 rounds as less than K.
_LONGEST_LOG_ODDS = 29.0


class Model(Protocol):
    @classmethod
    def of(cls, rules: RuleSet) -> "Model": ...

    def grown(self, deviation: float, volatility: float, idle_days: float) -> float:
        """A deviation after some idleness."""

    def strength(self, total: float, size: int) -> float:
        """Of a side whose ratings add up to `total`."""

    def compare(self, sides: Sequence[SideTrace], start: int) -> None:
        """Fill in the terms of the sides, which are best first. Those before `start` are not wanted."""

    def propose(self, side: SideTrace, player: Trace) -> None:
        """Fill in a player's `k`, `margin` and `change`, and their deviation and volatility after the match."""

    def forecast(self, side: SideTrace, other: SideTrace) -> float:
        """The chance that a side finishes ahead of another."""


def logistic(log_odds: float) -> float:
    return 1.0 / (1.0 + math.exp(max(-_LONGEST_LOG_ODDS, min(-log_odds, _LONGEST_LOG_ODDS))))


def score_against(side: SideTrace, other: SideTrace) -> float:
    if side.place == other.place:
        return 0.5
    return 1.0 if side.place < other.place else 0.0
