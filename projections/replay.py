"""Replaying one kit: its tape, crossed by the season ends and rule changes of the calendar."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain.calendar import DAWN, Calendar, Era, Moment, rules_at
from rating_ledger.domain.events import Recorded, RulesChanged, SeasonEnded
from rating_ledger.domain.match import BOUND, TITLES, Move, Side
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import Approach, State
from rating_ledger.domain.values import DUSK_US, from_us
from rating_ledger.projections.engine import Engine, compiled, prefer_compiled
from rating_ledger.projections.fold import Notes
from rating_ledger.projections.tape import Column, Tape

END_OF_TIME = (DUSK_US, 0)
_NO_FORECASTS = np.empty(0)
_NOT_WATCHED = np.empty(0, bool)


class Boundary(NamedTuple):
    """A season end, or with no `season` a change of rules; `rules` apply after it."""

    moment: Moment
    rules: RuleSet
    season: str | None


@dataclass(frozen=True)
class Timeline:
    """Which history to replay: what was known at a position, up to a moment, under some rules."""

    calendar: Calendar
    known_at: int
    eras: list[Era]
    until: Moment
    settled_us: int
    boundaries: list[Boundary] = field(repr=False)

    @classmethod
    def of(
        cls, calendar: Calendar, known_at: int, until: Moment = END_OF_TIME, rules: RuleSet | None = None
    ) -> "Timeline":
        calendar = calendar.known_at(known_at)
        eras = [Era(DAWN, rules)] if rules else [era for era in calendar.eras if era.start < until]
        boundaries = [Boundary(era.start, era.rules, None) for era in eras[1:]]
        boundaries += [Boundary(at, rules_at(eras, at), name) for at, name in calendar.seasons.items()]
        settled_us = calendar.settled_us if until == END_OF_TIME else until[0]
        return cls(calendar, known_at, eras, until, settled_us, sorted(b for b in boundaries if b[0] < until))

    @property
    def rules(self) -> RuleSet:
        """The rules in force at the end."""
        return self.eras[-1].rules

    @property
    def last_moment(self) -> Moment:
        return self.until[0], self.until[1] - 1

    def agrees_with(self, other: "Timeline", until: Moment = END_OF_TIME) -> bool:
        """Whether the same rules and season ends apply before a moment."""
        mine, theirs = (
            [each.eras[0].rules, *(b for b in each.boundaries if b.moment < until)] for each in (self, other)
        )
        return mine == theirs


class Trace(NamedTuple):
    """The arithmetic of the watched rows that took effect: two lines for each, first player first."""

    rows: Tape
    approaches: Column
    moves: Column

    @classmethod
    def joined(cls, traces: Sequence["Trace"]) -> "Trace":
        approaches, moves = [np.empty((0, len(Approach._fields)))], [np.empty((0, len(Move._fields)))]
        rows = Tape.joined([trace.rows for trace in traces])
        return cls(
            rows,
            np.concatenate(approaches + [t.approaches for t in traces]),
            np.concatenate(moves + [t.moves for t in traces]),
        )

    def take(self, which: Column) -> "Trace":
        lines = np.repeat(which, 2)
        return Trace(self.rows.take(which), self.approaches[lines], self.moves[lines])

    def by_origin(self) -> dict[int, tuple[Side, Side]]:
        pairs = zip(self.approaches.tolist(), self.moves.tolist(), strict=True)
        flat = [Side(Approach._make(approach), Move._make(move)) for approach, move in pairs]
        return dict(zip(self.rows.origin.tolist(), zip(flat[::2], flat[1::2], strict=True), strict=True))


class KitResult(NamedTuple):
    """Every slot of a kit after a replay: its state, and what is shown of it."""

    states: Column
    ratings: Column
    tiers: Column
    divisions: Column


class KitReplay:
    """Give `play` the kit's tape piece by piece, in order, and then call `finish`.

    To begin partway, give the moment to begin `after`, and `seat` the players before their rows.
    """

    def __init__(
        self, engine: Engine, timeline: Timeline, size: int, follow: int | None = None, after: Moment = DAWN
    ) -> None:
        self.traces: list[Trace] = []
        # The state of the slot to `follow` as it comes to each boundary, and the rules until then.
        self.crossings: list[tuple[State, RuleSet, Boundary]] = []
        self._engine, self._timeline, self._follow = engine, timeline, follow
        self._kit = engine.blank(size)
        self._summit = np.array([-math.inf, 0.0, 0.0])
        self._ahead = deque(boundary for boundary in timeline.boundaries if boundary.moment > after)
        self._rules = rules_at(timeline.eras, after)
        self._settings = engine.settings(settings_of(self._rules))

    @property
    def titles_won(self) -> int:
        return int(self._summit[TITLES])

    def play(self, tape: Tape, watched: Column = _NOT_WATCHED, forecasts: Column = _NO_FORECASTS) -> None:
        if not tape.size:
            return
        last, until = tape.moment(-1), self._timeline.until
        start, stop = 0, tape.size if last < until else tape.rows_before(until)
        while self._ahead and self._ahead[0].moment < last:
            part = slice(start, tape.rows_before(self._ahead[0].moment))
            self._fold(tape.take(part), watched[part], forecasts[part])
            self._cross()
            start = part.stop
        part = slice(start, stop)
        self._fold(tape if stop - start == tape.size else tape.take(part), watched[part], forecasts[part])

    def states_before(self, moment: Moment, slots: Any) -> Column:
        """The states of some slots, or with None of all, once all rows before `moment` have been played."""
        self._cross_until(moment)
        return self._engine.states(self._kit, slots)

    def seat(self, moment: Moment, slots: slice, states: Column) -> None:
        """Give some slots the states that they had at `moment`."""
        self._cross_until(moment)
        self._engine.seat(self._kit, slots, states)
        self._summit[BOUND] = math.inf

    def fork(self, moment: Moment, timeline: Timeline) -> "KitReplay":
        """Go on from `moment` under another timeline, which has been the same until then."""
        size = len(self._kit)
        other = KitReplay(self._engine, timeline, size, after=moment)
        other.seat(moment, slice(size), self.states_before(moment, None))
        return other

    def finish(self) -> KitResult:
        self._cross_until(END_OF_TIME)
        size = len(self._kit)
        shown = np.empty(size), np.empty(size, np.int8), np.empty(size, np.int8)
        self._engine.show(self._settings, self._kit, self._timeline.settled_us, *shown)
        return KitResult(self._engine.states(self._kit), *shown)

    def _fold(self, tape: Tape, watched: Column, forecasts: Column) -> None:
        notes = None
        if room := int(np.count_nonzero(watched)):
            lines = [np.empty((2 * room, len(shape._fields))) for shape in (Approach, Move)]
            notes = Notes(watched, np.empty(room, np.int64), *lines)
        columns, known_at = self._engine.columns(tape), self._timeline.known_at
        traced = self._engine.fold(self._settings, columns, known_at, self._kit, self._summit, forecasts, notes)
        if notes and traced:
            rows = tape.take(notes.rows[:traced])
            self.traces.append(Trace(rows, notes.approaches[: 2 * traced], notes.moves[: 2 * traced]))

    def _cross_until(self, moment: Moment) -> None:
        while self._ahead and self._ahead[0].moment < moment:
            self._cross()

    def _cross(self) -> None:
        boundary = self._ahead.popleft()
        if self._follow is not None:
            state = State(*self._engine.states(self._kit, [self._follow])[0].item())
            self.crossings.append((state, self._rules, boundary))
        old, self._rules = self._settings, boundary.rules
        self._settings = self._engine.settings(settings_of(self._rules))
        self._engine.cross(old, self._settings, self._kit, boundary.moment[0], boundary.season is not None)
        self._summit[BOUND] = math.inf


def warm_up() -> None:
    """Load the compiled fold now, for a process that will live long enough to repay it."""
    prefer_compiled()
    opening = Recorded(1, from_us(0), "", RulesChanged(rules=RuleSet.preset("tiered"), retroactive=True))
    season = Recorded(2, from_us(0), "", SeasonEnded(season="1", at=from_us(0)))
    replay = KitReplay(compiled(), Timeline.of(Calendar([opening, season]), 2), 1)
    never_true = Tape.of([[0]] * len(Tape._fields))
    for watched in (_NOT_WATCHED, np.ones(1, bool)):
        replay.play(never_true, watched)
    replay.finish()
