"""A rule set as bare numbers: the form that the rule functions read, compiled or not."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf
from typing import NamedTuple

from rating_ledger.domain.models.elo import Elo
from rating_ledger.domain.models.glicko2 import Glicko2
from rating_ledger.domain.models.model import Model
from rating_ledger.domain.models.openskill import OpenSkill
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAY_US, DUSK_US

MODELS: dict[str, type[Model]] = {"elo": Elo, "glicko2": Glicko2, "openskill": OpenSkill}


class Settings(NamedTuple):
    """Of one kit. Every field but `model` has one type whatever the rules, so only a new model compiles the fold."""

    model: Model
    model_number: int
    start_deviation: float  # 0 under a model that has none.
    start_volatility: float
    start: float
    floor: float
    advantage: float
    whole_points: bool
    inactive_after_days: int
    returning_games: int
    draws_move_ratings: bool
    tier_starts: Sequence[float]
    promotions: Sequence[float]  # The starts of all tiers but the lowest.
    ceilings: Sequence[float]
    title_matches: bool
    title_reach: float
    win_multipliers: Sequence[float]
    min_gain: float
    min_loss: float
    min_duration: float
    decay_per_day: float
    decay_from: float
    season_anchor: float
    season_keep: float
    season_deviation: float
    placement_games: int
    placement_deviation: float
    hide_after_us: int


def settings_of(rules: RuleSet) -> Settings:
    # Kept for each object, since comparing two equal rule sets takes longer than rating a match.
    return _settings_of(id(rules), rules)


@lru_cache(maxsize=256)
def _settings_of(_: int, rules: RuleSet) -> Settings:
    # Without tiers, everyone is in one nameless tier that has no ends.
    starts = tuple(tier.start for tier in rules.tiers) or (-inf,)
    model = MODELS[rules.model].of(rules)
    worked_out = {
        "model": model,
        "model_number": list(MODELS).index(rules.model),
        "start_deviation": getattr(model, "deviation", 0.0),
        "start_volatility": getattr(model, "volatility", 0.0),
        "floor": -inf if rules.floor is None else rules.floor,
        "tier_starts": starts,
        "promotions": starts[1:],
        "ceilings": (*(start - 1 if rules.has_ceilings else inf for start in starts[1:]), inf),
        "title_matches": rules.has_ceilings and rules.promotion == "title_match",
        "title_reach": inf if rules.title_reach is None else rules.title_reach,
        "season_deviation": rules.season_deviation if rules.has_deviation else 0.0,
        "placement_deviation": rules.placement_deviation or inf,
        "hide_after_us": rules.hide_after_days * DAY_US if rules.hide_after_days else DUSK_US,
    }
    return Settings._make((vars(rules) | worked_out)[name] for name in Settings._fields)
