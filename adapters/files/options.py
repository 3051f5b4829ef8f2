"""What a user can say about how to read a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    map: Mapping[str, str] = field(default_factory=dict)  # Field to column, or to a dotted path in JSON.
    kit: str | None = None  # For rows that name none.
    timezone: str = "UTC"  # For times that name none.
    date_format: str | None = None  # "day-first", "month-first" or a strptime pattern.
    source: str | None = None  # Marks rows without ids as other games than those of other files.
    encoding: str = "utf-8-sig"
    sheet: str | None = None


@dataclass(frozen=True)
class RatingsOptions:
    """For opening balances."""

    games: int | None = None  # Lifetime games of every standing, where the file has no counts.
    source_start: float | None = None  # The other system's starting rating: ratings shift by the difference.
    skip_default: float | None = None  # Leave out ratings still at this value, unless they have games.
    overwrite: bool = False  # Allow a balance dated after the standing's first match.
    deviation: float | None = None  # Of every standing, where the file has none.
