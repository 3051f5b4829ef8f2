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
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.errors import BadInput, NotFound, quoted
from rating_ledger.domain.rule_tables import for_kit
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Scoring, replay
from rating_ledger.projections.replay.scoring import NOT_SCORED
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape, joined
from rating_ledger.projections.views import sweep as sweeping
from rating_ledger.projections.views.comparison import WhatIf, compare
from rating_ledger.projections.views.quality import calibration_of, quality_of, rated_by_all
from rating_ledger.projections.views.sweep import Trial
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


def whatif(transaction: Transaction, candidates: Sequence[Candidate], kit: str | None) -> WhatIf:
    if not 1 <= len(candidates) <= MAX_CANDIDATES:
        raise BadInput(f"Give 1 to {MAX_CANDIDATES} rule sets to try. For more, use a sweep.")
    names, sources = zip(*(_named(index, each) for index, each in enumerate(candidates, 1)), strict=True)
    tried = [_in_place(transaction, source, kit) for source in sources]
    timelines = [timeline_of(transaction, rules=rules) for rules in (None, *tried)]

    def run(engine: Engine, stored: KitTape) -> list[tuple[Kit, Column]]:
        tape = stored.in_memory()
        scoring = Scoring(np.where(rated_by_all(tape.kit, joined(tape.chunks), timelines), 0, np.int8(NOT_SCORED)))
        runs = [replay(engine, Window.whole(tape), timeline, scoring=scoring) for timeline in timelines]
        return [(Kit(tape.kit, tape.roster, each.standings), each.tallies[0]) for each in runs]

    by_kit = each_kit(transaction.load(kit), run, passes=len(timelines))
    worlds, scores = [], []
    for index, (name, timeline) in enumerate(zip(("current", *names), timelines, strict=True)):
        runs = [each[index] for each in by_kit]
        tallies = [tally for _, tally in runs]
        worlds.append((name, World(timeline, [own for own, _ in runs])))
        scores.append((quality_of(tallies), calibration_of(tallies)))
    return compare(worlds, scores, kit)


def sweep(
    transaction: Transaction,
    grid: Mapping[str, Sequence[Any]],
    base: RulesSource | None,
    holdout: float,
    kit: str | None,
) -> Sweep:
    if not grid or not 1 <= prod(map(len, grid.values())) <= MAX_GRID:
        raise BadInput(f"A sweep takes 1 to {MAX_GRID} combinations.")
    if not 0 < holdout < 1:
        raise BadInput(f"holdout: give a share between 0 and 1, not {holdout}")
    start = _in_place(transaction, transaction.calendar.rules if base is None else base, kit)
    points = [(dict[str, Any](), timeline_of(transaction))]
    for values in product(*grid.values()):
        settings = dict(zip(grid, values, strict=True))
        points.append((settings, timeline_of(transaction, rules=start.changed(**for_kit(settings, kit)))))
    tapes = each_kit(transaction.load(kit), lambda _, tape: tape.in_memory(), passes=len(points))
    engine = engine_for(len(points) * sum(tape.effort for tape in tapes))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return Sweep(transaction.head, *sweeping.sweep(engine, tapes, points, holdout, pool.map))


def _in_place(transaction: Transaction, source: RulesSource, kit: str | None) -> RuleSet:
    """A candidate for one kit leaves the rest of the ladder as it is."""
    rules = Rules.load(source)
    if kit is None:
        return rules
    transaction.tables.check_kit(checked_id(kit, "kit"))
    if not transaction.tables.kits():
        raise NotFound(f"There is no kit {quoted(kit)}: nothing has been played.")
    return transaction.calendar.rules.with_kit(kit, rules)


def _named(index: int, candidate: Candidate) -> tuple[str, RulesSource]:
    if isinstance(candidate, tuple):
        return candidate
    return f"candidate {index}" if isinstance(candidate, RuleSet) else os.fspath(candidate), candidate
