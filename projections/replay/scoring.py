"""Scoring the forecasts that ratings made before each match. A match's scores are the means over its pairs of sides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rating_ledger.domain.models.model import score_against
from rating_ledger.domain.settings import Settings
from rating_ledger.domain.trace import SideTrace

BINS = 10
NOT_SCORED = -1


@dataclass(slots=True)
class Tally:
    """Sums over the pairs in which the favourite had about the same chance. A group of matches has `BINS` of them."""

    matches: float = 0.0
    predicted: float = 0.0  # The favourite's chance,
    actual: float = 0.0  # and their score. An even pair has no favourite, and adds a half to both.
    log_loss: float = 0.0
    brier: float = 0.0
    decisive: float = 0.0  # Matches in which any pair did not tie,
    right: float = 0.0  # and the share of those pairs that the favourite won.


def score(rules: Settings, sides: Sequence[SideTrace], tallies: Sequence[Tally], group: int) -> None:
    share, decisive, right = 2.0 / (len(sides) * (len(sides) - 1)), 0, 0.0
    for later in range(1, len(sides)):
        for earlier in range(later):
            upset = rules.model.forecast(sides[later], sides[earlier])
            got = score_against(sides[earlier], sides[later])
            favourite_got = got if upset < 0.5 else 1.0 - got if upset > 0.5 else 0.5
            lead = abs(upset - 0.5)
            tally = tallies[group * BINS + min(int(lead * 2 * BINS), BINS - 1)]
            tally.matches += share
            tally.predicted += share * (0.5 + lead)
            tally.actual += share * favourite_got
            tally.brier += share * (1.0 - upset - got) * (1.0 - upset - got)
            tally.log_loss -= share * math.log(1.0 - upset if got == 1 else math.sqrt(upset * (1.0 - upset)))
            if got == 1:
                decisive, right = decisive + 1, right + favourite_got
    if decisive:
        tallies[group * BINS].decisive += 1.0
        tallies[group * BINS].right += right / decisive
