"""The one question that the rules ask of a whole kit: is any active standing above this ceiling?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rating_ledger.domain.ladder import is_title_rival
from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import State


@dataclass(slots=True)
class Rivals:
    """What is remembered of the last answer. Without it, each title challenge would scan the kit."""

    is_known: bool = False
    limit: float = 0.0  # No active standing is above this.
    leader: int = 0  # The slot that was highest at the last scan.
    found_none: bool = False  # Whether the answer has ever been no.


def note_rating(rivals: Rivals, rating: float) -> None:
    if rating > rivals.limit:
        rivals.limit = rating


def any_above(rules: Settings, states: Sequence[State], rivals: Rivals, ceiling: float, at_us: int) -> bool:
    may_be_stale = rivals.limit > ceiling and not is_title_rival(rules, states[rivals.leader], ceiling, at_us)
    if may_be_stale or not rivals.is_known:
        rivals.is_known, rivals.limit = True, -math.inf
        for slot in range(len(states)):
            if is_title_rival(rules, states[slot], rivals.limit, at_us):
                rivals.limit, rivals.leader = states[slot].rating, slot
    if rivals.limit <= ceiling:
        rivals.found_none = True
    return rivals.limit > ceiling
