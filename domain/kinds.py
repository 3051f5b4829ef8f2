"""What a step of a kit's history can be. They are plain numbers, so that a history can be an array."""

from typing import Any

FINISHED = 0  # A win or a draw.
WON_WITH_LESS_DAMAGE = 1
TIMEOUT = 2
TIMEOUT_WITH_LEAVERS = 3
DISCONNECT = 4  # Or any other match that someone left.
ABORTED = 5
ONE_ACCOUNT = 6  # Two of its players have been merged. It is never stored.
VOIDED = 7
IMPORT = 8
ADJUSTMENT = 9
# These come from the calendar, and reach every standing.
SEASON_END = 10
RULE_CHANGE = 11
DECAY = 12


def is_match(kind: Any) -> Any:
    """It takes one kind, or a column of them."""
    return kind <= VOIDED


def was_played(kind: Any) -> Any:
    """Whether it is a match that was played out and is not voided. It takes one kind, or a column of them."""
    return kind < ABORTED


def was_deserted(kind: Any) -> Any:
    """Of a match that was played: whether it ended in a disconnect, or anyone left."""
    return kind >= TIMEOUT_WITH_LEAVERS


def is_rated(kind: Any, duration: Any, min_duration: Any) -> Any:
    """It takes one match, or columns of them. One with no duration has NaN here, and counts."""
    is_too_short = duration < min_duration
    return was_played(kind) & (was_deserted(kind) | (is_too_short ^ True))
