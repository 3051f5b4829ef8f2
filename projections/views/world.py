"""The result of a replay: every standing, with its boards."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rating_ledger.domain.scores import composite, score_of
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import DAWN_US
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.tape.roster import Roster, in_id_order
from rating_ledger.projections.tape.sizes import slices_of
from rating_ledger.projections.views.boards import EVERYONE, OVERALL, View

_Ranked = tuple[float, str, float]
"""The negated score, the player and the rating, which sort as a board does."""


@dataclass(frozen=True)
class Kit:
    """All of one kit's standings, by slot."""

    name: str
    roster: Roster
    standings: Standings

    def rows(self, slots: Column) -> list[StandingRow]:
        return self.standings.take(slots).rows(self.name, self.roster.players_in(slots))


class World(View):
    """Standings and boards as a replay left them. It needs no open ledger."""

    def __init__(self, timeline: Timeline, kits: Iterable[Kit]) -> None:
        self.position, self.rules, self.bans = timeline.known_at, timeline.rules, timeline.calendar.bans
        self.settled_us, self.accounts = timeline.settled_us, timeline.calendar.accounts
        self.unlisted = timeline.calendar.unlisted
        self.by_kit = {kit.name: kit for kit in sorted(kits, key=lambda kit: kit.name)}
        self.withheld: dict[str, Column] = {}  # By kit, whether each slot is kept off the boards though placed.
        self._boards: dict[str, list[_Ranked]] = {}

    def kits(self) -> list[str]:
        return list(self.by_kit)

    def all_rows(self, limit: int = EVERYONE, offset: int = 0) -> Iterator[StandingRow]:
        for kit in self.by_kit.values():
            slots = np.flatnonzero(kit.standings.begun)
            order = slots.take(in_id_order(kit.roster.players_in(slots)))
            order, offset = order[offset:][:limit], max(0, offset - len(order))
            limit -= len(order)
            for part in slices_of(order):
                yield from kit.rows(order[part])

    def rows_of(self, player: str) -> list[StandingRow]:
        found = ((kit, kit.roster.slot_of(player)) for kit in self.by_kit.values())
        standings = ((kit.name, kit.standings.take(np.array([slot]))) for kit, slot in found if slot is not None)
        return [row for name, standing in standings for row in standing.rows(name, [player])]

    def rows_for(self, players: Sequence[str], kit: str | None) -> Iterator[StandingRow]:
        for own in (own for own in self.by_kit.values() if kit in (None, own.name)):
            yield from own.rows(np.array(list(own.roster.slots_of(players).values()), np.intp))

    def leave_out(self, players: Iterable[str]) -> None:
        """Take them off every board, so that those below move up."""
        self.unlisted, self._boards = {*self.unlisted, *players}, {}

    def last_played_us(self, kit: str, above: float, up_to: float) -> int:
        standings = self.by_kit[kit].standings
        chosen = standings.begun & (standings.states["rating"] > above) & (standings.states["rating"] <= up_to)
        return int(standings.states["last_played_us"].max(initial=DAWN_US, where=chosen))

    def page(self, board: str, offset: int, limit: int) -> Sequence[tuple[str, float]]:
        return [(player, rating) for _, player, rating in self._board(board)[offset : offset + limit]]

    def total(self, board: str) -> int:
        return len(self._board(board))

    def ahead_of(self, board: str, score: float, player: str = "") -> int:
        return bisect_left(self._board(board), (-score, player))

    def players_like(self, player: str) -> Iterable[str]:
        initial = player[:1].casefold()
        players = (name for kit in self.by_kit.values() for name in kit.roster.players)
        return sorted({name for name in players if name[:1].casefold() == initial})[:5000]

    def leaders(self, count: int) -> list[tuple[str, float]]:
        """The top of the overall board, without working out the rest of it.

        A composite is never above its best kit, so only those with a high enough kit can be in the top.
        """
        ratings = [kit.standings.ratings[kit.standings.placed] for kit in self.by_kit.values()]
        descending, depth = -np.sort(-np.concatenate([np.empty(0), *ratings])), 4 * count
        while depth < len(descending) // 20:
            least = descending[depth]
            candidates = {player for kit in self._in_composite() for player, _ in self._listed_in(kit, least)}
            overall = [(player, self._listed(self.rows_of(player))[OVERALL]) for player in candidates]
            top = {player: rating for _, player, rating in _ranked(overall)[:count]}
            if len(top) == count and score_of(min(top.values())) > score_of(least):
                return list(top.items())
            depth *= 4
        return list(self.page(OVERALL, 0, count))

    def _is_shown(self, row: StandingRow) -> bool:
        return super()._is_shown(row) and not (self.withheld and self.withheld[row.kit][row.slot])

    def _board(self, board: str) -> list[_Ranked]:
        if board not in self._boards:
            self._boards[board] = _ranked(self._overall() if board == OVERALL else self._listed_in(board))
        return self._boards[board]

    def _in_composite(self) -> list[str]:
        return [name for name, kit in self.by_kit.items() if kit.standings.rules.in_composite]

    def _overall(self) -> list[tuple[str, float]]:
        placed = defaultdict(list)
        for kit in self._in_composite():
            for player, rating in self._listed_in(kit):
                placed[player].append(rating)
        return [(player, composite(kits, self.rules.composite_weights)) for player, kits in placed.items()]

    def _listed_in(self, name: str, least: float = -np.inf) -> list[tuple[str, float]]:
        if (kit := self.by_kit.get(name)) is None:
            return []
        ratings, is_off = kit.standings.ratings, kit.standings.hidden | self.withheld.get(name, np.False_)
        slots = np.flatnonzero(kit.standings.placed & ~is_off & (ratings >= least))
        pairs = zip(kit.roster.players_in(slots), ratings[slots].tolist(), strict=True)
        return [(player, rating) for player, rating in pairs if player not in self.unlisted]


def _ranked(ratings: Iterable[tuple[str, float]]) -> list[_Ranked]:
    return sorted([(-score_of(rating), player, rating) for player, rating in ratings])
