"""One watch on the head of the log, shared by every long poll."""

import asyncio
from collections.abc import Callable, Hashable
from contextlib import suppress
from contextvars import Context
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.deadline import detached
from rating_ledger.domain.errors import StoreError

T = TypeVar("T")
_POLL_SECONDS = 0.2  # Other processes' commits give no signal.
_LOOK_SECONDS = 5


class Watcher:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self.is_closed = ledger, False
        self._waiters: dict[asyncio.Future[None], int] = {}  # With the position that each has seen.
        self._polling: asyncio.Task[None] | None = None
        self._reads: dict[Hashable, asyncio.Task[Any]] = {}
        self._threads = CapacityLimiter(4)  # Its own, so that no crowd of requests can starve the health check.

    async def position(self) -> int:
        try:
            async with asyncio.timeout(_LOOK_SECONDS):
                return await detached(to_thread.run_sync(lambda: self._ledger.position, limiter=self._threads))
        except TimeoutError:
            raise StoreError(f"{self._ledger.location} did not answer in {_LOOK_SECONDS} s.") from None

    async def shared(self, key: Hashable, read: Callable[[], T]) -> T:
        """An event wakes every poll at once, and those that want the same read share one."""
        if key not in self._reads:
            self._reads[key] = asyncio.create_task(to_thread.run_sync(read))
            # Only those that ask in this turn of the loop join it, so nobody gets an answer older than their question.
            asyncio.get_running_loop().call_soon(self._reads.pop, key)
        result: T = await asyncio.shield(self._reads[key])
        return result

    async def wait(self, after: int, seconds: float, given_up: "asyncio.Future[Any]") -> None:
        """Until the log has grown past `after`, or for so long, or until the client or the service leaves."""
        if self.is_closed:
            return
        loop = asyncio.get_running_loop()
        self._waiters[grown := loop.create_future()] = after
        self._polling = self._polling or loop.create_task(self._poll(), context=Context())
        try:
            await asyncio.wait([grown, given_up], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._waiters.pop(grown, None)

    def reached(self, position: float) -> None:
        for waiter in [waiter for waiter, after in self._waiters.items() if after < position]:
            del self._waiters[waiter]
            waiter.set_result(None)

    def close(self) -> None:
        self.is_closed = True
        self.reached(float("inf"))

    async def _poll(self) -> None:
        while self._waiters:
            with suppress(StoreError):  # Each poll meets it for itself when its wait is over.
                self.reached(await self.position())
            await asyncio.sleep(_POLL_SECONDS)
        self._polling = None
