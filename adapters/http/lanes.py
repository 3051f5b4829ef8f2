"""Running jobs on the ledger beside the service, one at a time in each lane."""

import asyncio
import atexit
import gc
import os
import pickle
import signal
import socket
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate, ParamSpec, TypeVar

from starlette.exceptions import HTTPException

from rating_ledger.adapters.http.limits import MAX_QUEUED_REPLAYS
from rating_ledger.adapters.http.telemetry import log
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.work import start_worker, starting_workers
from rating_ledger.domain.errors import LedgerError
from rating_ledger.projections.engine import prefer_compiled

P = ParamSpec("P")
T = TypeVar("T")
EVENTS_WORTH_COMPILING = 5000
_SIZE_BYTES = 8
_LEAVING_SECONDS = 10


class Lane:
    """With `own_process`, jobs share no interpreter lock with the service.

    Unless the lane `is_urgent`, they run at low priority, and only so many may wait.
    """

    def __init__(self, ledger: Ledger, own_process: bool, is_urgent: bool = False) -> None:
        self._ledger, self._is_urgent = ledger, is_urgent
        self._waiting, self._turn = 0, asyncio.Lock()
        self._thread = None if own_process else ThreadPoolExecutor(1)
        self._workers: list[BaseProcess] = []
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        if own_process:
            atexit.register(self._kill)  # A forced stop closes no lane, and Python would wait for the workers.

    async def run(self, job: Callable[Concatenate[Ledger, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        if not self._is_urgent and self._waiting >= MAX_QUEUED_REPLAYS:
            raise HTTPException(503, "Too many replays are waiting. Try again shortly.")
        self._waiting += 1
        try:
            if self._thread:
                return await asyncio.wrap_future(self._thread.submit(job, self._ledger, *args, **kwargs))
            async with self._turn:
                result, error = await self._exchange(pickle.dumps((job, args, kwargs)))
        finally:
            self._waiting -= 1
        if error:
            raise error
        answer: T = result
        return answer

    async def close(self) -> None:
        """It waits for the worker, so that the service is the last to close the ledger and folds its WAL file in."""
        self._hang_up()
        if self._thread:
            await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)
        for worker in self._workers:
            await asyncio.to_thread(worker.join, _LEAVING_SECONDS)

    def _kill(self) -> None:
        for worker in self._workers:
            worker.kill()

    def _hang_up(self) -> None:
        """The worker leaves once it sees the connection end. The next job would start another."""
        if self._streams:
            self._streams[1].close()
        self._streams = None

    async def _exchange(self, request: bytes) -> Any:
        # A process pool would hand each job through two more threads, which costs a tenth of a commit.
        if self._streams and self._streams[0].at_eof():
            self._hang_up()
        reader, writer = self._streams = self._streams or await self._start()
        try:
            writer.write(request)
            return pickle.loads(await reader.readexactly(int.from_bytes(await reader.readexactly(_SIZE_BYTES))))
        except BaseException as error:
            self._hang_up()  # Or the next job might be given this one's answer.
            if isinstance(error, EOFError | OSError):
                log.error("A worker died during a job. The next job starts another.")
                raise HTTPException(503, "A worker was interrupted. Sending the same request again is safe.") from None
            raise

    async def _start(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        ours, theirs = socket.socketpair()
        with theirs, starting_workers():
            worker = get_context("spawn").Process(target=_work, args=(self._ledger.opener(), theirs, self._is_urgent))
            worker.start()
        self._workers = [*(each for each in self._workers if each.is_alive()), worker]
        return await asyncio.open_connection(sock=ours)


def _work(opener: Callable[[], Ledger], connection: socket.socket, is_urgent: bool) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A service manager signals all, and accepted jobs must finish.
    start_worker()
    gc.set_threshold(50_000)
    if not is_urgent and hasattr(os, "nice"):
        os.nice(15)
    ledger, requests = None, connection.makefile("rb")
    with suppress(EOFError, OSError):
        while True:
            job, args, kwargs = pickle.load(requests)
            try:
                ledger = ledger or _open(opener, is_urgent)
                answer = pickle.dumps((job(ledger, *args, **kwargs), None))
            except LedgerError as error:
                answer = pickle.dumps((None, error))
            except Exception:
                answer = pickle.dumps((None, RuntimeError(traceback.format_exc())))
            connection.sendall(len(answer).to_bytes(_SIZE_BYTES) + answer)
    if ledger:
        ledger.close()


def _open(opener: Callable[[], Ledger], is_urgent: bool) -> Ledger:
    ledger = opener()
    if not is_urgent and ledger.position > EVENTS_WORTH_COMPILING:
        prefer_compiled()  # A lane lives long enough to repay it.
    return ledger
