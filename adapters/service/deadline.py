"""Every request is answered by a time on the clock, whatever it is waiting for."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from starlette.exceptions import HTTPException

from rating_ledger.adapters.service import limits
from rating_ledger.domain.errors import Locked

T = TypeVar("T")
_current: ContextVar[asyncio.Timeout | None] = ContextVar("deadline", default=None)


def overdue() -> HTTPException:
    """The connection is closed too, since the client may be partway through sending."""
    detail = f"The request was not finished in {limits.REQUEST_SECONDS:g} s. Sending it again is safe."
    return HTTPException(503, detail, {"Connection": "close"})


@asynccontextmanager
async def running() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(limits.REQUEST_SECONDS) as deadline:
            _current.set(deadline)
            yield
    except TimeoutError:
        raise overdue() from None


async def detached(work: Awaitable[T]) -> T:
    """Work that a timeout can leave behind. A thread cannot be cancelled, and anyio would wait for it to end."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        task.cancel()


@contextmanager
def paused() -> Iterator[None]:
    """For a wait that has a limit of its own. Unless that was only for the write lock, the clock then starts afresh."""
    deadline, loop = _current.get(), asyncio.get_running_loop()
    if deadline is None or deadline.expired() or (when := deadline.when()) is None:
        yield
        return
    if when <= loop.time():
        raise overdue()
    deadline.reschedule(None)
    try:
        yield
    except Locked:
        deadline.reschedule(when)
        raise
    finally:
        if deadline.when() is None:
            deadline.reschedule(loop.time() + limits.REQUEST_SECONDS)
