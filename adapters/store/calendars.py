"""Keeping the calendar between transactions, since every one of them needs it."""

from rating_ledger.adapters.store.log import Log, Stored, recorded
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.events import PlayersForgotten


class CalendarCache:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._known: tuple[Calendar, list[Stored]] = Calendar([]), []  # With its last event, as stored.

    def of(self, log: Log) -> Calendar:
        """Only the newer events are read, unless a restore or a forgetting has changed the older ones."""
        calendar, last = self._known
        rows = log.calendar_from(calendar.last_position)
        newer = list(map(recorded, rows[len(last) :]))
        if rows[: len(last)] == last and not (last and any(isinstance(r.event, PlayersForgotten) for r in newer)):
            calendar = calendar.plus(newer)
        else:
            rows = log.calendar_from(1)
            calendar = Calendar(list(map(recorded, rows)))
        self._known = calendar, rows[-1:]
        return calendar
