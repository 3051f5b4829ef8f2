"""Whether results are being taken."""

import asyncio
from functools import partial
from time import monotonic

from starlette.exceptions import HTTPException

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service import limits
from rating_ledger.adapters.service.lanes import Lane
from rating_ledger.adapters.service.telemetry import log
from rating_ledger.domain.errors import LedgerError


class WriteHealth:
    def __init__(self) -> None:
        self._last_turn = monotonic()  # When the writer last held the lock and let it go.
        self._is_failing = False  # Whether a write has failed since one last succeeded.

    def committed(self) -> None:
        self._last_turn, self._is_failing = monotonic(), False

    def failed(self) -> None:
        self._is_failing = True

    def check(self) -> None:
        if (stalled := monotonic() - self._last_turn) > limits.STALLED_WRITES_SECONDS:
            raise HTTPException(503, f"Nothing could be written for {stalled:.0f} s.")
        # With a full disk, the lock can be had and a commit still fails.
        if self._is_failing:
            raise HTTPException(503, "The last commit failed. The service's log has the cause.")

    async def keep_trying(self, writer: Lane) -> None:
        """While no results come, take empty turns: a balancer sends none to a server that it thinks is down."""
        interval, logged = limits.STALLED_WRITES_SECONDS / 5, None
        while True:
            await asyncio.sleep(interval)
            if monotonic() - self._last_turn >= interval / 2:
                try:
                    await writer.attempt(partial(Ledger.check_writable, to_disk=self._is_failing))
                    self.committed()
                    logged = None
                except (LedgerError, HTTPException) as error:
                    if logged != (logged := str(error)):
                        log.error("The ledger cannot be written: %s", logged)
