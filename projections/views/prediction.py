"""A match that has not been played: its chances, and what each result would do. The fold itself works that out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rating_ledger.domain import kinds, proposing
from rating_ledger.domain.calendar import DAWN
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import State
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import SideTrace, Trace
from rating_ledger.domain.values import plain
from rating_ledger.projections.records import Column, to_objects
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.fold import find_sides
from rating_ledger.projections.replay.replay import Watch, replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import Chunk
from rating_ledger.projections.tape.rows import Row, tape_of
from rating_ledger.projections.tape.snapshots import Snapshot
from rating_ledger.projections.tape.tape import Details
from rating_ledger.projections.views.receipts import was_placed

_EVERY_ROW = Watch(lambda tape: np.ones(tape.size, bool))


@dataclass(frozen=True)
class Stake:
    """What a player's rating would change by if their side came first alone, if all tied, or if it came last alone."""

    player: str
    rating: float
    deviation: float | None
    games: int
    placed: bool
    win: float
    draw: float
    loss: float


@dataclass(frozen=True)
class SideChances:
    players: list[Stake]
    strength: float
    chance: float  # Of coming first. A draw counts as half.
    expected_place: float


@dataclass(frozen=True)
class Prediction:
    kit: str
    sides: list[SideChances]
    position: int


@dataclass(frozen=True)
class Fixture:
    """Sides of slots, about to play. `snapshot` has their states, and those of any title rivals."""

    engine: Engine
    rules: RuleSet  # The kit's own.
    snapshot: Snapshot
    sides: Sequence[Sequence[int]]
    at_us: int
    neutral: bool

    @classmethod
    def among(
        cls, engine: Engine, rules: RuleSet, states: Sequence[State], sizes: Sequence[int], at_us: int, neutral: bool
    ) -> "Fixture":
        """The first of `states` fill sides of these sizes."""
        slots = iter(range(len(states)))
        sides = [[next(slots) for _ in range(size)] for size in sizes]
        return cls(engine, rules, Snapshot.of(dict(enumerate(states))), sides, at_us, neutral)

    def played(self, order: Sequence[int], is_drawn: bool = False, all_left: bool = False) -> Column:
        """The traces, if the sides finished in this order."""
        entries = [(slot, side, 1 if is_drawn else n) for n, side in enumerate(order, 1) for slot in self.sides[side]]
        slots, sides, places = zip(*entries, strict=True)
        row = Row(
            "",
            self.at_us,
            kinds.DISCONNECT,
            np.nan,
            slots,
            sides,
            places,
            [all_left] * len(slots),
            Details(self.neutral),
        )
        tape = tape_of([row], [1], [1]).with_players(np.array(slots, np.uint32))
        window = Window("", [Chunk.of(tape)], len(self.snapshot.slots), DAWN, self.snapshot)
        return replay(self.engine, window, Timeline.under(self.rules), _EVERY_ROW).traces


def chances(fixture: Fixture, players: Sequence[str]) -> list[SideChances]:
    """`players` are by slot. Beside a side that comes first or last, the others finish in order of strength."""
    rules, count = fixture.rules, len(fixture.sides)
    drawn, sides = to_objects(Trace, fixture.played(range(count), is_drawn=True)), [SideTrace() for _ in range(count)]
    find_sides(drawn, sides)
    proposing.weigh(settings_of(rules), sides, drawn, fixture.neutral, 0.0)
    by_strength, model = sorted(range(count), key=lambda side: -sides[side].strength), settings_of(rules).model

    # Against each other side in turn, the chance of finishing behind it.
    behind = [[model.forecast(other, side) for other in sides if other is not side] for side in sides]
    firsts = [1 / (1 + sum(chance / (1 - chance) for chance in each)) for each in behind]
    # A leaver is rated as if their side had come last alone, so one match gives that for everyone.
    lost = {trace.slot: trace for trace in to_objects(Trace, fixture.played(by_strength, all_left=True))}
    found = []
    for index, side in enumerate(sides):
        others = [other for other in by_strength if other != index]
        won = to_objects(Trace, fixture.played([index, *others])[: side.size])
        stakes = [_stake(rules, players[each.slot], each, drawn[each.slot], lost[each.slot]) for each in won]
        found.append(SideChances(stakes, plain(side.strength), firsts[index] / sum(firsts), 1 + sum(behind[index])))
    return found


def _stake(rules: RuleSet, player: str, won: Trace, drawn: Trace, lost: Trace) -> Stake:
    deviation, changes = won.deviation_before if rules.has_deviation else None, (won, drawn, lost)
    win, draw, loss = (plain(each.after - each.before) for each in changes)
    return Stake(player, plain(won.before), deviation, won.games_before, was_placed(rules, won), win, draw, loss)
