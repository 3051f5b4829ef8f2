"""The result of a replay: every standing, held in arrays and turned into objects only when asked for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.scores import composite, score_of
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import STATE_FIELDS, is_placed
from rating_ledger.projections.boards import EVERYONE, OVERALL, View
from rating_ledger.projections.chunks import KitTape
from rating_ledger.projections.engine import Engine
from rating_ledger.projections.replay import KitReplay, KitResult, Timeline
from rating_ledger.projections.roster import Roster
from rating_ledger.projections.seats import Change, Seat, changes_between, seats_of
from rating_ledger.projections.sizes import slices_of
from rating_ledger.projections.tape import Column


@dataclass(frozen=True)
class KitState:
    kit: str
    roster: Roster
    rules: RuleSet
    result: KitResult

    @property
    def begun(self) -> Column:
        return self.result.states["begun"].astype(bool)

    @property
    def placed(self) -> Column:
        placed: Column = self.begun & is_placed(settings_of(self.rules), self.result.states["season_games"])
        return placed

    def seats(self, slots: Column) -> list[Seat]:
        states, *shown = [column.take(slots) for column in self.result]
        fields = [states[name].tolist() for name in STATE_FIELDS]
        return seats_of(
            self.kit,
            self.rules,
            self.roster.players_in(slots),
            slots.tolist(),
            [column.tolist() for column in shown],
            fields,
        )

    def by_player(self, slots: Column) -> Column:
        players = self.roster.players_in(slots)
        return slots.take(sorted(range(len(players)), key=players.__getitem__))

    def differs_from(self, other: "KitState") -> Column:
        words = [kit.result.states.view(np.int64).reshape(self.roster.size, -1) for kit in (self, other)]
        differs: Column = (words[0] != words[1]).any(axis=1) | (self.result.ratings != other.result.ratings)
        return differs


def replay_kit(engine: Engine, tape: KitTape, timeline: Timeline, forecasts: Column | None = None) -> KitState:
    """`forecasts`, if given, has a place for each row: see `fold`."""
    replay, start = KitReplay(engine, timeline, tape.roster.size), 0
    for chunk in tape.chunks:
        if chunk.first >= timeline.until:
            break
        mine = np.empty(0) if forecasts is None else forecasts[start : start + chunk.size]
        replay.play(chunk.read(), forecasts=mine)
        start += chunk.size
    return KitState(tape.kit, tape.roster, timeline.rules, replay.finish())


class World(View):
    """Standings and boards as a replay left them. It needs no open ledger."""

    def __init__(self, timeline: Timeline, kits: Iterable[KitState]) -> None:
        self.position, self.rules, self.bans = timeline.known_at, timeline.rules, timeline.calendar.bans
        self.states = {state.kit: state for state in sorted(kits, key=lambda state: state.kit)}
        self.withheld: dict[str, Column] = {}  # By kit, whether each slot is kept off the boards though placed.
        self._boards: dict[str, list[tuple[float, str, float]]] = {}

    def kits(self) -> list[str]:
        return list(self.states)

    def all_seats(self, limit: int = EVERYONE, offset: int = 0) -> Iterator[Seat]:
        for state in self.states.values():
            order = state.by_player(np.flatnonzero(state.begun))
            order, offset = order[offset:][:limit], max(0, offset - len(order))
            limit -= len(order)
            for part in slices_of(order):
                yield from state.seats(order[part])

    def seats_of(self, player: str) -> list[Seat]:
        found = ((state, state.roster.slot_of(player)) for state in self.states.values())
        return [state.seats(np.array([slot]))[0] for state, slot in found if slot is not None]

    def page(self, board: str, offset: int, limit: int) -> Sequence[tuple[str, float]]:
        return [entry[1:] for entry in self._board(board)[offset : offset + limit]]

    def total(self, board: str) -> int:
        return len(self._board(board))

    def ahead_of(self, board: str, score: float, player: str = "") -> int:
        return bisect_left(self._board(board), (-score, player))

    def players_like(self, player: str) -> Iterable[str]:
        initial = player[:1].casefold()
        players = (name for state in self.states.values() for name in state.roster.players)
        return sorted({name for name in players if name[:1].casefold() == initial})[:5000]

    def changes_to(self, later: "World") -> list[Change]:
        """`later` is another replay of the same tapes."""
        pairs: list[tuple[Seat, Seat]] = []
        for old, new in zip(self.states.values(), later.states.values(), strict=True):
            slots = np.flatnonzero(new.differs_from(old) | (old.rules != new.rules))
            pairs += zip(old.seats(slots), new.seats(slots), strict=True)
        return changes_between(pairs)

    def leaders(self, count: int) -> list[tuple[str, float]]:
        """The top of the overall board, without working out the rest of it.

        A composite is never above its best kit, so only those with a high enough kit can be in the top.
        """
        ratings = [state.result.ratings[state.placed] for state in self.states.values()]
        descending, depth = -np.sort(-np.concatenate([np.empty(0), *ratings])), 4 * count
        while depth < len(descending) // 20:
            least = descending[depth]
            candidates = {player for kit in self.states for player, _ in self._listed_in(kit, least)}
            overall = [(player, self._listed(self.seats_of(player))[OVERALL]) for player in candidates]
            top = _ranked(overall)[:count]
            if len(top) == count and -top[-1][0] > score_of(least):
                return [entry[1:] for entry in top]
            depth *= 4
        return list(self.page(OVERALL, 0, count))

    def _is_listed(self, seat: Seat) -> bool:
        return super()._is_listed(seat) and not (self.withheld and self.withheld[seat.kit][seat.slot])

    def _board(self, board: str) -> list[tuple[float, str, float]]:
        if board not in self._boards:
            self._boards[board] = _ranked(self._overall() if board == OVERALL else self._listed_in(board))
        return self._boards[board]

    def _overall(self) -> list[tuple[str, float]]:
        placed = defaultdict(list)
        for kit in self.states:
            for player, rating in self._listed_in(kit):
                placed[player].append(rating)
        return [(player, composite(kits, self.rules.composite_weights)) for player, kits in placed.items()]

    def _listed_in(self, kit: str, least: float = -np.inf) -> list[tuple[str, float]]:
        if (state := self.states.get(kit)) is None:
            return []
        slots = np.flatnonzero(state.placed & ~self.withheld.get(kit, np.False_) & (state.result.ratings >= least))
        pairs = zip(state.roster.players_in(slots), state.result.ratings[slots].tolist(), strict=True)
        return [pair for pair in pairs if pair[0] not in self.bans]


def _ranked(ratings: Iterable[tuple[str, float]]) -> list[tuple[float, str, float]]:
    return sorted([(-score_of(rating), player, rating) for player, rating in ratings])
