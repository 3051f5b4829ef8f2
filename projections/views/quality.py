"""How well pre-match ratings predicted results."""

from dataclasses import dataclass

import numpy as np

from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.tape import Tape

_BINS = 10


@dataclass(frozen=True)
class CalibrationBin:
    """Matches in which the favourite had about the same expected score, and what they really scored."""

    matches: int
    predicted: float
    actual: float


@dataclass(frozen=True)
class Quality:
    """Lower is better, except for accuracy: the share of decisive matches that the favourite won."""

    matches: int
    log_loss: float | None
    brier: float | None
    accuracy: float | None


@dataclass(frozen=True)
class Sample:
    """The rows of a tape on which every candidate is scored."""

    wins: Column
    draws: Column

    @classmethod
    def of(cls, tape: Tape, chosen: Column) -> "Sample":
        places, first = tape.participants.place, tape.first_participants()
        is_drawn = places.take(first) == places.take(first + tape.rows.headcount - 1)
        return cls(np.flatnonzero(chosen & ~is_drawn), np.flatnonzero(chosen & is_drawn))

    def sums(self, forecasts: Column) -> Column:
        """Totals that add up over kits, for `quality_of`. The tape names the winner first."""
        wins, draws = forecasts.take(self.wins), forecasts.take(self.draws)
        right = (np.count_nonzero(wins > 0.5) + np.count_nonzero(wins >= 0.5)) / 2
        # In place: a sweep runs this for every candidate, and fresh arrays cost more than the sums.
        squares = len(wins) - 2 * wins.sum() + np.einsum("i,i", wins, wins) + np.square(0.5 - draws).sum()
        loss = -np.log(wins, out=wins).sum() - np.log(draws * (1 - draws)).sum() / 2
        return np.array([len(wins), len(draws), loss, squares, right])

    def bins(self, forecasts: Column) -> Column:
        """Totals that add up over kits, for `calibration_of`. An even match has no favourite."""
        totals = np.zeros((3, _BINS))
        for rows, score in ((self.wins, 1.0), (self.draws, 0.5)):
            lead = forecasts.take(rows) - 0.5
            size = np.abs(lead)
            bins = np.minimum((size * (2 * _BINS)).astype(np.intp), _BINS - 1)
            for total, weights in zip(totals, (None, size, np.sign(lead) * (score - 0.5)), strict=True):
                total += np.bincount(bins, weights, _BINS)
        return totals


def quality_of(sums: list[Column]) -> Quality:
    wins, draws, loss, squares, right = sum(sums, np.zeros(5)).tolist()
    matches = int(wins + draws)
    if not matches:
        return Quality(0, None, None, None)
    return Quality(matches, loss / matches, squares / matches, right / wins if wins else None)


def calibration_of(totals: list[Column]) -> list[CalibrationBin]:
    bins = sum(totals, np.zeros((3, _BINS))).T.tolist()
    return [CalibrationBin(int(n), 0.5 + predicted / n, 0.5 + actual / n) for n, predicted, actual in bins if n]
