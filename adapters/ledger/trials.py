"""Trying other rules on the real history. Nothing here writes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from math import inf, prod
from typing import Any

import numpy as np

from rating_ledger.adapters.files.rules import Rules, RulesSource
from rating_ledger.adapters.kits import each_kit
from rating_ledger.adapters.ledger.reading import LedgerReader
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import Recorded, RulesChanged
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAWN_US, from_us
from rating_ledger.projections.chunks import KitTape, in_memory
from rating_ledger.projections.comparison import WhatIf, compare
from rating_ledger.projections.engine import Engine, engine_for
from rating_ledger.projections.quality import Quality, Sample, calibration_of, quality_of
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.tape import Column, Tape
from rating_ledger.projections.world import KitState, World, replay_kit

MAX_CANDIDATES = 16
MAX_GRID = 1024


@dataclass(frozen=True)
class Trial:
    """One point of a sweep's grid, scored on the `earlier` matches, the `later` ones, and all."""

    settings: dict[str, Any]
    rules: RuleSet
    earlier: Quality
    later: Quality
    overall: Quality


@dataclass(frozen=True)
class Sweep:
    """`trials` are ranked by log loss before `split_at`, so their `later` scores are honest ones."""

    position: int
    split_at: datetime
    current: Trial
    trials: list[Trial]

    @property
    def best(self) -> Rules:
        return Rules.load(self.trials[0].rules)


@dataclass(frozen=True)
class RulesEntry:
    """A recorded rule set. One that a later change superseded applies nowhere."""

    record: Recorded
    rules: RuleSet
    applies: bool
    applies_from: datetime | None
    applies_until: datetime | None
    changed: dict[str, tuple[Any, Any]]


