"""The read tables: standings and boards in plain SQL."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from math import floor

from sqlalchemy import and_, delete, func, or_, select

from rating_ledger.adapters.store.schema import board_counts, boards, rosters, seats
from rating_ledger.adapters.store.sql import Among, Session, given
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.scores import score_of
from rating_ledger.domain.values import DAY_US
from rating_ledger.projections.boards import EVERYONE, View, board_ratings
from rating_ledger.projections.seats import Seat
from rating_ledger.projections.sizes import slices_of

_s, _b, _n = seats.c, boards.c, board_counts.c
_OF_PLAYERS = select(seats).where(Among(_s.player, "players"))
_IN_KIT = _OF_PLAYERS.where(_s.kit == given("kit"))
_ALL = select(seats).where(_s.begun == 1).order_by(_s.kit, _s.player).limit(given("limit")).offset(given("offset"))
_IDLE = select(seats).where(_s.begun == 1, _s.last_played_us <= given("us"), _s.undecayed > given("rating"))
_RIVAL = (
    select(seats)
    .where(_s.kit == given("kit"), _s.level == given("level"), _s.begun == 1)
    .where(_s.last_played_us > given("us"), ~Among(_s.player, "players"))
    .limit(1)
)
_FROM = select(_s.player).where(_s.player >= given("player")).order_by(_s.player).limit(400)
_KITS = select(rosters.c.kit).where(rosters.c.first_slot == 0).order_by(rosters.c.kit)
_PLACED = select(_s.player, _s.kit, _s.rating).where(Among(_s.player, "players"), _s.placed)
_ENTRIES = select(boards).where(Among(_b.player, "players"))
_UNLIST = delete(boards).where(_b.board == given("board"), Among(_b.player, "players"))
_ON_BOARD = _b.board == given("board")
_PAGE = (
    select(_b.player, _b.rating)
    .where(_ON_BOARD, _b.score < given("below"))
    .order_by(_b.score.desc(), _b.player)
    .limit(given("limit"))
    .offset(given("offset"))
)
_COUNTS = select(_n.points, _n.players).where(_n.board == given("board")).order_by(_n.points.desc())
_ABOVE = select(func.sum(_n.players)).where(_n.board == given("board"), _n.points >= given("points"))
_JUST_AHEAD = select(func.count()).where(
    or_(
        and_(_ON_BOARD, _b.score > given("score"), _b.score < given("points")),
        and_(_ON_BOARD, _b.score == given("score"), _b.player < given("player")),
    )
)


class Tables(View):
    def __init__(self, session: Session, calendar: Calendar, position: int) -> None:
        self.position, self.rules, self.bans = position, calendar.rules, calendar.bans
        self._session = session

    def kits(self) -> list[str]:
        return [kit for (kit,) in self._session.rows(_KITS)]

    def all_seats(self, limit: int = EVERYONE, offset: int = 0) -> Iterator[Seat]:
        return map(Seat._make, self._session.rows(_ALL, limit=limit, offset=offset))

    def seats_of(self, *players: str) -> list[Seat]:
        return sorted(map(Seat._make, self._session.rows(_OF_PLAYERS, players=list(players))))

    def seats_in(self, kit: str, players: Iterable[str]) -> dict[str, Seat]:
        return {row[0]: Seat._make(row) for row in self._session.rows(_IN_KIT, kit=kit, players=list(players))}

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

    def decaying(self, settled_us: int) -> Iterator[Seat]:
        """The seats that may have lost points by `settled_us`."""
        idle_since = settled_us - (self.rules.inactive_after_days + 1) * DAY_US
        rows = self._session.rows(_IDLE, us=idle_since, rating=self.rules.decay_from)
        return map(Seat._make, rows)

    def rival(self, kit: str, tier: int, at_us: int, players: Collection[str]) -> Seat | None:
        """A standing above `tier` that is active at `at_us`, other than those of `players`."""
        since, known = at_us - self.rules.inactive_after_days * DAY_US, list(players)
        # One level at a time: given several, SQLite walks their idle standings too.
        for level in range(tier + 1, len(self.rules.tiers)):
            for row in self._session.rows(_RIVAL, kit=kit, level=level, us=since, players=known):
                return Seat._make(row)
        return None

    def relist(self, players: Collection[str]) -> None:
        """Make the boards agree with these players' seats and bans."""
        ordered = sorted(players)
        for part in slices_of(ordered):
            self._relist(ordered[part])

    def _relist(self, players: list[str]) -> None:
        placed: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for player, kit, rating in self._session.rows(_PLACED, players=players):
            if player not in self.bans:
                placed[player][kit] = rating
        old = {(row[0], row[1]): row for row in self._session.rows(_ENTRIES, players=players)}
        changed, counts = [], Counter[tuple[str, int]]()
        for player, kits in placed.items():
            for board, rating in board_ratings(kits, self.rules).items():
                entry = old.pop((player, board), None)
                if entry is None or entry[3] != rating:
                    score = score_of(rating)
                    changed.append((player, board, score, rating))
                    counts[board, floor(score)] += 1
                    if entry:
                        counts[board, floor(entry[2])] -= 1
        gone = defaultdict(list)
        for player, board, score, _ in old.values():
            gone[board].append(player)
            counts[board, floor(score)] -= 1
        for board, unlisted in gone.items():
            self._session.rows(_UNLIST, board=board, players=unlisted)
        self._session.upsert(boards, changed)
        self._session.upsert(board_counts, [(b, float(p), n) for (b, p), n in counts.items() if n], add=True)
