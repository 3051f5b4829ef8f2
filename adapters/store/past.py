"""What admission and rulings look things up in: the log up to a position, and the events taken since."""

from collections.abc import Container, Iterable, Sequence

from rating_ledger.adapters.store.log import Log, Stored, recorded
from rating_ledger.domain.admission import MATCH, MatchStatus
from rating_ledger.domain.calendar import Calendar, CalendarEvent, Era, with_change
from rating_ledger.domain.errors import NotFound, quoted, suggest
from rating_ledger.domain.events import Recorded, RulesChanged


class Past:
    """`position` is the last one taken. Starting below the head hides all that was recorded later."""

    def __init__(self, log: Log, calendar: Calendar, start: int | None = None) -> None:
        self.log = log
        self.start = self.position = log.head.position if start is None else start
        self.calendar = calendar.known_at(self.start)
        self.new_in_calendar: list[Recorded] = []
        self.eras: Sequence[Era] = self.calendar.eras
        self._fetched: set[str] = set()
        self._positions: dict[str, list[int]] = {}  # By subject, for those that have any.
        self._stored: dict[int, Stored] = {}
        self._decoded: dict[int, Recorded] = {}

    def fetch(self, wanted: Iterable[str]) -> None:
        """Load the events about many subjects in one query."""
        new = {subject for subject in wanted if subject not in self._fetched and subject not in self._positions}
        self._fetched |= new
        # Position 1 holds the rules, which are never looked up, so a first import asks nothing.
        if new and self.start > 1:
            found = [(subject, position) for subject, position in self.log.about(list(new)) if position <= self.start]
            for subject, position in found:
                self._positions.setdefault(subject, []).append(position)
            self._load(position for _, position in found)

    def records(self, positions: Iterable[int]) -> list[Recorded]:
        """Of those that the log held at the start."""
        earlier = [position for position in positions if position <= self.start]
        self._load(earlier)
        return [record for record in map(self.at, earlier) if record]

    def is_on_record(self, subject: str) -> bool:
        """It must have been fetched."""
        return subject in self._positions

    def first_stored(self, subject: str) -> Stored | None:
        """It must have been fetched."""
        return self._stored[self._positions[subject][0]] if subject in self._positions else None

    def about(self, subject: str) -> list[Recorded]:
        if subject not in self._fetched:
            self.fetch([subject])
        return [record for record in map(self.at, self._positions.get(subject, ())) if record]

    def at(self, position: int) -> Recorded | None:
        if position not in self._decoded:
            self._load([position])
            if position in self._stored:
                self._decoded[position] = recorded(self._stored[position])
        return self._decoded.get(position)

    def match(self, match_id: str) -> MatchStatus:
        if records := self.about(MATCH + match_id):
            return MatchStatus.of(records)
        raise NotFound(f"There is no match {quoted(match_id)}.{suggest(match_id, self.log.match_ids_like(match_id))}")

    def remember(self, stored: Stored, record: Recorded, subjects: Iterable[str]) -> None:
        """An event that has been taken. Whatever it may be looked up by must have been fetched."""
        self._stored[stored.position], self._decoded[stored.position] = stored, record
        for subject in subjects:
            self._positions.setdefault(subject, []).append(stored.position)
        if isinstance(record.event, CalendarEvent):
            self.new_in_calendar.append(record)
        if isinstance(record.event, RulesChanged):
            self.eras = with_change(self.eras, record.event, record.position)

    def forget_matches(self, but_not: Container[str] = ()) -> None:
        """Free the memory of those fetched since the last call, for a reader that will not ask about them again."""
        for subject in self._fetched & self._positions.keys():
            if subject.startswith(MATCH) and subject not in but_not:
                del self._stored[min(self._positions.pop(subject))]
        self._fetched, self._decoded = set(), {}

    def _load(self, positions: Iterable[int]) -> None:
        if missing := [position for position in positions if position <= self.start and position not in self._stored]:
            self._stored |= {row.position: row for row in self.log.stored(missing)}
