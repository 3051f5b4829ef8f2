"""The working of one step for one player. The rules fill it in as they go, and every explanation is read from it."""

from dataclasses import dataclass

NO_PLACE = 0  # In an aborted match, or a step that is no match.

# What was found out about a title match.
NOT_ASKED = 0
RIVAL_ABOVE = 1
NOBODY_ABOVE = 2
TITLE_WON = 3


@dataclass(slots=True)
class Trace:
    # Which step, and whose.
    at_us: int = 0
    origin: int = 0  # The position of its event.
    known_from: int = 0  # The position of the ruling that last changed it, if any has.
    kind: int = 0
    value: float = 0.0  # A match's duration.
    slot: int = 0
    side: int = 0  # Counted in the order that the match was reported.
    place: int = 0
    took_effect: bool = False
    # How the standing came to it.
    carried: float = 0.0
    idle_since_us: int = 0
    idle_days: int = 0
    before: float = 0.0  # After decay.
    games_before: int = 0
    season_games_before: int = 0
    # The model's terms.
    k: float = 0.0
    returning_left: int = 0
    expected: float = 0.0
    change: float = 0.0
    # The ladder's steps.
    best_beaten: float = 0.0
    multiplier: float = 0.0
    multiplied: float = 0.0
    rounded: float = 0.0
    wanted: float = 0.0
    ceiling: float = 0.0
    title: int = NOT_ASKED
    # How the standing was left.
    after: float = 0.0
    season_games: int = 0


@dataclass(slots=True)
class Side:
    """Players who share a result. A match's sides are listed best first, and their players in the same order."""

    first: int = 0
    size: int = 0
    place: int = 0
    # For the model to work in.
    strength: float = 0.0
    expected: float = 0.0
    surprise: float = 0.0
