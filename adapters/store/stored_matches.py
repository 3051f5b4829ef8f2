"""Stored matches, read without validating them again. A rebuild does this; `verify` never does, and compares."""

from datetime import datetime
from typing import Any, ClassVar

from msgspec import Struct
from msgspec.json import Decoder

from rating_ledger.domain.events import MatchFinished
from rating_ledger.domain.matches import MatchFacts


class _Side(Struct, gc=False):
    players: tuple[str, ...]
    place: int | None = None
    score: float | None = None
    left: tuple[str, ...] | None = None


class _Match(Struct, gc=False):
    """What the tape needs of a match. It borrows the working of its result from `MatchFacts`."""

    type: ClassVar[str] = MatchFinished.__name__
    match_id: str
    at: datetime
    kit: str
    ending: str
    player_a: str | None = None
    player_b: str | None = None
    winner: str | None = None
    duration: float | None = None
    damage_a: float | None = None
    damage_b: float | None = None
    score_a: float | None = None
    score_b: float | None = None
    sides: tuple[_Side, ...] | None = None
    neutral: bool | None = None

    players, line_up, places = MatchFacts.players, MatchFacts.line_up, MatchFacts.places
    winners, score_gap, victor = MatchFacts.winners, MatchFacts.score_gap, MatchFacts.victor


decode_match: Any = Decoder(_Match).decode
