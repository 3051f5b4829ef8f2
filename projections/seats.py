"""Standings: as stored (`Seat`), as shown (`Standing`), and how two versions differ (`Change`)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import repeat
from operator import and_
from typing import Any, NamedTuple

from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import (
    DIVISIONS,
    STATE_FIELDS,
    State,
    division_of,
    is_placed,
    shown,
    state_values,
    tier_of,
)
from rating_ledger.domain.values import from_us, plain

Columns = Sequence[Sequence[Any]]
_DIVISION_NAMES = (*DIVISIONS, None)
_SEASON_GAMES = STATE_FIELDS.index("season_games")


class Seat(NamedTuple):
    """A slot in a kit: what is shown, then the fields of its `State`. Unrated play leaves it not begun."""

    player: str
    kit: str
    slot: int
    rating: float
    tier: str | None
    division: str | None
    placed: bool
    level: int | None  # The tier's index, kept only where title matches have to search by it.
    undecayed: float
    last_played_us: int
    games: int
    wins: int
    losses: int
    draws: int
    season_games: int
    settled_days: int
    returning_left: int
    begun: int

    def state(self) -> State:
        return State(*self[8:])


def seats_of(
    kit: str, rules: RuleSet, players: Sequence[str], slots: Iterable[int], shown: Columns, states: Columns
) -> list[Seat]:
    """From columns: those of the rating, tier and division `shown`, and those of the `states`."""
    settings, (ratings, tiers, divisions) = settings_of(rules), shown
    names = map(rules.tier_names.__getitem__, tiers), map(_DIVISION_NAMES.__getitem__, divisions)
    placed = map(and_, map(bool, states[-1]), map(partial(is_placed, settings), states[_SEASON_GAMES]))
    levels = tiers if settings.title_matches else repeat(None)
    rows = zip(players, repeat(kit), slots, ratings, *names, placed, levels, *states)
    return list(map(partial(tuple.__new__, Seat), rows))


def seats_from_states(
    kit: str, rules: RuleSet, settled_us: int, standings: Sequence[tuple[str, int, State]]
) -> list[Seat]:
    settings = settings_of(rules)
    lines = [(who, slot, *shown(settings, state, settled_us), *state_values(state)) for who, slot, state in standings]
    players, slots, *columns = zip(*lines, strict=True)
    return seats_of(kit, rules, players, slots, columns[:3], columns[3:])


def names_of(rules: RuleSet, tier: int, division: int) -> tuple[str | None, str | None]:
    return rules.tiers[tier].name if rules.tiers else None, _DIVISION_NAMES[division]


def tier_and_division(rules: RuleSet, rating: float) -> tuple[str | None, str | None]:
    settings = settings_of(rules)
    tier = tier_of(settings, rating)
    return names_of(rules, tier, division_of(settings, rating, tier))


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

    @classmethod
    def of(cls, seat: Seat, banned: bool) -> "Standing":
        shown = seat.player, seat.kit, plain(seat.rating), seat.tier, seat.division
        return cls(*shown, *seat[10:15], bool(seat.placed), banned, from_us(seat.last_played_us))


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


def changes_between(pairs: Iterable[tuple[Seat | None, Seat]]) -> list[Change]:
    """The seats that look different. Moves between tiers and off the boards come first, then the largest."""
    changes = []
    for old, new in pairs:
        (before, was_in, was_placed), (after, now_in, placed) = looks = _look(old), _look(new)
        if looks[0] != looks[1]:
            changes.append(Change(new.player, new.kit, before, after, was_in, now_in, was_placed, placed))
    return sorted(changes, key=lambda c: (not _is_weighty(c), -abs(c.delta), c.player, c.kit))


def _look(seat: Seat | None) -> tuple[float | None, str | None, bool]:
    return (plain(seat.rating), seat.tier, bool(seat.placed)) if seat and seat.begun else (None, None, False)


def _is_weighty(change: Change) -> bool:
    moved_tier = change.tier_before != change.tier_after and None not in (change.before, change.after)
    return moved_tier or change.placed_before > change.placed_after
