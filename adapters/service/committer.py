"""Group commit: requests that arrive while one commit runs share the next."""

import asyncio
from collections import Counter, deque
from collections.abc import Sequence
from contextvars import Context
from functools import partial
from itertools import islice
from time import perf_counter
from typing import NamedTuple

from pydantic_core import to_json
from starlette.exceptions import HTTPException

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.health import WriteHealth
from rating_ledger.adapters.service.lanes import Lane
from rating_ledger.adapters.service.limits import MAX_BATCH, MAX_QUEUED_WRITES
from rating_ledger.adapters.service.telemetry import Metrics, log
from rating_ledger.adapters.service.watcher import Watcher
from rating_ledger.adapters.store.tokens import Revoked
from rating_ledger.domain.errors import BadInput, LedgerError, Locked, StoreError
from rating_ledger.domain.events import Event
from rating_ledger.projections.views.receipts import Receipt

Outcome = tuple[bool, bytes] | BadInput
"""Whether an event was a duplicate, and its receipt as JSON; or why it was refused."""


class _Request(NamedTuple):
    events: list[Event]
    token_hash: str
    answered: "asyncio.Future[list[Outcome]]"


def _append(signed: Sequence[tuple[Event, str]], ledger: Ledger) -> tuple[list[Outcome], int]:
    """Also gives the highest position. JSON comes back from the lane many times faster than receipts would."""
    answers = ledger.append_signed(signed)
    outcomes = [(a.duplicate, to_json(a)) if isinstance(a, Receipt) else a for a in answers]
    return outcomes, max((a.position for a in answers if isinstance(a, Receipt)), default=0)


class Committer:
    def __init__(self, lane: Lane, metrics: Metrics, health: WriteHealth, watcher: Watcher) -> None:
        self._lane, self._metrics, self._health, self._watcher = lane, metrics, health, watcher
        self._queue: deque[_Request] = deque()
        self.queued = 0
        self._running: asyncio.Task[None] | None = None

    def submit(self, events: list[Event], token_hash: str) -> "asyncio.Future[list[Outcome]]":
        """The answers come once the events are durable and rated."""
        if self.queued + len(events) > MAX_QUEUED_WRITES:
            raise HTTPException(503, f"{MAX_QUEUED_WRITES:,} events are already waiting. Send it again shortly.")
        loop = asyncio.get_running_loop()
        self._queue.append(request := _Request(events, token_hash, loop.create_future()))
        self.queued += len(events)
        self._running = self._running or loop.create_task(self._drain(), context=Context())
        return request.answered

    async def finish(self) -> None:
        if self._running:
            await self._running

    async def _drain(self) -> None:
        while self._queue:
            group, size = [], 0
            while self._queue and size < MAX_BATCH:
                request = self._queue.popleft()
                if request.answered.cancelled():  # Its deadline has passed.
                    self.queued -= len(request.events)
                else:
                    group.append(request)
                    size += len(request.events)
            if group:
                await self._commit(group)
        self._running = None

    async def _commit(self, group: list[_Request]) -> None:
        started, signed = perf_counter(), [(event, each.token_hash) for each in group for event in each.events]
        try:
            answers, position = await self._lane.attempt(partial(_append, signed))
        except Locked:
            self._queue.extendleft(reversed(group))
        except Exception as error:
            if isinstance(error, StoreError):
                self._health.failed()
            for request in group:
                if isinstance(error, LedgerError | HTTPException) or len(group) == 1:
                    self._answer(request, error)
                else:  # Whatever one request did to cause this, the others must not share it.
                    await self._commit([request])
        else:
            self._health.committed()
            self._watcher.reached(position)
            # Answering waits until the next group is on its way, so that the writer is not kept idle.
            asyncio.get_running_loop().call_soon(self._acknowledge, group, answers, perf_counter() - started)

    def _acknowledge(self, group: list[_Request], answers: list[Outcome], seconds: float) -> None:
        rest = iter(answers)
        for request in group:
            own = list(islice(rest, len(request.events)))
            self._answer(request, HTTPException(401, str(own[0])) if isinstance(own[0], Revoked) else own)
        outcomes = Counter(
            "refused" if isinstance(each, BadInput) else "duplicate" if each[0] else "appended" for each in answers
        )
        for outcome, count in outcomes.items():
            self._metrics.events.labels(outcome).inc(count)
        self._metrics.commits.observe(seconds)
        log.info("commit", extra={"fields": {**outcomes, "ms": round(seconds * 1000, 2)}})

    def _answer(self, request: _Request, result: list[Outcome] | Exception) -> None:
        self.queued -= len(request.events)
        if request.answered.cancelled():
            return
        if isinstance(result, Exception):
            request.answered.set_exception(result)
        else:
            request.answered.set_result(result)
