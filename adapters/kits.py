"""Running a job on every kit at once."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rating_ledger.projections.chunks import KitTape
from rating_ledger.projections.engine import UNCOMPILED, Engine, engine_for
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.world import World, replay_kit

T = TypeVar("T")


def each_kit(tapes: Sequence[KitTape], job: Callable[[Engine, KitTape], T], passes: int = 1) -> list[T]:
    """Run `job` on every tape. Kits are independent, and the compiled fold lets other threads run."""
    engine = engine_for(passes * sum(tape.size for tape in tapes))
    if engine is UNCOMPILED or len(tapes) < 2:
        return [job(engine, tape) for tape in tapes]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        largest_first = sorted(tapes, key=lambda tape: -tape.size)
        jobs = {tape.kit: pool.submit(job, engine, tape) for tape in largest_first}
        return [jobs[tape.kit].result() for tape in tapes]


def world_of(tapes: Sequence[KitTape], timeline: Timeline) -> World:
    return World(timeline, each_kit(tapes, lambda engine, tape: replay_kit(engine, tape, timeline)))
