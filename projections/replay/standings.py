"""What a replay leaves: a kit's standings as arrays, turned into objects only when they are asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import repeat, starmap
from typing import Any

import numpy as np

from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import is_hidden, is_placed
from rating_ledger.projections.records import Column
from rating_ledger.projections.standing_rows import DIVISION_NAMES, StandingRow


@dataclass(frozen=True)
class Standings:
    rules: RuleSet  # The kit's own.
    settled_us: int
    slots: Column
    states: Column
    # As they are shown:
    ratings: Column
    deviations: Column
    tiers: Column
    divisions: Column

    @property
    def begun(self) -> Column:
        return self.states["begun"]

    @property
    def placed(self) -> Column:
        placed: Column = self.begun & is_placed(settings_of(self.rules), self.states["season_games"], self.deviations)
        return placed

    @property
    def hidden(self) -> Column:
        hidden: Column = self.begun & is_hidden(settings_of(self.rules), self.states["last_played_us"], self.settled_us)
        return hidden

    def take(self, which: Column | slice) -> "Standings":
        columns = self.slots, self.states, self.ratings, self.deviations, self.tiers, self.divisions
        return Standings(self.rules, self.settled_us, *(column[which] for column in columns))

    def differ_from(self, other: "Standings") -> Column:
        """Under other rules, the same numbers can be shown differently."""
        if self.rules != other.rules:
            return np.ones(len(self.slots), bool)
        mine, theirs = (each.states.view(f"S{each.states.itemsize}") for each in (self, other))
        differ: Column = (mine != theirs) | (self.ratings != other.ratings)
        if self.settled_us != other.settled_us:
            differ |= (self.deviations != other.deviations) | (self.hidden != other.hidden)
        return differ

    def rows(self, kit: str, players: Sequence[str]) -> list[StandingRow]:
        return list(starmap(StandingRow, self.values(kit, players)))

    def values(self, kit: str, players: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """The fields of each `StandingRow`."""
        tiers = self.tiers.tolist()
        columns = {name: self.states[name].tolist() for name in self.states.dtype.names or ()} | {
            "player": players,
            "kit": repeat(kit),
            "slot": self.slots.tolist(),
            "shown_rating": self.ratings.tolist(),
            "shown_deviation": self.deviations.tolist() if self.rules.has_deviation else repeat(None),
            "tier": map(self.rules.tier_names.__getitem__, tiers),
            "division": map(DIVISION_NAMES.__getitem__, self.divisions.tolist()),
            "placed": self.placed.tolist(),
            "hidden": self.hidden.tolist(),
            "level": tiers if settings_of(self.rules).title_matches else repeat(None),
        }
        return zip(*(columns[field.name] for field in fields(StandingRow)), strict=False)
