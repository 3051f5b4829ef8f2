"""Group commit: requests that arrive while one commit runs share the next."""

import asyncio
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter

from starlette.exceptions import HTTPException

from rating_ledger.adapters.http.limits import MAX_BATCH, MAX_QUEUED_WRITES
from rating_ledger.adapters.http.telemetry import Metrics, log
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.ledger.tokens import Token
from rating_ledger.domain.errors import BadInput, LedgerError
from rating_ledger.domain.events import Event
from rating_ledger.projections.receipts import Receipt

Answers = list[Receipt | BadInput]


@dataclass(slots=True)
class _Request:
    events: list[Event]
    token_hash: str
    answered: "asyncio.Future[Answers]"


class Committer:
    def __init__(self, ledger: Ledger, metrics: Metrics) -> None:
        self.tokens: dict[str, Token] = {}  # As of the last commit: good for a first look, never for the last.
        self._ledger, self._metrics = ledger, metrics
        self._queue: deque[_Request] = deque()
        self._queued = 0
        self._thread = ThreadPoolExecutor(1, "commit")
        self._running: asyncio.Task[None] | None = None
        self._committed = asyncio.Event()
        metrics.queued.set_function(lambda: self._queued)

    def submit(self, events: list[Event], token_hash: str) -> "asyncio.Future[Answers]":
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
        self._thread.shutdown()

    async def _drain(self) -> None:
        while self._queue:
            group, size = [], 0
            while self._queue and size < MAX_BATCH:
                group.append(self._queue.popleft())
                size += len(group[-1].events)
            results = await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, group)
            self._queued -= size
            for request, result in zip(group, results, strict=True):
                if request.answered.cancelled():
                    continue
                if isinstance(result, Exception):
                    request.answered.set_exception(result)
                else:
                    request.answered.set_result(result)
            self._committed.set()
            self._committed.clear()
        self._running = None

    def _commit(self, group: list[_Request]) -> list[Answers | Exception]:
        started = perf_counter()
        try:
            tokens = self.tokens = self._ledger.live_tokens()
            signed = [(e, tokens[r.token_hash].name) for r in group if r.token_hash in tokens for e in r.events]
            answers = self._ledger.append_each(signed)
        except Exception as error:
            if isinstance(error, LedgerError) or len(group) == 1:
                return [error] * len(group)
            # Whatever one request did to cause this, the others must not share it.
            return [self._commit([request])[0] for request in group]
        outcomes = Counter(
            "refused" if isinstance(each, BadInput) else "duplicate" if each.duplicate else "appended"
            for each in answers
        )
        for outcome, count in outcomes.items():
            self._metrics.events.labels(outcome).inc(count)
        self._metrics.commits.observe(seconds := perf_counter() - started)
        log.info("commit", extra={"fields": {**outcomes, "ms": round(seconds * 1000, 2)}})
        rest = iter(answers)
        revoked = HTTPException(401, "The token has been revoked.")
        return [[next(rest) for _ in r.events] if r.token_hash in tokens else revoked for r in group]
