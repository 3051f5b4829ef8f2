"""Events as the log stores them: a versioned topic and readable JSON. This is the one decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eventsourcing.persistence import Mapper, Notification, StoredEvent
from pydantic import ValidationError

from rating_ledger.adapters.store.schema import STREAM
from rating_ledger.domain.admission import MATCH, subject_of
from rating_ledger.domain.errors import BadInput, StoreError, describe, quoted
from rating_ledger.domain.events import EVENT_TYPES, Event, MatchFinished, Recorded
from rating_ledger.domain.values import from_us
from rating_ledger.projections.rows import Row, match_row

# A closed table. A new shape of an event gets the next version here, and the old one stays readable.
TOPICS = {f"{name}.1": model for name, model in EVENT_TYPES.items()}
TOPIC_OF = {model: topic for topic, model in TOPICS.items()}

Encoded = tuple[str, str, str, str | None, Row | None]
"""Topic, payload, subject and, for a new match, its kit and row: plain data that is cheap to pass around."""


def encode(event: Event, payload: str | None = None) -> Encoded:
    topic = TOPIC_OF.get(type(event))
    if topic is None:
        raise BadInput(f"{quoted(event)} is not an event. Build one, such as MatchFinished, or use parse_event.")
    if payload is None:
        payload = event.__pydantic_serializer__.to_json(event, exclude_none=True).decode()
    if type(event) is MatchFinished:
        return topic, payload, MATCH + event.match_id, event.kit, match_row(event)
    return topic, payload, subject_of(event), None, None


def decode(position: int, topic: str, payload: str | bytes) -> Event:
    model = TOPICS.get(topic)
    if model is None:
        raise StoreError(
            f"Position {position} holds an event of unknown type {quoted(topic)}. "
            "If a newer rating-ledger wrote it, upgrade."
        )
    try:
        event: Event = model.__pydantic_validator__.validate_json(payload)
    except ValidationError as error:
        raise StoreError(f"The event at position {position} is damaged: {describe(error)}") from None
    return event


def reencode(rows: Sequence[tuple[int, str, str]]) -> list[Encoded]:
    """Stored positions, topics and payloads, decoded and checked."""
    return [encode(decode(position, topic, payload), payload) for position, topic, payload in rows]


@dataclass(frozen=True, eq=False)
class ChainedEvent(Notification):
    """A notification, with what the ledger adds to every event."""

    recorded_us: int
    actor: str
    hash: bytes

    def __eq__(self, other: object) -> bool:
        """The library expects what it selects to equal what it inserted."""
        return isinstance(other, StoredEvent) and vars(other).items() <= vars(self).items()


class LedgerMapper(Mapper[str]):
    """Maps between `Recorded` events and the library's stored ones. Followers use it too."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """The library offers a transcoder, but pydantic does that work."""

    def to_stored_event(self, domain_event: Any) -> StoredEvent:
        topic, payload, *_ = encode(domain_event.event)
        return StoredEvent(STREAM, domain_event.position, topic, payload.encode())

    def to_domain_event(self, stored_event: StoredEvent) -> Any:
        assert isinstance(stored_event, ChainedEvent)
        event = decode(stored_event.id, stored_event.topic, stored_event.state)
        return Recorded(stored_event.id, from_us(stored_event.recorded_us), stored_event.actor, event)
