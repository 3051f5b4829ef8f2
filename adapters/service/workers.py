"""A process that runs jobs on the ledger, and is killed if it is stuck."""

import asyncio
import gc
import os
import pickle
import signal
import socket
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from typing import Any

import psutil
from starlette.exceptions import HTTPException

from rating_ledger.adapters.engines import prefer_compiled
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service import limits
from rating_ledger.adapters.service.telemetry import log
from rating_ledger.adapters.work import start_worker, starting_workers
from rating_ledger.domain.errors import LedgerError

EVENTS_WORTH_COMPILING = 5000
_SIZE_BYTES = 8
_LEAVING_SECONDS = 10
_CHECK_SECONDS = 1
_SIGN_OF_WORK = 0.1  # Seconds of processor time. Waiting uses a little too.


class Worker:
    """It starts with its first job, and again with the first after it has died. Unless urgent, it has low priority."""

    def __init__(self, opener: Callable[[], Ledger], is_urgent: bool) -> None:
        self._opener, self._is_urgent = opener, is_urgent
        self._process: BaseProcess | None = None
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._check: asyncio.TimerHandle | None = None

    async def run(self, job: Callable[[Ledger], Any]) -> Any:
        # A process pool would hand each job through two more threads, which costs a tenth of a commit.
        request = pickle.dumps(job)
        if self._streams and self._streams[0].at_eof():
            self.kill()
        reader, writer = self._streams = self._streams or await self._start()
        now = asyncio.get_running_loop().time()
        self._check_later(now, now, 0)
        try:
            writer.write(request)
            answer = await reader.readexactly(int.from_bytes(await reader.readexactly(_SIZE_BYTES)))
        except BaseException as error:
            self.kill()  # Or the next job might be given this one's answer.
            if isinstance(error, EOFError | OSError):
                log.error("A worker died during a job. The next job starts another.")
                raise HTTPException(503, "A worker was interrupted. Sending the same request again is safe.") from None
            raise
        finally:
            if self._check:
                self._check.cancel()
        result, failure = pickle.loads(answer)
        if failure:
            raise failure
        return result

    async def close(self) -> None:
        """It waits for the process, so that the service is the last to close the ledger and folds its WAL file in."""
        if self._streams and self._process and not self._is_stopped():
            self._streams[1].close()  # The process leaves once it sees the connection end.
            await asyncio.to_thread(self._process.join, _LEAVING_SECONDS)
        self.kill()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join(_CHECK_SECONDS)
        if self._streams:
            with suppress(RuntimeError):  # At exit, the loop has gone.
                self._streams[1].transport.abort()
        self._process = self._streams = None

    async def _start(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        ours, theirs = socket.socketpair()
        with theirs, starting_workers():
            self._process = get_context("spawn").Process(target=_work, args=(self._opener, theirs, self._is_urgent))
            self._process.start()
        return await asyncio.open_connection(sock=ours)

    def _check_later(self, began: float, last_worked: float, used: float) -> None:
        self._check = asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check_job, began, last_worked, used)

    def _check_job(self, began: float, last_worked: float, used: float) -> None:
        """Being slow is not being stuck: a season end on a large ladder takes longer than any result should."""
        assert self._process
        now = asyncio.get_running_loop().time()
        with suppress(psutil.Error):
            times = psutil.Process(self._process.pid).cpu_times()
            if times.user + times.system > used + _SIGN_OF_WORK:
                last_worked, used = now, times.user + times.system
        if self._is_stopped() or now - last_worked > limits.IDLE_WORKER_SECONDS or now - began > limits.JOB_SECONDS:
            log.error("A worker is stuck, %.0f s into a job, and is being killed.", now - began)
            self._process.kill()
        else:
            self._check_later(began, last_worked, used)

    def _is_stopped(self) -> bool:
        try:
            return bool(self._process and psutil.Process(self._process.pid).status() == psutil.STATUS_STOPPED)
        except psutil.Error:
            return False


def _work(opener: Callable[[], Ledger], connection: socket.socket, is_urgent: bool) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A service manager signals all, and accepted jobs must finish.
    start_worker()
    gc.set_threshold(50_000)
    if not is_urgent and hasattr(os, "nice"):
        os.nice(15)
    ledger, requests = None, connection.makefile("rb")
    with suppress(EOFError, OSError):
        while True:
            job = pickle.load(requests)
            try:
                ledger = ledger or _open(opener, is_urgent)
                answer = pickle.dumps((job(ledger), None))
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
        prefer_compiled()  # A worker lives long enough to repay it.
    return ledger
