"""What a user can say about how to read a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rating_ledger.domain.errors import BadInput, quoted

OneOrMore = str | Sequence[str]


def each_of(given: OneOrMore) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


@dataclass(frozen=True)
class ReadOptions:
    map: Mapping[str, OneOrMore] = field(default_factory=dict)  # Field to columns, or to dotted paths in JSON.
    kit: str | None = None  # For rows that name none.
    timezone: str = "UTC"  # For times that name none.
    date_format: str | None = None  # "day-first", "month-first" or a strptime pattern.
    source: str | None = None  # Marks rows without ids as other games than those of other files.
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    split: str | None = None  # What separates the players in a cell; "none" if nothing does.
    ffa: bool = False  # Each player's column is a side of its own.
    mirrors: Literal["merge", "keep"] | None = None  # For rows that give one game from each side.
    constant: Mapping[str, str] = field(default_factory=dict)  # Field to the value that every row has.
    read: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # Field to texts and their meanings.
    skip: Mapping[str, OneOrMore] = field(default_factory=dict)  # Column to the texts of rows to leave out.
    ignore: Sequence[str] = ()  # Columns.
    no_header: bool = False  # Columns are named 1, 2, 3 and so on.
    newest_first: bool = False  # Whatever the dates say.
    twins: Literal["same", "distinct"] | None = None  # For one name in several spellings.

    def __post_init__(self) -> None:
        for name, choices in (("twins", ("same", "distinct")), ("mirrors", ("merge", "keep"))):
            if getattr(self, name) not in (None, *choices):
                raise BadInput(f"--{name}: give {' or '.join(choices)}, not {quoted(getattr(self, name))}.")

    @property
    def describes_a_table(self) -> bool:
        return any([self.map, self.split, self.ffa, self.constant, self.read, self.skip, self.newest_first])


@dataclass(frozen=True)
class RatingsOptions:
    """For opening balances."""

    games: int | None = None  # Lifetime games of every standing, where the file has no counts.
    source_start: float | None = None  # The other system's starting rating: ratings shift by the difference.
    skip_default: float | None = None  # Leave out ratings still at this value, unless they have games.
    overwrite: bool = False  # Allow a balance dated after the standing's first match.
    deviation: float | None = None  # Of every standing, where the file has none.
    season_games: int | None = None  # Likewise. By default they equal the lifetime games.
