"""One standing as a row of the read tables. It needs no numpy, so that a plain read starts quickly."""

from dataclasses import dataclass

from rating_ledger.domain.standing import DIVISIONS, State

DIVISION_NAMES = (*DIVISIONS, None)


@dataclass(slots=True)
class StandingRow(State):
    """A state, with whose it is and what is shown of it. With only unrated matches, it has not begun."""

    player: str = ""
    kit: str = ""
    slot: int = 0
    shown_rating: float = 0.0  # With idleness counted up to the settled moment,
    shown_deviation: float | None = None  # and so is this.
    tier: str | None = None
    division: str | None = None
    placed: bool = False
    hidden: bool = False  # Off the boards for idleness.
    level: int | None = None  # The tier's index, kept only where title matches have to search by it.
