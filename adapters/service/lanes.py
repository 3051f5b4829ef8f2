"""Running jobs on the ledger beside the service, one at a time in each lane."""

import asyncio
import atexit
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service import deadline, limits
from rating_ledger.adapters.service.workers import Worker
from rating_ledger.domain.errors import BadInput, Locked, StoreError

P = ParamSpec("P")
T = TypeVar("T")
# A job waits this long for the write lock, and is then tried again if anyone still wants it.
_LOCK_SECONDS = 1
_REST_TO_WORK = 4
_LONGEST_REST_SECONDS = 2


class Lane:
    """With `own_process`, jobs share no interpreter lock with the service."""

    def __init__(self, ledger: Ledger, own_process: bool, is_urgent: bool = False) -> None:
        opener = partial(_reopen, ledger.opener(_LOCK_SECONDS))
        self._waiting, self._turn = 0, asyncio.Lock()
        self._worker = Worker(opener, is_urgent) if own_process else _ThreadWorker(opener())
        if isinstance(self._worker, Worker):
            atexit.register(self._worker.kill)  # A forced stop closes no lane, and Python would wait for the process.

    async def run(self, job: Callable[Concatenate[Ledger, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A request's deadline covers the waiting. Once the job has begun, it has the worker's own limits."""
        if self._waiting >= limits.MAX_QUEUED_JOBS:
            raise HTTPException(503, "Too many requests like this are waiting. Try again shortly.")
        self._waiting += 1
        try:
            while True:
                async with self._turn:
                    with suppress(Locked), deadline.paused():
                        return await self._work(partial(_call, job, args, kwargs))
        finally:
            self._waiting -= 1

    async def attempt(self, job: Callable[[Ledger], T]) -> T:
        """Run it once, for no request in particular. It raises `Locked` soon if another writer is busy."""
        async with self._turn:
            return await self._work(job)

    async def close(self) -> None:
        await self._worker.close()

    async def _work(self, job: Callable[[Ledger], T]) -> T:
        result: T = await self._worker.run(job)
        return result


class YieldingLane(Lane):
    """While results are waiting, it rests between jobs. Low priority alone still costs a quarter of them."""

    def __init__(self, ledger: Ledger, own_process: bool, are_results_waiting: Callable[[], bool]) -> None:
        super().__init__(ledger, own_process)
        self._are_results_waiting, self._rested_at = are_results_waiting, 0.0

    async def _work(self, job: Callable[[Ledger], T]) -> T:
        clock = asyncio.get_running_loop().time
        if self._are_results_waiting():
            await asyncio.sleep(self._rested_at - clock())
        started = clock()
        try:
            return await super()._work(job)
        finally:
            self._rested_at = clock() + min(_REST_TO_WORK * (clock() - started), _LONGEST_REST_SECONDS)


class _ThreadWorker:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    async def run(self, job: Callable[[Ledger], Any]) -> Any:
        return await run_in_threadpool(job, self._ledger)

    async def close(self) -> None:
        self._ledger.close()


def _call(job: Callable[..., T], args: Any, kwargs: Any, ledger: Ledger) -> T:
    return job(ledger, *args, **kwargs)


def _reopen(opener: Callable[[], Ledger]) -> Ledger:
    try:
        return opener()
    except BadInput as error:  # The ledger was there when the service started, so no request is to blame.
        raise StoreError(str(error)) from None
