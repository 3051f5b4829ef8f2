"""The value types that events and rule sets are made of, with their limits."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

from rating_ledger.domain.errors import BadInput, quoted

SECOND_US = 1_000_000
HOUR_US = 3600 * SECOND_US
DAY_US = 24 * HOUR_US
DAWN_US = -(2**62)
DUSK_US = 2**62
LAST_POSITION = 2**31 - 2

MAX_ID_LENGTH = 200
MAX_REASON_LENGTH = 2000
MAX_META_BYTES = 4096
MAX_NUMBER = 1_000_000_000
MAX_PLAYERS = 1000  # In one match.
DEFAULT_KIT = "default"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_us(at: datetime) -> int:
    since = at - _EPOCH
    return since.days * DAY_US + (since.seconds * SECOND_US + since.microseconds)


def from_us(at_us: int) -> datetime:
    return _EPOCH + timedelta(microseconds=at_us)


def iso(at: datetime) -> str:
    return at.isoformat().replace("+00:00", "Z")


def utc(value: Any) -> datetime:
    """An RFC 3339 string or an aware datetime, in UTC. Numbers are refused: their unit is a guess."""
    try:
        at: datetime = datetime.fromisoformat(value.upper()) if isinstance(value, str) else value
        if at.tzinfo is UTC:
            return at
        if at.utcoffset() is not None and isinstance(at, datetime):
            return at.astimezone(UTC)
    except (ValueError, AttributeError, OverflowError):
        pass
    raise ValueError(f"{quoted(value)} is not a time with a zone. Write it like 2025-03-01T18:30:00Z")


def plain(number: float) -> float:
    """Whole numbers as ints, so that they print as 1200 rather than 1200.0."""
    return int(number) if number % 1 == 0 else number


# PostgreSQL cannot store NUL in text, and the tape uses it to separate ids.
_NO_NUL = r"^[^\x00]*$"
Id = Annotated[str, Field(strict=True, min_length=1, max_length=MAX_ID_LENGTH, pattern=_NO_NUL)]
Reason = Annotated[str, Field(strict=True, min_length=1, max_length=MAX_REASON_LENGTH, pattern=_NO_NUL)]
Time = Annotated[AwareDatetime, BeforeValidator(utc)]
Points = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_NUMBER, le=MAX_NUMBER)]
Amount = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=MAX_NUMBER)]
Spread = Annotated[
    float, Field(strict=True, allow_inf_nan=False, ge=1e-6, le=MAX_NUMBER)
]  # Safe to square and divide by.
Switch = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(strict=True, ge=0, le=MAX_NUMBER)]
Position = Annotated[int, Field(strict=True, ge=1, le=LAST_POSITION)]


def if_given() -> Any:
    """For a field that is left out of the JSON, not null, when it has no value."""
    return Field(None, exclude_if=lambda value: value is None)


class Frozen(BaseModel):
    """Immutable, and closed to unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, cache_strings=False)


def checked_id(value: str, name: str) -> str:
    """For text that reaches the store without passing through an event."""
    if not (isinstance(value, str) and 0 < len(value) <= MAX_ID_LENGTH) or re.search("[\0\ud800-\udfff]", value):
        raise BadInput(f"{name}: give 1 to {MAX_ID_LENGTH} characters of text, not {quoted(value)}")
    return value
