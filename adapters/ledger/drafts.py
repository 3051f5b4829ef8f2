"""A ruling while its events are being gathered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from uuid import uuid4

from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.store import Transaction
from rating_ledger.domain.accounts import Accounts
from rating_ledger.domain.admission import EVENT_ID, MATCH, Clash, MatchStatus
from rating_ledger.domain.errors import Conflict, quoted
from rating_ledger.domain.events import Event, FlagDismissed, Recorded, StateChange
from rating_ledger.domain.values import checked_id


def random_id() -> str:
    return uuid4().hex


@dataclass
class Draft:
    """`now` is the time of the events that were given none."""

    transaction: Transaction
    batch: Batch
    actor: str
    event_id: str | None
    now: datetime
    duplicates: int = 0
    about: str | None = None  # A player who need not be told.
    selected: list[MatchStatus] = field(default_factory=list)
    ruled_on: list[str] = field(default_factory=list)  # The matches among those that it changes.
    seen_before: list[Recorded] = field(default_factory=list)  # Stored events that may be this ruling's own.
    first_id: str | None = None

    @property
    def accounts(self) -> Accounts:
        return self.batch.past.calendar.accounts

    def id_for(self, *parts: object) -> str:
        """The same on every retry if the ruling has an `event_id`."""
        return random_id() if self.event_id is None else sha256(repr((self.event_id, *parts)).encode()).hexdigest()[:32]

    def mark(self, *parts: object) -> None:
        """Make the ruling findable by its id alone, for one whose matches may not be the same on a retry."""
        if self.event_id is not None:
            self.first_id = self.id_for(*parts)
            self.seen_before += self.batch.past.about(EVENT_ID + self.first_id)

    def offer(self, event: Event) -> int:
        past, own_id = self.batch.past, None
        if self.event_id is not None:
            # A ruling that sets states can be many events, and each needs an id of its own.
            names: tuple[str, ...] = ("match_id", "player", "ban_position") if isinstance(event, StateChange) else ()
            names += ("match_id", "kind") if isinstance(event, FlagDismissed) else ()
            own_id = self.id_for(event.type, *map(vars(event).get, names))
            earlier = past.about(EVENT_ID + own_id)
            self.seen_before += earlier
            if self.first_id and not (earlier or self.batch.size):
                own_id = self.first_id
            event = event.model_copy(update={"event_id": own_id})
        encoded = encode(event)
        past.fetch([encoded.subject])
        try:
            position, is_duplicate = self.batch.offer(encoded, event, self.actor)
        except Clash as clash:
            raise Conflict(str(clash).replace(quoted(own_id), quoted(self.event_id))) from None
        if is_duplicate:
            self.duplicates += 1
            if self.event_id is None:
                alike = [record for record in past.about(encoded.subject) if record.event.type == event.type]
                self.seen_before += [record for record in alike[-1:] if record.actor == self.actor]
        return position

    def rule_on(self, match: MatchStatus, event: Event) -> None:
        self.selected.append(match)
        if self.offer(event) > self.batch.start:
            self.ruled_on.append(match.facts.match_id)

    def named(self, match_ids: Sequence[str]) -> list[MatchStatus]:
        self.batch.past.fetch(MATCH + checked_id(match_id, "match_id") for match_id in match_ids)
        return [self.batch.past.match(match_id) for match_id in dict.fromkeys(match_ids)]

    def check_player(self, player: str) -> None:
        self.transaction.tables.known(checked_id(player, "player"))


Gather = Callable[[Draft], object]
