"""import - --follow: committing JSON Lines from a pipe that may never end."""

import signal
import sys
from codecs import BOM_UTF8
from queue import Queue
from threading import Thread
from time import sleep

from rating_ledger.adapters.cli.output import say
from rating_ledger.adapters.files.parsing import event_from
from rating_ledger.adapters.files.source import MAX_LINE
from rating_ledger.adapters.ledger.import_check import ImportReport
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput, StoreError
from rating_ledger.domain.events import Event
from rating_ledger.projections.views.receipts import Receipt

_MOST_IN_A_COMMIT = 2000
_RETRY_SECONDS = (1, 2, 4, 8, 15, 30)


def follow_standard_input(ledger: Ledger, kit: str | None) -> ImportReport:
    """Whatever has arrived while one commit ran goes into the next. It ends with the pipe, or on a signal.

    A pipe is never sent again as a file is, so rulings without an id go by the state that they find.
    """
    arrivals: Queue[bytes] = Queue(_MOST_IN_A_COMMIT)
    Thread(target=_read, args=(arrivals,), daemon=True).start()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: Thread(target=arrivals.put, args=(b"",), daemon=True).start())
    report, number, is_open = ImportReport(position=ledger.position), 0, True

    def skip(line: int, error: BadInput) -> None:
        report.skipped += 1
        say(f"standard input:{line}: {error}", err=True)

    while is_open:
        lines = [arrivals.get(), *(arrivals.get() for _ in range(arrivals.qsize()))]
        is_open, events = b"" not in lines, dict[int, Event]()
        for line in lines:
            number += 1
            try:
                if len(line) > MAX_LINE:
                    raise BadInput(f"the line is over {MAX_LINE:,} bytes long")
                if line.strip():
                    events[number] = event_from(line.removeprefix(BOM_UTF8), kit)
            except BadInput as error:
                skip(number, error)
        for line_number, answer in zip(events, _append(ledger, list(events.values())), strict=True):
            if isinstance(answer, BadInput):
                skip(line_number, answer)
            else:
                report.duplicates += answer.duplicate
                report.appended += not answer.duplicate
                report.position = max(report.position, answer.position)
    return report


def _append(ledger: Ledger, events: list[Event]) -> list[Receipt | BadInput]:
    """A pipe cannot be read again, so a passing fault of the store is waited out."""
    signed = [(event, ledger.actor) for event in events]
    for seconds in _RETRY_SECONDS:
        try:
            return ledger.append_each(signed) if events else []
        except StoreError as error:
            say(f"{error} Trying again in {seconds} s.", err=True)
            sleep(seconds)
    return ledger.append_each(signed)


def _read(arrivals: "Queue[bytes]") -> None:
    # Not sys.stdin itself: Python aborts at exit if a thread is still waiting on that.
    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        while line := pipe.readline(MAX_LINE + 1):
            arrivals.put(line)
            while len(line) > MAX_LINE and not line.endswith(b"\n"):
                line = pipe.readline(MAX_LINE + 1)
    arrivals.put(b"")
