"""A sweep: many rule sets, ranked by how well they predict earlier matches and scored on later ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import Any

import numpy as np

from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import from_us
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import replay
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape, joined
from rating_ledger.projections.views.quality import Quality, Sample, quality_of


@dataclass(frozen=True)
class Trial:
    """One point of a sweep's grid, scored on the `earlier` matches, the `later` ones, and all."""

    settings: dict[str, Any]
    rules: RuleSet
    earlier: Quality
    later: Quality
    overall: Quality


def forecast(engine: Engine, tape: KitTape, timeline: Timeline) -> tuple[Standings, Column]:
    """The standings, and for each row the winner's expected score, or NaN if it is not a rated match."""
    forecasts = np.full(tape.size, np.nan)
    return replay(engine, Window.whole(tape), timeline, forecasts=forecasts).standings, forecasts


def sweep(
    engine: Engine,
    tapes: Sequence[KitTape],
    points: Sequence[tuple[dict[str, Any], Timeline]],
    holdout: float,
    parallel_map: Callable[..., Iterator[Any]],
) -> tuple[datetime, Trial, list[Trial]]:
    """The time that splits the matches, the trial of the first of `points`, which is the current rules, and the rest.

    The tapes are in memory, so that threads can share them.
    """
    current, *candidates = (timeline for _, timeline in points)
    # Only the shortest rated duration decides which matches count, so the strictest rules find those common to all.
    strictest = max(candidates, key=lambda timeline: timeline.rules.min_duration)
    is_stricter = any(era.rules.min_duration < strictest.rules.min_duration for era in current.eras)

    def rated_by_all(tape: KitTape) -> Column:
        deciding = [current, strictest] if is_stricter else [current]
        rated: Column = np.logical_and.reduce([~np.isnan(forecast(engine, tape, each)[1]) for each in deciding])
        return rated

    kits = list(zip((joined(tape.chunks) for tape in tapes), parallel_map(rated_by_all, tapes), strict=True))
    split_us = _split_time([tape.rows.at_us[rated] for tape, rated in kits], holdout)
    earlier = [Sample.of(tape, rated & (tape.rows.at_us < split_us)) for tape, rated in kits]
    later = [Sample.of(tape, rated & (tape.rows.at_us >= split_us)) for tape, rated in kits]

    def trial(point: tuple[dict[str, Any], Timeline]) -> Trial:
        (settings, timeline), first, second = point, [], []
        for tape, before, since in zip(tapes, earlier, later, strict=True):
            _, forecasts = forecast(engine, tape, timeline)
            first.append(before.sums(forecasts))
            second.append(since.sums(forecasts))
        return Trial(settings, timeline.rules, quality_of(first), quality_of(second), quality_of(first + second))

    baseline, *trials = parallel_map(trial, points)
    trials.sort(key=lambda trial: inf if trial.earlier.log_loss is None else trial.earlier.log_loss)
    return from_us(split_us), baseline, trials


def _split_time(times: Iterable[Column], holdout: float) -> int:
    everything = np.concatenate([np.empty(0, np.int64), *times])
    if not len(everything) or everything.min() == everything.max():
        raise BadInput("A sweep needs rated matches from more than one moment, to rank on some and score on others.")
    # Each kit's times are already in order, which a stable sort only has to merge.
    everything.sort(kind="stable")
    first_later = everything.searchsorted(everything[0], "right")
    return int(everything[max(first_later, min(int(len(everything) * (1 - holdout)), len(everything) - 1))])
