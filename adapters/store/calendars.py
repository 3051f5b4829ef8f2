"""Keeping the calendar between transactions, since every one of them needs it."""

from rating_ledger.adapters.store.log import Log, Stored, recorded
from rating_ledger.domain.calendar import Calendar


class CalendarCache:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._known: tuple[Calendar, list[Stored]] = Calendar([]), []  # With its last event, as stored.

    def of(self, log: Log) -> Calendar:
        """A log only grows, so only its newer events are read, unless a restore has put another in its place."""
        calendar, last = self._known
        rows = log.calendar_from(calendar.last_position)
        if rows[: len(last)] == last:
            calendar = calendar.plus(list(map(recorded, rows[len(last) :])))
        else:
            rows = log.calendar_from(1)
            calendar = Calendar(list(map(recorded, rows)))
        self._known = calendar, rows[-1:]
        return calendar
