"""The read tables: standings and boards in plain SQL."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from math import floor
from operator import attrgetter

from sqlalchemy import and_, func, select

from rating_ledger.adapters.database.schema import board_counts, entries, rosters, standings
from rating_ledger.adapters.database.sql import Among, Session, given
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.values import DAWN_US, DAY_US, DUSK_US
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.views.boards import EVERYONE, View

_s, _b, _n = standings.c, entries.c, board_counts.c
_OF_PLAYERS = select(standings).where(Among(_s.player, "players"))
_IN_KIT = _OF_PLAYERS.where(_s.kit == given("kit"))
_SLOTS = _IN_KIT.with_only_columns(_s.player, _s.slot)
_ALL = select(standings).where(_s.begun).order_by(_s.kit, _s.player).limit(given("limit")).offset(given("offset"))
_IDLE = (
    select(standings)
    .where(Among(_s.kit, "kits"), _s.begun, _s.last_played_us <= given("us"), _s.rating > given("rating"))
    .where(~Among(_s.shown_rating, "stops"))
)
_LATEST = (
    select(standings)
    .where(_s.kit == given("kit"), _s.level == given("level"), _s.begun, ~Among(_s.slot, "slots"))
    .where(_s.last_played_us <= given("us"), _s.rating <= given("rating"))
    .order_by(_s.last_played_us.desc())
    .limit(1)
)
_FROM = select(_s.player).where(_s.player >= given("player")).order_by(_s.player).limit(400)
_KITS = select(rosters.c.kit).where(rosters.c.first_slot == 0).order_by(rosters.c.kit)
_PLAYERS = select(_s.player).distinct()
_ON_BOARD = and_(_b.board == given("board"), _b.score.is_not(None))
_PAGE = (
    select(_b.player, _b.rating)
    .where(_ON_BOARD, _b.score < given("below"))
    .order_by(_b.score.desc(), _b.player)
    .limit(given("limit"))
    .offset(given("offset"))
)
_COUNTS = select(_n.points, _n.players).where(_n.board == given("board")).order_by(_n.points.desc())
_ABOVE = select(func.sum(_n.players)).where(_n.board == given("board"), _n.points >= given("points"))
_LISTED = select(func.count()).where(_ON_BOARD)
# Two counts, since for one with an OR, PostgreSQL would go through the whole board.
_JUST_AHEAD = select(
    _LISTED.where(_b.score > given("score"), _b.score < given("points")).scalar_subquery()
    + _LISTED.where(_b.score == given("score"), _b.player < given("player")).scalar_subquery()
)


class Tables(View):
    def __init__(self, session: Session, calendar: Calendar, position: int) -> None:
        self.position, self.rules, self.bans = position, calendar.rules, calendar.bans
        self.unlisted = calendar.unlisted
        self.settled_us, self.accounts, self._session = calendar.settled_us, calendar.accounts, session

    def kits(self) -> list[str]:
        return [kit for (kit,) in self._session.rows(_KITS)]

    def all_rows(self, limit: int = EVERYONE, offset: int = 0) -> Iterator[StandingRow]:
        return starmap(StandingRow, self._session.rows(_ALL, limit=limit, offset=offset))

    def rows_of(self, *players: str) -> list[StandingRow]:
        return sorted(
            starmap(StandingRow, self._session.rows(_OF_PLAYERS, players=list(players))), key=attrgetter("kit")
        )

    def rows_in(self, kit: str, players: Iterable[str]) -> list[StandingRow]:
        return list(starmap(StandingRow, self._session.rows(_IN_KIT, kit=kit, players=list(players))))

    def slots_of(self, kit: str, players: Iterable[str]) -> dict[str, int]:
        return dict(self._session.rows(_SLOTS, kit=kit, players=list(players)))

    def rows_for(self, players: Sequence[str], kit: str | None) -> list[StandingRow]:
        return self.rows_of(*players) if kit is None else self.rows_in(kit, players)

    def page(self, board: str, offset: int, limit: int) -> Sequence[tuple[str, float]]:
        below = float("inf")
        for points, players in self._session.rows(_COUNTS, board=board) if offset else ():
            if players > offset:
                break
            below, offset = points, offset - players
        return self._session.rows(_PAGE, board=board, below=below, limit=limit, offset=offset)

    def total(self, board: str) -> int:
        return self._session.value(_ABOVE, board=board, points=-float("inf")) or 0

    def ahead_of(self, board: str, score: float, player: str = "") -> int:
        where = {"board": board, "score": score, "points": floor(score) + 1.0, "player": player}
        return int((self._session.value(_ABOVE, **where) or 0) + self._session.value(_JUST_AHEAD, **where))

    def players_like(self, player: str) -> Iterable[str]:
        spellings = {player, player.lower(), player.title(), player.upper()}
        stems = {spelling[:length] for spelling in spellings for length in (1, 3, len(player) - 2, len(player))}
        return {name for stem in stems for (name,) in self._session.rows(_FROM, player=stem)}

    def decaying(self, kits: Iterable[str], old_us: int, new_us: int) -> dict[str, list[StandingRow]]:
        """By kit, the standings that may show another rating once the settled moment has moved."""
        alike, found = defaultdict(list), defaultdict(list)
        for kit in kits:
            if (rules := settings_of(self.rules.of(kit))).decay_per_day:
                idle_since_us = max(old_us, new_us) - (rules.inactive_after_days + 1) * DAY_US
                # Most idle standings have long since decayed as far as they can.
                stops = (rules.decay_from, *rules.promotions) if old_us < new_us else ()
                alike[idle_since_us, rules.decay_from, stops].append(kit)
        for (idle_since_us, least, stops), some in alike.items():
            rows = self._session.rows(_IDLE, kits=some, us=idle_since_us, rating=least, stops=list(map(float, stops)))
            for row in starmap(StandingRow, rows):
                found[row.kit].append(row)
        return found

    def last_played_us(self, kit: str, above: float, up_to: float) -> int:
        found = (self._latest(kit, level, most, DUSK_US, []) for level, most in self._bands(kit, above, up_to))
        return max((row.last_played_us for rows in found for row in rows), default=DAWN_US)

    def rivals(self, kit: str, at_us: int, but_not: list[int]) -> list[StandingRow]:
        """Within reach of each ceiling, who stays active longest of those whose last match was by `at_us`."""
        rules = settings_of(self.rules.of(kit))
        if not rules.title_matches:
            return []
        bands = {band for top in rules.ceilings[:-1] for band in self._bands(kit, top, top + rules.title_reach)}
        found = (row for level, most in bands for row in self._latest(kit, level, most, at_us, but_not))
        return list({row.slot: row for row in found}.values())

    def _bands(self, kit: str, above: float, up_to: float) -> list[tuple[int, float]]:
        """The index is by tier. These are the tiers above a ceiling, each with the highest rating wanted in it."""
        rules = settings_of(self.rules.of(kit))
        tiers = enumerate(zip(rules.tier_starts, rules.ceilings, strict=True))
        return [(level, min(top, up_to)) for level, (start, top) in tiers if top > above and start <= up_to]

    def _latest(self, kit: str, level: int, most: float, by_us: int, but_not: list[int]) -> list[StandingRow]:
        rows = self._session.rows(_LATEST, kit=kit, level=level, rating=most, us=by_us, slots=but_not)
        return list(starmap(StandingRow, rows))

    def everyone(self) -> set[str]:
        return {player for (player,) in self._session.rows(_PLAYERS)}
