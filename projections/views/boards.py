"""Leaderboards and profiles, over any view of the standings: the read tables or a replay."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from math import ceil, inf, nextafter
from operator import attrgetter
from typing import Literal

from rating_ledger.domain.accounts import Accounts
from rating_ledger.domain.errors import BadInput, NotFound, quoted, suggest
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.scores import composite, score_of
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import DIVISIONS, State, form_in_letters, is_active, tier_of
from rating_ledger.domain.values import plain
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.tape.sizes import slices_of
from rating_ledger.projections.views.receipts import ceiling_message, placement_progress, points, rank_name
from rating_ledger.projections.views.standings import Standing, tier_and_division

OVERALL = ""  # No kit can have this name.
EVERYONE = 2**31 - 1


@dataclass(slots=True)
class Entry:
    rank: int
    player: str
    rating: float
    tier: str | None
    division: str | None
    name: str | None = None
    deviation: float | None = None  # On the board of a kit whose model has one.
    # On the overall board, these count every kit that it does, and the form is of the one that was played last.
    games: int = 0
    season_games: int = 0
    form: str = ""  # The last five results, such as WWLDW, with the latest last.
    peak: float | None = None  # In a season's table.


@dataclass(frozen=True)
class Absence:
    """Why the player whom a page was to be centred on is not on the board. The page is then the board's end."""

    player: str
    reason: Literal["unplaced", "idle"]
    placement: str | None


@dataclass(frozen=True)
class Leaderboard:
    """One page of a board. Without a `kit`, ratings are composites."""

    kit: str | None
    entries: list[Entry]
    total: int
    offset: int
    position: int
    absent: Absence | None = None
    tiers: dict[str, int] | None = None  # If it was asked for: how many of `total` are in each tier.


@dataclass(slots=True)
class KitProfile(Standing):
    rank: int | None
    placement: str | None
    next_tier: str | None
    points_to_next_tier: float | None
    tier_progress: float | None
    ceiling_message: str | None
    hidden: bool  # Placed, but off the boards for idleness.
    next_division: str | None  # The next step up within the tier, such as Gold II.
    points_to_next_division: float | None
    form: str


@dataclass(slots=True)
class Profile:
    player: str
    banned: bool
    rank: int | None
    rating: float | None  # The composite.
    kits: list[KitProfile]
    position: int
    name: str | None = None
    merged_ids: list[str] = field(default_factory=list)  # The account's other ids.


def board_ratings(placed: Mapping[str, float], rules: RuleSet) -> dict[str, float]:
    """A listed player's rating on each board, from their ratings in the kits where they are placed."""
    counted = [rating for kit, rating in placed.items() if rules.of(kit).in_composite]
    return {**placed, OVERALL: composite(counted, rules.composite_weights)} if counted else dict(placed)


def division_starts(rules: RuleSet, tier: int) -> list[tuple[str, float]]:
    """The least rating in each division of a tier, lowest first. The top tier has only itself."""
    own = rules.tiers[tier]
    if tier + 1 == len(rules.tiers):
        return [(own.name, plain(own.start))]
    width = rules.tiers[tier + 1].start - own.start
    borders = (own.start + width * index / len(DIVISIONS) for index in range(len(DIVISIONS)))
    return [
        (rank_name(own.name, division), ceil(border) if rules.whole_points else plain(border))
        for division, border in zip(DIVISIONS, borders, strict=True)
    ]


def _check_page(limit: int | None, offset: int) -> None:
    if offset < 0 or (limit is not None and limit < 0):
        raise BadInput("limit, offset: neither can be negative")


