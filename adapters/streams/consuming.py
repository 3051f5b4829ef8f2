"""Committing a stream's events in batches. An entry is acknowledged only once it is stored or refused."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from threading import Event as Flag
from typing import TypeVar

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.limits import MAX_EVENT_BYTES
from rating_ledger.adapters.streams.redis_stream import Entry, Outage, Stream
from rating_ledger.domain.errors import BadInput, StoreError
from rating_ledger.domain.events import Event, MatchFinished, StateChange, parse_event_json

T = TypeVar("T")

_BATCH = 4000
_LONGEST_PAUSE_SECONDS = 5


@dataclass
class Consumed:
    appended: int = 0
    duplicates: int = 0
    rejected: int = 0


class _Stopped(Exception):
    pass


class Consumer:
    """It takes only matches, unless `any_event`. Setting `stop` ends it once the batch in hand is done."""

    def __init__(self, stream: Stream, any_event: bool, report: Callable[[str], None]) -> None:
        self._stream, self._any_event, self._report = stream, any_event, report
        self.stop, self.consumed = Flag(), Consumed()

    def run(self, open_ledger: Callable[[], Ledger], until_drained: bool) -> Consumed:
        with suppress(_Stopped):
            entries = self._patiently(partial(self._stream.take, _BATCH))  # A wrong address makes no ledger.
            with self._patiently(open_ledger) as ledger:
                while True:
                    if entries:
                        causes = self._commit(ledger, entries)
                        self._patiently(partial(self._stream.acknowledge, entries, causes))
                    if self.stop.is_set() or (
                        until_drained and not entries and self._patiently(self._stream.is_drained)
                    ):
                        break
                    entries = self._patiently(partial(self._stream.take, _BATCH))
            with suppress(Outage):
                self._stream.leave()
        return self.consumed

    def _commit(self, ledger: Ledger, entries: Sequence[Entry]) -> dict[bytes, str]:
        """By entry, why each refused one was."""
        events, causes = dict[bytes, Event](), dict[bytes, str]()
        for entry in entries:
            try:
                events[entry.id] = self._event_of(entry)
            except BadInput as refusal:
                causes[entry.id] = str(refusal)
        answers = self._patiently(partial(ledger.append_each, list(events.values()), players=False)) if events else []
        for entry_id, answer in zip(events, answers, strict=True):
            if isinstance(answer, BadInput):
                causes[entry_id] = str(answer)
            else:
                self.consumed.duplicates += answer.duplicate
                self.consumed.appended += not answer.duplicate
        self.consumed.rejected += len(causes)
        for entry_id, cause in causes.items():
            self._report(f"Rejected entry {entry_id.decode()}: {cause}")
        return causes

    def _event_of(self, entry: Entry) -> Event:
        if not entry.fields:
            raise BadInput("it was trimmed from the stream before it had been stored. Send it again.")
        if (text := entry.fields.get(b"event")) is None:
            raise BadInput("it has no field named event, which should hold one event's JSON.")
        if len(text) > MAX_EVENT_BYTES:
            raise BadInput(f"An event is at most {MAX_EVENT_BYTES:,} bytes.")
        event = parse_event_json(text)
        if type(event) is not MatchFinished and not self._any_event:
            raise BadInput(f"a {event.type} is not a match. To take every event, consume with --scope admin.")
        if isinstance(event, StateChange) and event.event_id is None:
            # An entry that is delivered twice must not undo a ruling that came in between.
            own_id = sha256(b" ".join([self._stream.name.encode(), entry.id, text])).hexdigest()[:32]
            return event.model_copy(update={"event_id": own_id})
        return event

    def _patiently(self, attempt: Callable[[], T]) -> T:
        """An outage of either side is waited out, however long it lasts."""
        pause, reported = 0.1, None
        while True:
            try:
                result = attempt()
            except (Outage, StoreError) as error:
                if reported != (reported := str(error)):
                    self._report(f"{error} Waiting for it.")
                if self.stop.wait(pause):
                    raise _Stopped from None
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                if reported:
                    self._report("It is back.")
                return result
