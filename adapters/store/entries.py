"""Keeping what is published of each standing in step with it: its place on a board, and its stamps for the feed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from math import floor
from typing import NamedTuple

from sqlalchemy import or_, select, tuple_

from rating_ledger.adapters.database.schema import board_counts, entries, standings
from rating_ledger.adapters.database.sql import Among, Session, given
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.scores import score_of
from rating_ledger.projections.tape.sizes import slices_of
from rating_ledger.projections.views.boards import OVERALL, board_ratings
from rating_ledger.projections.views.standings import tier_and_division

Key = tuple[str, str]
"""A player and a board."""

_s, _e = standings.c, entries.c
_SHOWN = select(_s.player, _s.kit, _s.shown_rating, _s.tier, _s.division, _s.placed, _s.hidden).where(
    Among(_s.player, "players"), _s.begun
)
_OF_PLAYERS = select(entries).where(Among(_e.player, "players"))
_CHANGED = select(_e.player).where(_e.changed > given("stamp"))
_AFTER = (
    select(entries)
    .where(tuple_(_e.changed, _e.player, _e.board) > tuple_(given("stamp"), given("player"), given("board")))
    .where(_e.moved > given("moved_after"), or_(_e.rating.is_not(None), _e.moved > given("gone_after")))
    .order_by(_e.changed, _e.player, _e.board)
    .limit(given("limit"))
)


class Place(NamedTuple):
    """In the order of the feed."""

    stamp: int
    player: str
    board: str


class Published(NamedTuple):
    """The columns of an entry after its key."""

    score: float | None = None
    rating: float | None = None
    tier: str | None = None
    division: str | None = None
    placed: bool = False
    banned: bool = False
    changed: int = 0
    moved: int = 0

    @property
    def shown(self) -> "Published":
        return self._replace(changed=0, moved=0)

    def has_moved_from(self, was: "Published") -> bool:
        return (
            self.tier != was.tier
            or self.division != was.division
            or self.placed != was.placed
            or self.banned != was.banned
            or (self.rating is None) != (was.rating is None)
        )


def stored_entries(session: Session, players: list[str]) -> dict[Key, Published]:
    return {row[:2]: Published._make(row[2:]) for row in session.rows(_OF_PLAYERS, players=players)}


def entries_after(
    session: Session, place: Place, limit: int, moved_after: int, gone_after: int
) -> list[tuple[Place, Published]]:
    rows = session.rows(_AFTER, **place._asdict(), limit=limit, moved_after=moved_after, gone_after=gone_after)
    found = ((player, board, Published(*rest)) for player, board, *rest in rows)
    return [(Place(entry.changed, player, board), entry) for player, board, entry in found]


def changed_since(session: Session, stamp: int) -> set[str]:
    return {player for (player,) in session.rows(_CHANGED, stamp=stamp)}


def due_entries(session: Session, calendar: Calendar, players: list[str]) -> dict[Key, Published]:
    """What the standings of these players give, without stamps."""
    due, listed = dict[Key, Published](), defaultdict[str, dict[str, float]](dict)
    for player, kit, rating, tier, division, placed, hidden in session.rows(_SHOWN, players=players):
        score = None
        if placed and not hidden and player not in calendar.unlisted:
            score, listed[player][kit] = score_of(rating), rating
        due[player, kit] = Published(score, rating, tier, division, bool(placed), player in calendar.bans)
    for player, kits in listed.items():
        if (rating := board_ratings(kits, calendar.rules).get(OVERALL)) is not None:
            tier, division = tier_and_division(calendar.rules.of(None), rating)
            due[player, OVERALL] = Published(score_of(rating), rating, tier, division, placed=True)
    return due


class Publisher(NamedTuple):
    """`session` has the standings, and takes the entries. A long job's are compared with those that `live` has."""

    session: Session
    calendar: Calendar
    stamp: int
    own_stamps: Mapping[str, int] = {}  # For players who changed at an earlier event than the last.
    live: Session | None = None

    def publish(self, players: Collection[str]) -> None:
        ordered = sorted(players)
        for part in slices_of(ordered):
            self._publish(ordered[part])

    def _publish(self, players: list[str]) -> None:
        due, stored = due_entries(self.session, self.calendar, players), stored_entries(self.session, players)
        seen = stored_entries(self.live, players) if self.live else stored
        # An entry that is gone stays as a row with no rating, for the feed to tell of.
        for player, board in (stored.keys() | seen.keys()) - due.keys():
            due[player, board] = Published(banned=player in self.calendar.bans)
        rows, counts = [], Counter[tuple[str, int]]()
        for key, entry in due.items():
            old, was = stored.get(key, _NEVER), seen.get(key, _NEVER)
            changed, moved = was.changed, was.moved
            if entry.has_moved_from(was):
                changed = moved = self.own_stamps.get(key[0], self.stamp)
            elif entry.rating != was.rating:
                changed = self.own_stamps.get(key[0], self.stamp)
            if (columns := (*entry[:_UNSTAMPED], changed, moved)) != old:
                rows.append(key + columns)
                if entry.score is not None:
                    counts[key[1], floor(entry.score)] += 1
                if old.score is not None:
                    counts[key[1], floor(old.score)] -= 1
        rows.sort()
        self.session.upsert(entries, rows)
        self.session.upsert(board_counts, [(b, float(p), n) for (b, p), n in counts.items() if n], add=True)


_NEVER, _UNSTAMPED = Published(), Published._fields.index("changed")
