"""Running replays beside the service, one at a time, so that they cannot slow ingestion or fill memory."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from operator import attrgetter
from typing import Concatenate, ParamSpec, TypeVar

from starlette.exceptions import HTTPException

from rating_ledger.adapters.http.limits import MAX_QUEUED_REPLAYS
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.work import start_worker
from rating_ledger.projections.replay import warm_up

P = ParamSpec("P")
T = TypeVar("T")
_EVENTS_WORTH_COMPILING = 5000
_worker_ledger: list[Ledger] = []


class Lane:
    """With `own_process`, jobs run at low priority in a process that shares no interpreter lock with the service."""

    def __init__(self, ledger: Ledger, own_process: bool) -> None:
        self._ledger, self._own_process, self._waiting = ledger, own_process, 0
        self._executor = self._start()

    async def run(self, job: Callable[Concatenate[Ledger, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting >= MAX_QUEUED_REPLAYS:
            raise HTTPException(503, "Too many replays are waiting. Try again shortly.")
        self._waiting += 1
        executor = self._executor
        try:
            if self._own_process:
                return await asyncio.wrap_future(executor.submit(_run, self._ledger.opener(), job, args, kwargs))
            return await asyncio.wrap_future(executor.submit(job, self._ledger, *args, **kwargs))
        except BrokenProcessPool:
            if executor is self._executor:
                self._executor = self._start()
            raise HTTPException(503, "The replay was interrupted. Try again.") from None
        finally:
            self._waiting -= 1

    async def warm_up(self) -> None:
        """The worker compiles, if that is needed. This process then only loads, and never under the write lock."""
        if self._own_process and await self.run(attrgetter("position")) > _EVENTS_WORTH_COMPILING:
            await asyncio.wrap_future(self._executor.submit(warm_up))
            await asyncio.to_thread(warm_up)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _start(self) -> Executor:
        return ProcessPoolExecutor(1, get_context("spawn"), _begin) if self._own_process else ThreadPoolExecutor(1)


def _begin() -> None:
    start_worker()
    if hasattr(os, "nice"):
        os.nice(15)


def _run(opener: Callable[[], Ledger], job: Callable[..., T], args: tuple[object, ...], kwargs: dict[str, object]) -> T:
    if not _worker_ledger:
        _worker_ledger.append(opener())
    return job(_worker_ledger[0], *args, **kwargs)
