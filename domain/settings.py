"""A rule set as bare numbers: the form that the rule functions read, compiled or not."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf, log
from typing import NamedTuple

from rating_ledger.domain.rules import RuleSet


class Settings(NamedTuple):
    """Every field has one type whatever the rules, so changing a rule never recompiles the fold."""

    start: float
    floor: float
    log_odds_per_point: float
    whole_points: bool
    k_from_games: Sequence[float]
    k_values: Sequence[float]
    inactive_after_days: int
    returning_k: float
    returning_games: int
    draws_move_ratings: bool
    tier_starts: Sequence[float]
    ceilings: Sequence[float]
    title_matches: bool
    win_multipliers: Sequence[float]
    min_gain: float
    min_duration: float
    decay_per_day: float
    decay_from: float
    season_anchor: float
    season_keep: float
    placement_games: int


def settings_of(rules: RuleSet) -> Settings:
    # Kept for each object, since comparing two equal rule sets takes longer than rating a match.
    return _settings_of(id(rules), rules)


@lru_cache(maxsize=256)
def _settings_of(_: int, rules: RuleSet) -> Settings:
    # Without tiers, everyone is in one nameless tier that has no ends.
    starts = tuple(tier.start for tier in rules.tiers) or (-inf,)
    return Settings(
        floor=-inf if rules.floor is None else rules.floor,
        log_odds_per_point=log(10) / rules.scale,
        k_from_games=tuple(float(step.from_games) for step in rules.k),
        k_values=tuple(step.k for step in rules.k),
        tier_starts=starts,
        ceilings=(*(start - 1 if rules.has_ceilings else inf for start in starts[1:]), inf),
        title_matches=rules.has_ceilings and rules.promotion == "title_match",
        **{key: value for key, value in rules if key in Settings._fields and key != "floor"},
    )
