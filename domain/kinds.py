"""What a step of a kit's history can be. They are plain numbers, so that a history can be an array."""

from typing import Any

from rating_ledger.domain.settings import Settings

FINISHED = 0  # A win or a draw.
WON_WITH_LESS_DAMAGE = 1
TIMEOUT = 2
DISCONNECT = 3
ABORTED = 4
VOIDED = 5
IMPORT = 6
ADJUSTMENT = 7
# These come from the calendar, and reach every standing.
SEASON_END = 8
RULE_CHANGE = 9
DECAY = 10


def is_match(kind: Any) -> Any:
    """It takes one kind, or a column of them."""
    return kind <= VOIDED


def was_played(kind: Any) -> Any:
    """Whether it is a match that was played out and is not voided. It takes one kind, or a column of them."""
    return kind < ABORTED


def is_rated(rules: Settings, kind: int, duration: float) -> bool:
    """A match with no duration has NaN here, and counts."""
    is_too_short = duration < rules.min_duration and kind != DISCONNECT
    return kind < ABORTED and not is_too_short
