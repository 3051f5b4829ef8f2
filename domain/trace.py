"""The working of one step for one player. The rules fill it in as they go, and every explanation is read from it."""

from dataclasses import dataclass
from typing import Annotated

Index = Annotated[int, "never negative"]
NO_PLACE = 0  # In an aborted match, or a step that is no match.
WIN, DRAW, LOSS = 1, 0, -1


@dataclass(slots=True)
class Trace:
    # Which step, and whose.
    at_us: int = 0
    origin: int = 0  # The position of its event.
    known_from: int = 0  # The position of the ruling that last changed it, if any has.
    kind: int = 0
    value: float = 0.0  # A match's duration.
    slot: Index = 0
    side: int = 0  # Counted in the order that the match was reported.
    place: int = 0
    left: bool = False
    took_effect: bool = False
    # How the standing came to it.
    carried: float = 0.0
    idle_since_us: int = 0
    idle_days: int = 0
    before: float = 0.0  # After decay.
    games_before: int = 0
    season_games_before: int = 0
    returning_left: int = 0
    deviation_carried: float = 0.0
    deviation_before: float = 0.0  # After idleness.
    volatility_before: float = 0.0
    # The model's terms. Under each, the change is k * surprise * margin, but for any cap.
    head_start: float = 0.0
    expected: float = 0.0
    score: float = 0.0
    surprise: float = 0.0
    k: float = 0.0
    margin: float = 0.0
    change: float = 0.0
    # The ladder's steps.
    result: int = LOSS
    is_last_alone: bool = False
    is_frozen: bool = False  # All sides tied, under rules in which that moves nothing.
    best_beaten: float = 0.0
    multiplier: float = 0.0
    multiplied: float = 0.0
    rounded: float = 0.0
    wanted: float = 0.0
    ceiling: float = 0.0
    won_title: bool = False
    is_title_open: bool = False  # Once the match is over. It is asked only for a watched player who was held.
    # How the standing was left.
    after: float = 0.0
    deviation_after: float = 0.0
    volatility_after: float = 0.0
    season_games: int = 0


@dataclass(slots=True)
class SideTrace:
    """Players who share a result. A match's sides are listed best first, and their players in the same order."""

    first: Index = 0
    size: Index = 0
    place: int = 0
    head_start: float = 0.0  # The first side's `advantage`.
    score_gap: float = 0.0  # At least 1 between two sides with scores, and otherwise 0.
    strength: float = 0.0  # With the head start.
    squares: float = 0.0  # The sum of its players' squared deviations.
    # The model's terms.
    expected: float = 0.0
    score: float = 0.0
    surprise: float = 0.0
    information: float = 0.0
    weight: float = 0.0
