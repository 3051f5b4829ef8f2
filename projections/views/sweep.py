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
from rating_ledger.projections.replay.replay import Scoring, replay
from rating_ledger.projections.replay.scoring import NOT_SCORED
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape, joined
from rating_ledger.projections.views.quality import Quality, quality_of, rated_by_all


@dataclass(frozen=True)
class Trial:
    """One point of a sweep's grid, scored on the `earlier` matches, the `later` ones, and all."""

    settings: dict[str, Any]
    rules: RuleSet
    earlier: Quality
    later: Quality
    overall: Quality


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
    timelines = [timeline for _, timeline in points]
    times = [joined(tape.chunks).rows.at_us for tape in tapes]
    rated = [rated_by_all(tape.kit, joined(tape.chunks), timelines) for tape in tapes]
    split_us = _split_time([at_us[chosen] for at_us, chosen in zip(times, rated, strict=True)], holdout)
    groups = [np.where(c, at_us >= split_us, np.int8(NOT_SCORED)) for at_us, c in zip(times, rated, strict=True)]

    def trial(point: tuple[dict[str, Any], Timeline]) -> Trial:
        (settings, timeline), earlier, later = point, [], []
        for tape, own in zip(tapes, groups, strict=True):
            before, since = replay(engine, Window.whole(tape), timeline, scoring=Scoring(own, 2)).tallies
            earlier.append(before)
            later.append(since)
        return Trial(settings, timeline.rules, quality_of(earlier), quality_of(later), quality_of(earlier + later))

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
