"""Choosing whether to run the fold compiled, and running a job on every kit at once."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.events import Recorded, RulesChanged, SeasonEnded
from rating_ledger.domain.kinds import ADJUSTMENT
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
_rows_asked_for = 0


@cache
def compiled() -> Engine:
    from numba import config

    if config.DISABLE_JIT:
        return UNCOMPILED
    from rating_ledger.projections.replay.compiled import CompiledEngine

    return CompiledEngine()


def engine_for(rows: int) -> Engine:
    """Compile once this process has been asked for enough work to repay it. `rows` are counted as duels."""
    global _rows_asked_for
    if rows > _ROWS_TOO_FEW_TO_COUNT:
        _rows_asked_for += rows
    return compiled() if _rows_asked_for > _ROWS_WORTH_COMPILING else UNCOMPILED


def prefer_compiled() -> None:
    """Run every job from now on compiled, however small."""
    engine_for(_ROWS_WORTH_COMPILING + 1)


def warm_up() -> None:
    """Load the compiled code now, by replaying a tiny history, in a process that lives long enough to repay it."""
    prefer_compiled()
    opening = Recorded(1, from_us(0), "", RulesChanged(rules=RuleSet.preset("tiered"), retroactive=True))
    season = Recorded(3, from_us(0), "", SeasonEnded(season="1", at=from_us(0)))
    edits = Edits(tape_of([Row("kit", 0, ADJUSTMENT, 0, ["player"])], [2], [2]))
    world_of([KitTape("kit", Roster(), []).amended(edits, Sizes())], Timeline.of(Calendar([opening, season]), 3))


def each_kit(tapes: Sequence[KitTape], job: Callable[[Engine, KitTape], T], passes: int = 1) -> list[T]:
    """Run `job` on every tape. Kits are independent, and the compiled fold lets other threads run."""
    engine = engine_for(passes * sum(tape.effort for tape in tapes))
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
