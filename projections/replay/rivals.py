"""The one question that the rules ask of a whole kit: is any active standing within reach above this ceiling?

The last answer for each ceiling is remembered. Without that, each title challenge would scan the kit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rating_ledger.domain.ladder import is_in_reach, is_title_rival
from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import State, tier_of


@dataclass(slots=True)
class Answer:
    rival: int = 0  # The slot to try first.
    is_clear: bool = False  # There was none, and nobody has come within reach since.


@dataclass(slots=True)
class Lookout:
    lowest_clear: float = 0.0  # No ceiling under this is clear.
    found_none: bool = False  # Whether the answer has ever been no.


class Rivals(NamedTuple):
    answers: Sequence[Answer]  # By tier.
    lookout: Sequence[Lookout]  # Just one.


def note_rating(rules: Settings, rivals: Rivals, slot: int, rating: float) -> None:
    if rating > rivals.lookout[0].lowest_clear:
        lookout = rivals.lookout[0]
        lookout.lowest_clear = math.inf
        for tier in range(len(rules.ceilings)):
            answer = rivals.answers[tier]
            if is_in_reach(rules, rating, rules.ceilings[tier]):
                answer.rival, answer.is_clear = slot, False
            elif answer.is_clear:
                lookout.lowest_clear = min(lookout.lowest_clear, rules.ceilings[tier])


def any_above(rules: Settings, states: Sequence[State], rivals: Rivals, ceiling: float, at_us: int) -> bool:
    answer, lookout = rivals.answers[tier_of(rules, ceiling)], rivals.lookout[0]
    if answer.is_clear:
        return False
    # The scan goes on from the last rival, so that those who are no longer one are not passed again each time.
    slot = answer.rival
    for _ in range(len(states)):
        if is_title_rival(rules, states[slot], ceiling, at_us):
            answer.rival = slot
            return True
        slot = slot + 1 if slot + 1 < len(states) else 0
    answer.is_clear, lookout.found_none, lookout.lowest_clear = True, True, min(lookout.lowest_clear, ceiling)
    return False
