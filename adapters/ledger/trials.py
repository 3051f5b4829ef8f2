"""Trying other rules on the real history. Nothing here writes."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from math import prod
from typing import Any

import numpy as np

from rating_ledger.adapters.engines import each_kit, engine_for
from rating_ledger.adapters.files.rules import Rules, RulesSource
from rating_ledger.adapters.ledger.arguments import timeline_of
from rating_ledger.adapters.store.store import Transaction
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.rules import RuleSet
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.tape.chunks import KitTape, joined
from rating_ledger.projections.views import sweep as sweeping
from rating_ledger.projections.views.comparison import WhatIf, compare
from rating_ledger.projections.views.quality import Sample, calibration_of, quality_of
from rating_ledger.projections.views.sweep import Trial, forecast
from rating_ledger.projections.views.world import Kit, World

MAX_CANDIDATES = 16
MAX_GRID = 1024
Candidate = RulesSource | tuple[str, RulesSource]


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


def whatif(transaction: Transaction, candidates: Sequence[Candidate]) -> WhatIf:
    if not 1 <= len(candidates) <= MAX_CANDIDATES:
        raise BadInput(f"Give 1 to {MAX_CANDIDATES} rule sets to try. For more, use a sweep.")
    names, sources = zip(*(_named(index, each) for index, each in enumerate(candidates, 1)), strict=True)
    timelines = [timeline_of(transaction, rules=rules) for rules in (None, *sources)]

    def run(engine: Engine, stored: KitTape) -> list[tuple[Kit, Column, Column]]:
        tape = stored.in_memory()
        runs = [forecast(engine, tape, timeline) for timeline in timelines]
        sample = Sample.of(joined(tape.chunks), np.logical_and.reduce([~np.isnan(each) for _, each in runs]))
        return [
            (Kit(tape.kit, tape.roster, standings), sample.sums(each), sample.bins(each)) for standings, each in runs
        ]

    by_kit = each_kit(transaction.load(), run, passes=len(timelines))
    worlds, scores = [], []
    for index, (name, timeline) in enumerate(zip(("current", *names), timelines, strict=True)):
        runs = [kit[index] for kit in by_kit]
        worlds.append((name, World(timeline, [kit for kit, _, _ in runs])))
        scores.append((quality_of([sums for _, sums, _ in runs]), calibration_of([bins for _, _, bins in runs])))
    return compare(worlds, scores)


def sweep(
    transaction: Transaction, grid: Mapping[str, Sequence[Any]], base: RulesSource | None, holdout: float
) -> Sweep:
    if not grid or not 1 <= prod(map(len, grid.values())) <= MAX_GRID:
        raise BadInput(f"A sweep takes 1 to {MAX_GRID} combinations.")
    if not 0 < holdout < 1:
        raise BadInput(f"holdout: give a share between 0 and 1, not {holdout}")
    start = Rules.load(transaction.calendar.rules if base is None else base)
    combinations = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    points = [
        (each, timeline_of(transaction, rules=start.changed(**each) if each else None)) for each in [{}, *combinations]
    ]
    tapes = each_kit(transaction.load(), lambda _, tape: tape.in_memory(), passes=len(points))
    engine = engine_for(len(points) * sum(tape.size for tape in tapes))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return Sweep(transaction.head, *sweeping.sweep(engine, tapes, points, holdout, pool.map))


def _named(index: int, candidate: Candidate) -> tuple[str, RulesSource]:
    if isinstance(candidate, tuple):
        return candidate
    return f"candidate {index}" if isinstance(candidate, RuleSet) else os.fspath(candidate), candidate
