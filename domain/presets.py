"""The built-in rule sets. Ledgers store rules resolved, so editing these alters no ledger."""

from typing import Any

_TIERS = {
    "Bronze": 0,
    "Silver": 800,
    "Gold": 1000,
    "Platinum": 1200,
    "Diamond": 1400,
    "Master": 1600,
    "Grandmaster": 1800,
    "Legend": 2000,
}

# The settings that came after the first release, with the values that leave its results as they were.
LATER_SETTINGS: dict[str, Any] = {
    "model": "elo",
    "advantage": 0,
    "margin": False,
    "title_reach": False,
    "min_loss": 0,
    "placement_deviation": False,
    "season_deviation": 0,
    "hide_after_days": False,
    "in_composite": True,
    "sides": 2,
    "side_size": 1,
    "glicko2": {
        "deviation": 500,
        "min_deviation": 45,
        "volatility": 0.09,
        "max_volatility": 0.1,
        "tau": 0.75,
        "periods_per_day": 0.21436,
        "max_change": 700,
    },
    "openskill": {"deviation": 500, "beta": 250, "tau": 5, "idle_tau": 0},
    "kits": {},
}

_TIERED: dict[str, Any] = LATER_SETTINGS | {
    "start": 1000,
    "floor": 100,
    "scale": 400,
    "whole_points": True,
    "k": [{"from_games": 0, "k": 40}, {"from_games": 31, "k": 24}, {"from_games": 101, "k": 16}],
    "inactive_after_days": 14,
    "returning_k": 32,
    "returning_games": 5,
    "draws_move_ratings": False,
    "tiers": [{"name": name, "from": start} for name, start in _TIERS.items()],
    "promotion": "title_match",
    "title_reach": 300,
    "win_multipliers": [1, 0.75, 0.5, 0.25],
    "min_gain": 1,
    "min_duration": 15,
    "max_duration": 300,
    "decay_per_day": 2,
    "decay_from": 1000,
    "season_anchor": 1000,
    "season_keep": 0.5,
    "placement_games": 10,
    "composite_weights": [0.6, 0.4],
    "search_range": 50,
    "search_step": 50,
    "search_step_seconds": 10,
    "search_max": 300,
    "rematches_per_hour": 3,
    "countdown_seconds": 3,
}

_CLASSIC = _TIERED | {
    "start": 1500,
    "floor": False,
    "whole_points": False,
    "k": 32,
    "returning_games": 0,
    "draws_move_ratings": True,
    "tiers": False,
    "promotion": "free",
    "win_multipliers": [1],
    "min_gain": 0,
    "min_duration": 0,
    "max_duration": False,
    "decay_per_day": 0,
    "season_anchor": 1500,
    "placement_games": 0,
}

PRESETS = {
    "tiered": _TIERED,
    "classic": _CLASSIC,
    "glicko2": _CLASSIC | {"model": "glicko2", "placement_deviation": 110},
    "openskill": _CLASSIC | {"model": "openskill", "placement_games": 10},
}
