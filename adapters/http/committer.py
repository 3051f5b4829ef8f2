"""Group commit: requests that arrive while one commit runs share the next."""

import asyncio
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from time import perf_counter
from typing import NamedTuple

from pydantic_core import to_json
from starlette.exceptions import HTTPException

from rating_ledger.adapters.http.lanes import Lane
from rating_ledger.adapters.http.limits import MAX_BATCH, MAX_QUEUED_WRITES
from rating_ledger.adapters.http.telemetry import Metrics, log
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput, LedgerError
from rating_ledger.domain.events import Event

Outcome = tuple[bool, bytes] | BadInput
"""Whether an event was a duplicate, and its receipt as JSON; or why it was refused."""


class _Request(NamedTuple):
    events: list[Event]
    token_hash: str
    answered: "asyncio.Future[list[Outcome]]"


def _append(ledger: Ledger, signed: Sequence[tuple[Event, str]]) -> list[Outcome | None]:
    """It runs in the lane. JSON comes back many times faster than the receipts themselves would."""
    answers = ledger.append_signed(signed)
    return [a if a is None or isinstance(a, BadInput) else (a.duplicate, to_json(a)) for a in answers]


class Committer:
    def __init__(self, lane: Lane, metrics: Metrics) -> None:
        self._lane, self._metrics = lane, metrics
        self._queue: deque[_Request] = deque()
        self._queued = 0
        self._running: asyncio.Task[None] | None = None
        self._committed = asyncio.Event()
        metrics.queued.set_function(lambda: self._queued)

    def submit(self, events: list[Event], token_hash: str) -> "asyncio.Future[list[Outcome]]":
        """The answers come once the events are durable and rated."""
        if self._queued + len(events) > MAX_QUEUED_WRITES:
            raise HTTPException(503, f"{MAX_QUEUED_WRITES:,} events are already waiting. Send it again shortly.")
        loop = asyncio.get_running_loop()
        self._queue.append(request := _Request(events, token_hash, loop.create_future()))
        self._queued += len(events)
        self._running = self._running or loop.create_task(self._drain())
        return request.answered

    async def next_commit(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._committed.wait(), seconds)

    async def finish(self) -> None:
        if self._running:
            await self._running

    async def _drain(self) -> None:
        while self._queue:
            group, size = [], 0
            while self._queue and size < MAX_BATCH:
                group.append(self._queue.popleft())
                size += len(group[-1].events)
            await self._commit(group)
        self._running = None

    async def _commit(self, group: list[_Request]) -> None:
        started = perf_counter()
        try:
            answers = await self._lane.run(_append, [(e, r.token_hash) for r in group for e in r.events])
        except Exception as error:
            for request in group:
                if isinstance(error, LedgerError | HTTPException) or len(group) == 1:
                    self._answer(request, error)
                else:  # Whatever one request did to cause this, the others must not share it.
                    await self._commit([request])
        else:
            # Answering waits until the next group is on its way, so that the writer is not kept idle.
            asyncio.get_running_loop().call_soon(self._acknowledge, group, answers, perf_counter() - started)

    def _acknowledge(self, group: list[_Request], answers: list[Outcome | None], seconds: float) -> None:
        rest = iter(answers)
        for request in group:
            own = [answer for answer in islice(rest, len(request.events)) if answer]
            if len(own) == len(request.events):
                self._answer(request, own)
            else:
                self._answer(request, HTTPException(401, "The token has been revoked."))
        self._committed.set()
        self._committed.clear()
        outcomes = Counter(
            "refused" if isinstance(each, BadInput) else "duplicate" if each[0] else "appended"
            for each in answers
            if each
        )
        for outcome, count in outcomes.items():
            self._metrics.events.labels(outcome).inc(count)
        self._metrics.commits.observe(seconds)
        log.info("commit", extra={"fields": {**outcomes, "ms": round(seconds * 1000, 2)}})

    def _answer(self, request: _Request, result: list[Outcome] | Exception) -> None:
        self._queued -= len(request.events)
        if request.answered.cancelled():
            return
        if isinstance(result, Exception):
            request.answered.set_exception(result)
        else:
            request.answered.set_result(result)
