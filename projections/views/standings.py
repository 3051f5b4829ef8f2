"""A standing as users see it, and how two versions of it differ."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import division_of, tier_of
from rating_ledger.domain.values import from_us, plain
from rating_ledger.projections.standing_rows import DIVISION_NAMES, StandingRow

if TYPE_CHECKING:
    from rating_ledger.projections.replay.standings import Standings


def tier_and_division(rules: RuleSet, rating: float) -> tuple[str | None, str | None]:
    settings = settings_of(rules)
    tier = tier_of(settings, rating)
    return rules.tier_names[tier], DIVISION_NAMES[division_of(settings, rating, tier)]


@dataclass(slots=True)
class Standing:
    """A player's record in one kit."""

    player: str
    kit: str
    rating: float
    tier: str | None
    division: str | None
    games: int
    wins: int
    losses: int
    draws: int
    season_games: int
    placed: bool
    banned: bool
    last_played: datetime
    deviation: float | None  # None under Elo.

    @classmethod
    def of(cls, row: StandingRow, banned: bool) -> "Standing":
        shown = row.player, row.kit, plain(row.shown_rating), row.tier, row.division
        counts = row.games, row.wins, row.losses, row.draws, row.season_games
        return cls(*shown, *counts, bool(row.placed), banned, from_us(row.last_played_us), row.shown_deviation)


@dataclass(slots=True)
class Change:
    """How a standing differs between two versions of history. None means that there is no standing."""

    player: str
    kit: str
    before: float | None
    after: float | None
    tier_before: str | None
    tier_after: str | None
    placed_before: bool
    placed_after: bool

    @property
    def delta(self) -> float:
        return 0 if self.before is None or self.after is None else self.after - self.before

    @property
    def moves_tier(self) -> bool:
        return self.tier_before != self.tier_after and None not in (self.before, self.after)

    @property
    def note(self) -> str:
        """What matters beyond the points, if anything does."""
        if self.before is None or self.after is None:
            return "new standing" if self.before is None else "no longer rated"
        notes = []
        if self.tier_before != self.tier_after:
            verb = "promoted to" if self.delta > 0 else "demoted to" if self.delta < 0 else "now in"
            notes.append(f"{verb} {self.tier_after}" if self.tier_after else "no longer in a tier")
        if self.placed_before != self.placed_after:
            notes.append("placed" if self.placed_after else "loses placement")
        return ", ".join(notes)


Look = tuple[float | None, str | None, bool]
"""A standing's rating, tier, and whether it is placed."""
NO_STANDING: Look = None, None, False


def look_of(row: StandingRow) -> Look:
    return (plain(row.shown_rating), row.tier, row.placed) if row.begun else NO_STANDING


def change_of(player: str, kit: str, old: Look, new: Look) -> Change:
    (before, was_in, was_placed), (after, now_in, placed) = old, new
    return Change(player, kit, before, after, was_in, now_in, was_placed, placed)


def changes_in(kit: str, players: Sequence[str], before: "Standings", after: "Standings") -> Iterator[Change]:
    """Of those who look different."""
    for player, old, new in zip(players, _looks(before), _looks(after), strict=True):
        if old != new:
            yield change_of(player, kit, old, new)


def _looks(standings: "Standings") -> Iterator[Look]:
    names, columns = standings.rules.tier_names, (standings.begun, standings.ratings, standings.tiers, standings.placed)
    for begun, rating, tier, placed in zip(*(column.tolist() for column in columns), strict=True):
        yield (plain(rating), names[tier], placed) if begun else NO_STANDING


def in_order(changes: Iterable[Change]) -> list[Change]:
    """Moves between tiers and off the boards come first, then the largest."""
    return sorted(changes, key=lambda c: (not _is_weighty(c), -abs(c.delta), c.player, c.kit))


def _is_weighty(change: Change) -> bool:
    return change.moves_tier or change.placed_before > change.placed_after
