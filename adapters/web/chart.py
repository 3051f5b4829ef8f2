"""The geometry of a rating chart. Places are percentages, so the page can stretch it without shrinking its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from rating_ledger.domain.rules import RuleSet
from rating_ledger.projections.views.public import PublicLine
from rating_ledger.projections.views.statement import Line

_MOST_POINTS = 600
_MOST_MARKS = 60
_MARKS = {"season": "Season reset", "voided": "Voided match", "adjustment": "Adjustment", "rules": "Rule change"}


@dataclass(frozen=True)
class Chart:
    paths: list[str]
    doubts: list[str]  # The outlines of one deviation either side.
    bands: list[tuple[str, float, float]]  # Tier, top and height.
    levels: list[tuple[int, float]]
    marks: list[tuple[str, str, datetime, float]]  # Kind, label, time and place.
    start: datetime
    end: datetime
    low: float
    high: float


def chart_of(lines: Sequence[Line | PublicLine], rules: RuleSet) -> Chart | None:
    """The line breaks wherever the rating is hidden."""
    shown = [(line.at, line.rating) for line in lines if line.rating is not None]
    if len(shown) < 2:
        return None
    start, end = shown[0][0], max(shown[-1][0], lines[-1].at)
    low, high = min(rating for _, rating in shown), max(rating for _, rating in shown)
    doubt = min((line.deviation for line in lines if line.deviation), default=0)
    step = next(s * 10**e for e in range(1, 20) for s in (1, 2, 5) if (high - low + 2 * doubt) / (s * 10**e) <= 5)
    bottom: float = low - max(step / 2, doubt)
    top: float = high + max(step / 2, doubt)

    def x(at: datetime) -> float:
        return round(100 * (at - start) / (end - start), 2) if end > start else 50

    def y(rating: float) -> float:
        return round(100 * (top - min(max(rating, bottom), top)) / (top - bottom), 2)

    paths, doubts, stride = [], [], len(shown) // _MOST_POINTS + 1
    for is_hidden, group in groupby(lines, key=lambda line: line.rating is None):
        if not is_hidden:
            whole = list(group)
            run = [(x(line.at), line.rating or 0, line.deviation) for line in [*whole[::stride], whole[-1]]]
            paths.append(" ".join(f"{across},{y(rating)}" for across, rating, _ in run))
            upper = [f"{across},{y(rating + deviation)}" for across, rating, deviation in run if deviation]
            lower = [f"{across},{y(rating - deviation)}" for across, rating, deviation in run if deviation]
            doubts += [" ".join(upper + lower[::-1])] if upper else []
    edges = [bottom, *(tier.start for tier in rules.tiers[1:]), top]
    bands = [
        (tier.name, y(edges[i + 1]), round(y(edges[i]) - y(edges[i + 1]), 2)) for i, tier in enumerate(rules.tiers)
    ]
    marks = [
        (line.kind, _MARKS.get(line.kind, "Corrected match"), line.at, x(line.at))
        for line in lines
        if (line.kind in _MARKS or line.corrected) and line.at >= start
    ]
    levels = [(level, y(level)) for level in range(int(-(-bottom // step)) * step, int(top), step)]
    return Chart(
        paths, doubts, [band for band in bands if band[2] > 0], levels, marks[-_MOST_MARKS:], start, end, low, high
    )
