"""The plain Elo calculator."""

from dataclasses import dataclass
from typing import Literal

from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.models.elo import forecast
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.values import MAX_NUMBER

Result = Literal["win", "draw", "loss"]
_SCORES = {"win": 1.0, "draw": 0.5, "loss": 0.0}


@dataclass(frozen=True)
class Calculation:
    expected: float
    change: float
    rating: float


def calculate(rating: float, opponent: float, result: Result, k: float = 32) -> Calculation:
    """change = K * (score - E), where a win scores 1, a draw 0.5 and a loss 0."""
    if result not in _SCORES:
        raise BadInput(f"result: {quoted(result)} is not win, draw or loss")
    for name, value, least in (("rating", rating, -MAX_NUMBER), ("opponent", opponent, -MAX_NUMBER), ("k", k, 0)):
        if not least <= value <= MAX_NUMBER:
            raise BadInput(f"{name}: give a number from {least:,} to {MAX_NUMBER:,}, not {value}")
    expected = forecast(settings_of(RuleSet.preset("classic")), rating, opponent)
    change = k * (_SCORES[result] - expected)
    return Calculation(expected, change, rating + change)
