"""A ruling while its events are being gathered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import sha256
from uuid import uuid4

from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.names import players_named
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.accounts import Accounts
from rating_ledger.domain.admission import EVENT_ID, MATCH, Clash, MatchStatus
from rating_ledger.domain.errors import Conflict, NotFound, quoted
from rating_ledger.domain.events import Event, FlagDismissed, MatchVoided, Recorded, SeasonScheduled, StateChange
from rating_ledger.domain.rulings import SPOIL_A_SELECTION
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.views.wording import listed

MOST_LISTED = 100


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
    newest: MatchStatus | None = None  # Of the matches that it selects, the last to be recorded.
    ruled_on: list[str] = field(default_factory=list)  # The matches that it changes,
    players: set[str] = field(default_factory=set)  # and who played in them.
    seen_before: list[Recorded] = field(default_factory=list)  # Stored events that may be this ruling's own.
    first_id: str | None = None
    already_void: list[str] = field(default_factory=list)  # Those that it only gives further grounds for.
    offered: list[Event] = field(default_factory=list)  # The first few of its events,
    already: list[int] = field(default_factory=list)  # and the positions of the first few that were so already.
    is_by_filter: bool = False  # Such a ruling can be brought up to date by looking only at newer matches,
    selected_up_to: int = 0  # which are those after this position.

    @property
    def accounts(self) -> Accounts:
        return self.batch.past.calendar.accounts

    def brought_up_to(self, transaction: Transaction) -> "Draft | None":
        """For a long job: the same events, to be stored at the head as it is now, if they still hold there."""
        if not self.is_by_filter or transaction.log.first_after(self.batch.start, SPOIL_A_SELECTION):
            return None
        batch = transaction.batch()
        batch.take_over(self.batch)
        return replace(self, transaction=transaction, batch=batch, selected_up_to=self.batch.start)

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
            names += ("season",) if isinstance(event, SeasonScheduled) else ()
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
            self.already += [position] if len(self.already) < MOST_LISTED else []
            if self.event_id is None:
                alike = [record for record in past.about(encoded.subject) if record.event.type == event.type]
                self.seen_before += [record for record in alike[-1:] if record.actor == self.actor]
        elif len(self.offered) < MOST_LISTED:
            self.offered.append(event)
        return position

    def rule_on(self, match: MatchStatus, event: Event) -> None:
        if not self.newest or match.origin > self.newest.origin:
            self.newest = match
        if self.offer(event) > self.batch.start:
            self.note_ruling(match, event)

    def note_ruling(self, match: MatchStatus, event: Event) -> None:
        if match.voids and isinstance(event, MatchVoided):
            self.already_void.append(match.facts.match_id)
        else:
            self.ruled_on.append(match.facts.match_id)
            self.players.update(match.facts.players)

    def named(self, match_ids: Sequence[str]) -> list[MatchStatus]:
        self.batch.past.fetch(MATCH + checked_id(match_id, "match_id") for match_id in match_ids)
        return [self.batch.past.match(match_id) for match_id in dict.fromkeys(match_ids)]

    def check_player(self, player: str) -> None:
        """A ruling takes only ids, or a player could redirect a ban by taking another's name."""
        try:
            self.transaction.tables.known(checked_id(player, "player"))
        except NotFound:
            if ids := players_named(self.transaction.session, player):
                raise NotFound(
                    f"{quoted(player)} is the display name of {listed(list(map(quoted, ids)))}. A ruling takes only "
                    "ids."
                ) from None
            raise


Gather = Callable[[Draft], object]