class View(ABC):
    """All standings at one position of the log."""

    position: int
    settled_us: int
    rules: RuleSet
    bans: Collection[str]
    unlisted: Collection[str]  # The banned, and the forgotten.
    accounts: Accounts

    @abstractmethod
    def kits(self) -> list[str]: ...

    @abstractmethod
    def all_rows(self, limit: int = EVERYONE, offset: int = 0) -> Iterator[StandingRow]:
        """Every standing that has begun, by kit and then by player."""

    @abstractmethod
    def rows_of(self, player: str) -> list[StandingRow]:
        """A player's standings, begun or not, by kit."""

    @abstractmethod
    def page(self, board: str, offset: int, limit: int) -> Sequence[tuple[str, float]]: ...

    @abstractmethod
    def total(self, board: str) -> int: ...

    @abstractmethod
    def ahead_of(self, board: str, score: float, player: str = "") -> int:
        """How many are listed before this score and player."""

    @abstractmethod
    def players_like(self, player: str) -> Iterable[str]:
        """Candidates for what a mistyped id was meant to be."""

    @abstractmethod
    def rows_for(self, players: Sequence[str], kit: str | None) -> Iterable[StandingRow]:
        """Many players' standings in a kit, or with None in each."""

    @abstractmethod
    def last_played_us(self, kit: str, above: float, up_to: float) -> int:
        """In a kit with title matches, when anyone last played who is above a ceiling and up to a rating."""

    def is_title_open(self, kit: str, ceiling: float, at_us: int | None = None) -> bool:
        """Reading never consults the clock, so by default it is as of the kit's latest match, or a later tick."""
        rules = settings_of(self.rules.of(kit))
        if not rules.title_matches:
            return False
        at_us = max(self.settled_us, self.last_played_us(kit, -inf, inf)) if at_us is None else at_us
        rival = State(last_played_us=self.last_played_us(kit, ceiling, ceiling + rules.title_reach))
        return not is_active(rules, rival, at_us)

    def standing(self, player: str, kit: str = "default") -> Standing:
        for row in self.known(player):
            if row.kit == kit and row.begun:
                return Standing.of(row, player in self.bans)
        hint = "" if kit in (kits := self.kits()) else suggest(kit, kits)
        raise NotFound(f"{quoted(player)} has no rating in {quoted(kit)}.{hint}")

    def standings(self, limit: int | None = None, offset: int = 0) -> list[Standing]:
        """Every standing, placed or not, banned or not."""
        _check_page(limit, offset)
        rows = self.all_rows(EVERYONE if limit is None else min(limit, EVERYONE), min(offset, EVERYONE))
        return [Standing.of(row, row.player in self.bans) for row in rows]

    def leaderboard(
        self,
        kit: str | None = None,
        *,
        limit: int | None = 25,
        offset: int = 0,
        around: str | None = None,
        tiers: bool = False,
    ) -> Leaderboard:
        _check_page(limit, offset)
        board = OVERALL if kit is None else kit
        total = self.total(board)
        if kit is not None and not (total and kit):
            self.check_kit(kit)
        limit = total if limit is None else min(limit, total)
        absent = None
        if around is not None:
            around = self.accounts.of(around)
            if (rating := self._listed(self.rows_of(around)).get(board)) is None:
                absent, offset = self._absence(around, kit), total - limit  # Any other page would hint at the rating.
            else:
                offset = max(0, min(self.ahead_of(board, score_of(rating), around) - limit // 2, total - limit))
        entries: list[Entry] = []
        for index, (player, rating) in enumerate(self.page(board, offset, limit) if offset < total else ()):
            if not entries:
                rank = 1 + (offset and self.ahead_of(board, score_of(rating)))
            elif score_of(rating) != score_of(entries[-1].rating):
                rank = 1 + offset + index
            entries.append(Entry(rank, player, plain(rating), *tier_and_division(self.rules.of(kit), rating)))
        self.add_records(entries, kit)
        spread = self._spread(board, total, self.rules.of(kit)) if tiers else None
        return Leaderboard(kit, entries, total, offset, self.position, absent, spread)

    def add_records(self, entries: Sequence[Entry], kit: str | None) -> None:
        for part in slices_of(entries):
            by_player = {entry.player: entry for entry in entries[part]}
            for row in sorted(self.rows_for(list(by_player), kit), key=attrgetter("last_played_us")):
                if kit or self.rules.of(row.kit).in_composite:
                    entry = by_player[row.player]
                    entry.games, entry.season_games = entry.games + row.games, entry.season_games + row.season_games
                    entry.form = form_in_letters(row.form) or entry.form
                    entry.deviation = row.shown_deviation if kit else None

    def entry(self, player: str, kit: str | None = None) -> Entry | None:
        """A player's line on a board, if they are on it. A merged id is not, or a reward could be paid twice."""
        board = OVERALL if kit is None else kit
        if (rating := self._listed(self.rows_of(player)).get(board)) is None:
            return None
        rank = 1 + self.ahead_of(board, score_of(rating))
        return Entry(rank, player, plain(rating), *tier_and_division(self.rules.of(kit), rating))

    def player(self, player: str) -> Profile:
        rows, (player, *merged_ids) = self.known(player), self.accounts.ids(player)
        listed = self._listed(rows)
        ranks = {board: 1 + self.ahead_of(board, score_of(rating)) for board, rating in listed.items()}
        kits = [self._kit_profile(row, ranks.get(row.kit)) for row in rows if row.begun]
        overall = plain(listed[OVERALL]) if OVERALL in listed else None
        return Profile(player, player in self.bans, ranks.get(OVERALL), overall, kits, self.position, None, merged_ids)

    def digest(self) -> str:
        """A SHA-256 of the standings that is the same on every machine and database."""
        digest = sha256()
        for s in self.all_rows():
            counts = f"{s.games} {s.wins} {s.losses} {s.draws} {s.season_games}"
            flags = f"{s.placed:d} {s.player in self.bans:d}"
            if s.shown_deviation is not None:
                counts += f" {s.shown_deviation:.4f}"
            line = f"{s.kit}\0{s.player}\0{score_of(s.shown_rating):.6f} {counts} {flags}\0{s.tier or ''}\0\n"
            digest.update(line.encode())
        return digest.hexdigest()

    def check_kit(self, kit: str) -> None:
        # With no kits at all, an empty board is the honest answer for any of them.
        if (kits := self.kits()) and kit not in kits:
            hint = suggest(kit, kits) or f" There are: {', '.join(map(quoted, kits[:12]))}."
            raise NotFound(f"There is no kit {quoted(kit)}.{hint}")

    def known(self, player: str) -> list[StandingRow]:
        """The standings of a player's account."""
        rows = self.rows_of(self.accounts.of(player))
        if not rows and player not in self.bans:
            raise NotFound(f"There is no player {quoted(player)}.{suggest(player, self.players_like(player))}")
        return rows

    def _absence(self, player: str, kit: str | None) -> Absence:
        if player in self.unlisted:
            raise NotFound("That player is banned, and on no board.")
        rows = [row for row in self.rows_of(player) if (row.kit == kit if kit else self.rules.of(row.kit).in_composite)]
        if any(map(self._is_shown, rows)):
            return Absence(player, "idle", None)
        nearest = max(rows, key=attrgetter("season_games"), default=StandingRow(kit=kit or OVERALL))
        return Absence(player, "unplaced", placement_progress(self.rules.of(nearest.kit), nearest.season_games))

    def _spread(self, board: str, total: int, rules: RuleSet) -> dict[str, int]:
        at_least = [total, *(self.ahead_of(board, nextafter(tier.start, -inf)) for tier in rules.tiers[1:]), 0]
        return {tier.name: at_least[index] - at_least[index + 1] for index, tier in enumerate(rules.tiers)}

    def _listed(self, rows: Sequence[StandingRow]) -> dict[str, float]:
        placed = {row.kit: row.shown_rating for row in rows if self._is_shown(row) and not row.hidden}
        return board_ratings(placed, self.rules)

    def _is_shown(self, row: StandingRow) -> bool:
        return row.placed and row.player not in self.unlisted

    def _kit_profile(self, row: StandingRow, rank: int | None) -> KitProfile:
        rules = self.rules.of(row.kit)
        settings = settings_of(rules)
        tier = tier_of(settings, row.shown_rating)
        next_tier = to_go = progress = notice = next_division = to_division = None
        if tier + 1 < len(rules.tiers):
            start, above = rules.tiers[tier].start, rules.tiers[tier + 1]
            next_tier, to_go = above.name, plain(above.start - row.shown_rating)
            progress = max(0.0, (row.shown_rating - start) / (above.start - start))
            for name, border in reversed(division_starts(rules, tier)[1:]):
                if border > row.shown_rating:
                    next_division, to_division = name, plain(border - row.shown_rating)
            if row.shown_rating == settings.ceilings[tier]:
                notice = ceiling_message(rules, row.shown_rating, self.is_title_open(row.kit, row.shown_rating))
        return KitProfile(
            **asdict(Standing.of(row, row.player in self.bans)),
            rank=rank,
            placement=placement_progress(rules, row.season_games),
            next_tier=next_tier,
            points_to_next_tier=to_go,
            tier_progress=progress,
            ceiling_message=notice,
            hidden=bool(row.hidden and self._is_shown(row)),
            next_division=next_division,
            points_to_next_division=to_division,
            form=form_in_letters(row.form),
        )


def next_steps(kit: KitProfile) -> str:
    """Such as "34 to Gold II, 167 to Platinum"."""
    steps = (kit.points_to_next_division, kit.next_division), (kit.points_to_next_tier, kit.next_tier)
    return ", ".join(f"{points(to_go)} to {name}" for to_go, name in steps if to_go)
