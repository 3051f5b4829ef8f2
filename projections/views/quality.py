"""How well pre-match ratings predicted results."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from rating_ledger.domain import kinds
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.scoring import BINS, Tally
from rating_ledger.projections.tape.tape import Tape


@dataclass(frozen=True)
class CalibrationBin:
    """Matches in which the favourite had about the same expected score, and what they really scored.

    A match of more than two sides is shared out among its pairs.
    """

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


def rated_by_all(kit: str, tape: Tape, timelines: Sequence[Timeline]) -> Column:
    """Which rows are rated matches under every one of these rule sets. Only on those can they be compared."""
    current, *candidates = timelines
    least = max(candidate.rules.of(kit).min_duration for candidate in candidates)
    shortest = tape.by_era(current.eras, [max(era.rules.of(kit).min_duration, least) for era in current.eras])
    rated: Column = tape.known_at(current.known_at) & kinds.is_rated(tape.rows.kind, tape.rows.value, shortest)
    return rated


def quality_of(tallies: Sequence[Column]) -> Quality:
    total = Tally(**{name: float(column.sum()) for name, column in _by_bin(tallies).items()})
    if not total.matches:
        return Quality(0, None, None, None)
    accuracy = total.right / total.decisive if total.decisive else None
    return Quality(round(total.matches), total.log_loss / total.matches, total.brier / total.matches, accuracy)


def calibration_of(tallies: Sequence[Column]) -> list[CalibrationBin]:
    bins = zip(*(_by_bin(tallies)[name].tolist() for name in ("matches", "predicted", "actual")), strict=True)
    return [CalibrationBin(round(n), predicted / n, actual / n) for n, predicted, actual in bins if n]


def _by_bin(tallies: Sequence[Column]) -> dict[str, Column]:
    return {field.name: sum((each[field.name] for each in tallies), np.zeros(BINS)) for field in fields(Tally)}
