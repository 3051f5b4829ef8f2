"""Choosing whether to run the fold compiled, and running a job on every kit at once."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from rating_ledger.domain import kinds
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import LedgerError
from rating_ledger.domain.events import Recorded, RulesChanged, SeasonEnded
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import from_us
from rating_ledger.projections.replay.engine import UNCOMPILED, Engine
from rating_ledger.projections.replay.replay import replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.tape.edits import Edits
from rating_ledger.projections.tape.roster import Roster
from rating_ledger.projections.tape.rows import Row, tape_of
from rating_ledger.projections.tape.sizes import Sizes
from rating_ledger.projections.views.world import Kit, World

T = TypeVar("T")
# Loading numba and its cached code costs about as much as folding this many rows without it.
_ROWS_WORTH_COMPILING = 60_000
_ROWS_TOO_FEW_TO_COUNT = 100  # Compiling does not make these any quicker.


class Cold(LedgerError):
    """The job would have to wait for the compiler. Its caller holds the write lock, and can `warm_up` without it."""

    def __init__(self, rules: Sequence[RuleSet]) -> None:
        self.rules = rules


@dataclass
class Process:
    """Compiled code is loaded once for the whole process, whatever ledgers it has open."""

    rows_asked_for: int = 0
    warm_models: set[str] = field(default_factory=set)


process = Process()


@cache
def compiled() -> Engine:
    from numba import config

    if config.DISABLE_JIT:
        return UNCOMPILED
    from rating_ledger.projections.replay.compiled import CompiledEngine

    return CompiledEngine()


def engine_for(rows: int) -> Engine:
    """Compile once this process has been asked for enough work to repay it. `rows` are counted as duels."""
    if rows > _ROWS_TOO_FEW_TO_COUNT:
        process.rows_asked_for += rows
    return compiled() if process.rows_asked_for > _ROWS_WORTH_COMPILING else UNCOMPILED


def prefer_compiled() -> None:
    """Run every job from now on compiled, however small."""
    process.rows_asked_for += _ROWS_WORTH_COMPILING + 1


def check_warm(rows: int, rules: Sequence[RuleSet]) -> None:
    """Raise `Cold` if a job of so many rows, under any of these rules, would have to load compiled code."""
    if process.rows_asked_for + rows > _ROWS_WORTH_COMPILING and _by_model(rules).keys() - process.warm_models:
        raise Cold(rules)


@contextmanager
def warming_up_if_cold() -> Iterator[None]:
    """The block is then left unfinished, for the caller to run again."""
    try:
        yield
    except Cold as cold:
        warm_up(cold.rules)


def warm_up(rules: Sequence[RuleSet]) -> None:
    """Load the compiled code for the models of some rules now, by replaying a tiny history under each."""
    prefer_compiled()
    duel = Row("kit", 0, kinds.FINISHED, 0, ["a", "b"], (0, 1), (1, 2))
    adjustment = Row("kit", 2, kinds.ADJUSTMENT, 0, ["a"])
    tape = KitTape("kit", Roster(), []).amended(Edits(tape_of([duel, adjustment], [2, 4], [2, 4])), Sizes())
    season = Recorded(3, from_us(0), "", SeasonEnded(season="1", at=from_us(1)))  # It gives each row a fold of its own.
    for model, own in _by_model(rules).items():
        opening = Recorded(1, from_us(0), "", RulesChanged(rules=own, retroactive=True))
        world_of([tape], Timeline.of(Calendar([opening, season]), 4))
        process.warm_models.add(model)


def _by_model(rules: Sequence[RuleSet]) -> dict[str, RuleSet]:
    of_kits = (each.of(kit) for each in rules for kit in [None, *each.kits])
    return {own.model: own for own in of_kits}


def each_kit(tapes: Sequence[KitTape], job: Callable[[Engine, KitTape], T], passes: int = 1) -> list[T]:
    """Run `job`, which replays so many `passes`, on every tape."""
    return each_kit_on(engine_for(passes * sum(tape.effort for tape in tapes)), tapes, job)


def each_kit_on(engine: Engine, tapes: Sequence[KitTape], job: Callable[[Engine, KitTape], T]) -> list[T]:
    """Kits are independent, and the compiled fold lets other threads run."""
    if engine is UNCOMPILED or len(tapes) < 2:
        return [job(engine, tape) for tape in tapes]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        largest_first = sorted(tapes, key=lambda tape: -tape.effort)
        jobs = {tape.kit: pool.submit(job, engine, tape) for tape in largest_first}
        return [jobs[tape.kit].result() for tape in tapes]


def world_of(tapes: Sequence[KitTape], timeline: Timeline) -> World:
    def replayed(engine: Engine, tape: KitTape) -> Kit:
        return Kit(tape.kit, tape.roster, replay(engine, Window.whole(tape), timeline).standings)

    return World(timeline, each_kit(tapes, replayed))
