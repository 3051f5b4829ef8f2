"""The ledger's events as the eventsourcing library sees them."""

from dataclasses import dataclass
from typing import Any

from eventsourcing.persistence import Mapper, Notification, StoredEvent

from rating_ledger.adapters.database.schema import STREAM
from rating_ledger.adapters.store.codec import decode, encode
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.values import from_us


@dataclass(frozen=True, eq=False)
class ChainedEvent(Notification):
    """A notification, with what the ledger adds to every event."""

    recorded_us: int
    actor: str
    hash: bytes

    def __eq__(self, other: object) -> bool:
        """The library expects what it selects to equal what it inserted."""
        return isinstance(other, StoredEvent) and vars(other).items() <= vars(self).items()


class LedgerMapper(Mapper[Any]):
    """Maps between `Recorded` events and the library's stored ones.

    A follower has one mapper for the ledger and for its own aggregates, so it leaves those to the library.
    """

    def to_stored_event(self, domain_event: Any) -> StoredEvent:
        if not isinstance(domain_event, Recorded):
            return super().to_stored_event(domain_event)
        topic, payload, _ = encode(domain_event.event)
        return StoredEvent(STREAM, domain_event.position, topic, payload.encode())

    def to_domain_event(self, stored_event: StoredEvent) -> Any:
        if not isinstance(stored_event, ChainedEvent):
            return super().to_domain_event(stored_event)
        event = decode(stored_event.id, stored_event.topic, stored_event.state)
        return Recorded(stored_event.id, from_us(stored_event.recorded_us), stored_event.actor, event)
