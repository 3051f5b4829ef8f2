"""A row of the tape while it still names its kit and players, and many such rows as columns."""

from array import array
from math import nan
from operator import itemgetter
from typing import Any, NamedTuple

from rating_ledger.domain import match
from rating_ledger.domain.events import MatchFacts
from rating_ledger.domain.values import to_us

NUMBER_TYPES = "qdBii"  # Of a row's fields after its names, as `array` spells them.
_KINDS = {"win": match.WIN, "disconnect": match.DISCONNECT, "draw": match.DRAW, "aborted": match.ABORTED}
# One look at a model's dict is quicker than nine at its attributes.
_FACTS = itemgetter("kit", "player_a", "player_b", "at", "duration", "ending", "winner", "damage_a", "damage_b")


class Row(NamedTuple):
    """See `Tape`."""

    kit: str
    a: str
    b: str
    at_us: int
    value: float
    kind: int
    games: int = 0
    season_games: int = 0


def match_row(facts: MatchFacts, voided: bool = False) -> Row:
    kit, a, b, at, duration, ending, victor, dealt, taken = _FACTS(facts.__dict__)
    kind = _KINDS.get(ending)
    if kind is None:
        victor = facts.victor
        kind = match.TIMEOUT_DRAW if victor is None else match.TIMEOUT_WIN
    if victor == b:
        a, b, dealt, taken = b, a, taken, dealt
    if dealt is not None and taken is not None and kind == match.WIN and dealt < taken:
        kind = match.WIN_WITH_LESS_DAMAGE
    if voided:
        kind += match.VOIDED
    return tuple.__new__(Row, (kit, a, b, to_us(at), nan if duration is None else duration, kind, 0, 0))


class Rows(NamedTuple):
    """A column for each field of `Row`."""

    kit: list[str]
    a: list[str]
    b: list[str]
    at_us: "array[int]"
    value: "array[float]"
    kind: "array[int]"
    games: "array[int]"
    season_games: "array[int]"

    @classmethod
    def of(cls, cells: list[Any]) -> "Rows":
        """From the fields of one row after another."""
        width = len(Row._fields)
        columns: list[Any] = [cells[index::width] for index in range(width)]
        columns[3:] = map(array, NUMBER_TYPES, columns[3:])
        return cls(*columns)

    def take(self, part: slice) -> "Rows":
        columns: list[Any] = [column[part] for column in self]
        return Rows(*columns)
