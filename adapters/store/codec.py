"""Events as the log stores them: a versioned topic and readable JSON. This is the one decoder."""

from typing import NamedTuple

from pydantic import ValidationError

from rating_ledger.domain.admission import MATCH, subject_of
from rating_ledger.domain.errors import BadInput, StoreError, describe, quoted
from rating_ledger.domain.events import EVENT_TYPES, Event, MatchFinished
from rating_ledger.projections.rows import Row, match_row

# A closed table. A new shape of an event gets the next version here, and the old one stays readable.
TOPICS = {f"{name}.1": model for name, model in EVENT_TYPES.items()}
TOPIC_OF = {model: topic for topic, model in TOPICS.items()}


class Encoded(NamedTuple):
    topic: str
    payload: str
    subject: str
    row: Row | None  # Only a new match has one.


def encode(event: Event, payload: str | None = None) -> Encoded:
    topic = TOPIC_OF.get(type(event))
    if topic is None:
        raise BadInput(f"{quoted(event)} is not an event. Build one, such as MatchFinished, or use parse_event.")
    if payload is None:
        payload = event.__pydantic_serializer__.to_json(event, exclude_none=True).decode()
    if type(event) is MatchFinished:
        return tuple.__new__(Encoded, (topic, payload, MATCH + event.match_id, match_row(event)))
    return Encoded(topic, payload, subject_of(event), None)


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