class LedgerTrials(LedgerReader):
    def rules_history(self) -> list[RulesEntry]:
        with self._reading() as snapshot:
            calendar = snapshot.calendar
        starts = [None if era.start[0] == DAWN_US else from_us(era.start[0]) for era in calendar.eras]
        spans = {era.start[1]: span for era, *span in zip(calendar.eras, starts, [*starts[1:], None], strict=True)}
        entries, previous = [], None
        for record in calendar.records:
            if isinstance(record.event, RulesChanged):
                changed = (previous or record.event.rules).differences(record.event.rules)
                start, end = spans.get(record.position, (None, None))
                entries.append(RulesEntry(record, record.event.rules, record.position in spans, start, end, changed))
                previous = record.event.rules
        return entries

    def whatif(self, *candidates: RulesSource | tuple[str, RulesSource]) -> WhatIf:
        """Replay the history under each candidate, which may come with a name, beside the current rules."""
        if not 1 <= len(candidates) <= MAX_CANDIDATES:
            raise BadInput(f"Give 1 to {MAX_CANDIDATES} rule sets to try. For more, use a sweep.")
        names, sources = zip(*(_named(index, each) for index, each in enumerate(candidates, 1)), strict=True)
        with self._reading() as snapshot:
            timelines = [self._timeline(snapshot, None, None, rules) for rules in (None, *sources)]

            def run(engine: Engine, stored: KitTape) -> list[tuple[KitState, Column, Column]]:
                tape, rows = in_memory(stored)
                runs = [_forecast(engine, tape, timeline) for timeline in timelines]
                sample = Sample.of(np.logical_and.reduce([~np.isnan(run[1]) for run in runs]), rows.kind)
                return [(state, sample.sums(forecasts), sample.bins(forecasts)) for state, forecasts in runs]

            kits = each_kit(self._tapes(snapshot), run, passes=len(timelines))
        worlds, scores = [], []
        for index, (name, timeline) in enumerate(zip(("current", *names), timelines, strict=True)):
            runs = [kit[index] for kit in kits]
            worlds.append((name, World(timeline, [run[0] for run in runs])))
            scores.append((quality_of([run[1] for run in runs]), calibration_of([run[2] for run in runs])))
        return compare(worlds, scores)

    def sweep(
        self, grid: Mapping[str, Sequence[Any]], base: RulesSource | None = None, *, holdout: float = 0.2
    ) -> Sweep:
        """Try every combination of the values in `grid` on `base`, by default the current rules.

        The latest `holdout` of the matches is kept out of the ranking.
        """
        if not grid or not 1 <= prod(map(len, grid.values())) <= MAX_GRID:
            raise BadInput(f"A sweep takes 1 to {MAX_GRID} combinations.")
        if not 0 < holdout < 1:
            raise BadInput(f"holdout: give a share between 0 and 1, not {holdout}")
        with self._reading() as snapshot:
            start = Rules.load(snapshot.calendar.rules if base is None else base)
            points = [{}, *(dict(zip(grid, values, strict=True)) for values in product(*grid.values()))]
            timelines = [self._timeline(snapshot, None, None, start.changed(**p) if p else None) for p in points]
            kits = each_kit(self._tapes(snapshot), lambda _, tape: in_memory(tape), passes=len(timelines))
        engine = engine_for(len(timelines) * sum(tape.size for tape, _ in kits))
        # Only the shortest rated duration decides which matches count, so the strictest rules find those common to all.
        strictest = max(timelines[1:], key=lambda timeline: timeline.rules.min_duration)
        is_stricter = any(era.rules.min_duration < strictest.rules.min_duration for era in timelines[0].eras)

        def current(tape: KitTape) -> Column:
            forecasts = _forecast(engine, tape, timelines[0])[1]
            if is_stricter:
                forecasts[np.isnan(_forecast(engine, tape, strictest)[1])] = np.nan
            return forecasts

        def forecasts_under(timeline: Timeline) -> Iterator[Column]:
            # The samples read only places that every candidate fills, so one array serves each kit in turn.
            forecasts = np.empty(max(tape.size for tape in tapes))
            for tape in tapes:
                replay_kit(engine, tape, timeline, forecasts)
                yield forecasts

        def score(by_kit: Iterable[Column]) -> list[Quality]:
            sums = [[part.sums(each) for part in parts] for each, parts in zip(by_kit, samples, strict=True)]
            earlier, later = [kit[0] for kit in sums], [kit[1] for kit in sums]
            return [quality_of(earlier), quality_of(later), quality_of(earlier + later)]

        def halves(forecasts: Column, rows: Tape) -> list[Sample]:
            is_rated, is_later = ~np.isnan(forecasts), rows.at_us >= split_us
            return [Sample.of(is_rated & side, rows.kind) for side in (~is_later, is_later)]

        tapes, rows = [tape for tape, _ in kits], [rows for _, rows in kits]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            baseline = list(pool.map(current, tapes))
            split_us = _split_time(list(pool.map(lambda f, r: r.at_us[~np.isnan(f)], baseline, rows)), holdout)
            samples = list(pool.map(halves, baseline, rows))
            scores = list(pool.map(score, [baseline, *map(forecasts_under, timelines[1:])]))
        trials = [Trial(p, t.rules, *qualities) for p, t, qualities in zip(points, timelines, scores, strict=True)]
        ranked = sorted(trials[1:], key=lambda trial: inf if trial.earlier.log_loss is None else trial.earlier.log_loss)
        return Sweep(timelines[0].known_at, from_us(split_us), trials[0], ranked)


def _named(index: int, candidate: RulesSource | tuple[str, RulesSource]) -> tuple[str, RulesSource]:
    if isinstance(candidate, tuple):
        return candidate
    return f"candidate {index}" if isinstance(candidate, RuleSet) else os.fspath(candidate), candidate


def _forecast(engine: Engine, tape: KitTape, timeline: Timeline) -> tuple[KitState, Column]:
    forecasts = np.full(tape.size, np.nan)
    return replay_kit(engine, tape, timeline, forecasts), forecasts


def _split_time(times: list[Column], holdout: float) -> int:
    everything = np.concatenate([np.empty(0, np.int64), *times])
    if not len(everything) or everything.min() == everything.max():
        raise BadInput("A sweep needs rated matches from more than one moment, to rank on some and score on others.")
    # Each kit's times are already in order, which a stable sort only has to merge.
    everything.sort(kind="stable")
    first_later = everything.searchsorted(everything[0], "right")
    return int(everything[max(first_later, min(int(len(everything) * (1 - holdout)), len(everything) - 1))])
