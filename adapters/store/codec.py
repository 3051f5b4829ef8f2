"""Events as the log stores them: a versioned topic and readable JSON. This is the one decoder."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic_core import ValidationError, from_json, to_json

from rating_ledger.domain import events as e
from rating_ledger.domain.admission import subject_of
from rating_ledger.domain.errors import BadInput, StoreError, describe, quoted
from rating_ledger.domain.rules import STORED


class Topic(NamedTuple):
    """`upcast` brings an older shape's JSON up to the model's as it is read. Stored bytes and hashes never change."""

    model: type[e.Event]
    upcast: Callable[[dict[str, Any]], dict[str, Any]] | None = None


# Every topic that has ever been stored stays here. A model is written under the last of its topics.
TOPICS = {
    "MatchFinished.1": Topic(e.MatchFinished),
    "MatchVoided.1": Topic(e.MatchVoided),
    "MatchReinstated.1": Topic(e.MatchReinstated),
    "MatchCorrected.1": Topic(e.MatchCorrected),
    "DecayTick.1": Topic(e.DecayTick),
    "SeasonEnded.1": Topic(e.SeasonEnded),
    "SeasonScheduled.1": Topic(e.SeasonScheduled),
    "RatingImported.1": Topic(e.RatingImported),
    "RatingAdjusted.1": Topic(e.RatingAdjusted),
    "RulesChanged.1": Topic(e.RulesChanged),
    "EventRetracted.1": Topic(e.EventRetracted),
    "PlayerBanned.1": Topic(e.PlayerBanned),
    "PlayerUnbanned.1": Topic(e.PlayerUnbanned),
    "PlayersMerged.1": Topic(e.PlayersMerged),
    "FlagDismissed.1": Topic(e.FlagDismissed),
    "PlayersForgotten.1": Topic(e.PlayersForgotten),
}
WRITTEN_AS = {topic.model: name for name, topic in TOPICS.items()}


class Encoded(NamedTuple):
    topic: str
    payload: str
    subject: str


def encode(event: e.Event) -> Encoded:
    if type(event) not in WRITTEN_AS:
        raise BadInput(f"{quoted(event)} is not an event. Build one, such as MatchFinished, or use parse_event.")
    payload = event.__pydantic_serializer__.to_json(event, exclude_none=True).decode()
    return Encoded(WRITTEN_AS[type(event)], payload, subject_of(event))


def decode(position: int, topic: str, payload: str | bytes) -> e.Event:
    if topic not in TOPICS:
        raise StoreError(
            f"Position {position} holds an event of unknown type {quoted(topic)}. "
            "If a newer rating-ledger wrote it, upgrade."
        )
    model, upcast = TOPICS[topic]
    try:
        event: e.Event = model.__pydantic_validator__.validate_json(
            to_json(upcast(from_json(payload))) if upcast else payload, context=STORED
        )
    except (ValueError, KeyError, TypeError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else "it is not JSON of the right shape"
        raise StoreError(f"The event at position {position} is damaged: {cause}") from None
    return event
