"""What a running service does by itself."""

import asyncio
from operator import attrgetter

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from rating_ledger.adapters.engines import warm_up
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.context import Service
from rating_ledger.adapters.service.deadline import detached
from rating_ledger.adapters.service.telemetry import log
from rating_ledger.adapters.service.workers import EVENTS_WORTH_COMPILING
from rating_ledger.adapters.store.recorder import now
from rating_ledger.domain.errors import LedgerError

_RETRY_SECONDS = 30
_SCHEDULE_SECONDS = 1


async def load_compiled_fold(service: Service) -> None:
    """A replay lane compiles, if that is needed. The writer then only loads, and not while it holds the lock."""
    if await service.writer.run(attrgetter("position")) > EVENTS_WORTH_COMPILING:
        for lane in (service.visitors, service.writer):
            await lane.run(_warm_up)


def _warm_up(ledger: Ledger) -> None:
    warm_up([ledger.rules()])


async def tick_daily(service: Service) -> None:
    """Every server ticks for the same midnight, so all but the first are duplicates."""
    ticked = None
    while True:
        midnight = now().replace(hour=0, minute=0, second=0, microsecond=0)
        if midnight != ticked:
            try:
                await service.jobs.run(Ledger.tick, midnight, actor="daily tick")
                ticked = midnight
            except (LedgerError, HTTPException) as error:
                log.error("The daily tick failed, and will be tried again: %s", error)
        await asyncio.sleep(_RETRY_SECONDS)


async def end_seasons_on_schedule(service: Service) -> None:
    """Every server tries, and the ending itself takes a season off the schedule."""
    while True:
        await asyncio.sleep(_SCHEDULE_SECONDS)
        try:
            schedule = await detached(run_in_threadpool(service.ledger.schedule))
            if schedule and schedule[0].ends_at <= now():
                await service.jobs.run(Ledger.end_due_seasons, actor="schedule")
        except (LedgerError, HTTPException) as error:
            log.error("The schedule of seasons could not be kept, and will be tried again: %s", error)
            await asyncio.sleep(_RETRY_SECONDS)
