"""The first way to drive the fold: replay a window of one kit under one timeline, and trace what is watched."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from rating_ledger.domain import kinds, standing
from rating_ledger.domain.calendar import Moment, rules_at
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import State
from rating_ledger.domain.timeline import END_OF_TIME, Timeline
from rating_ledger.domain.trace import SideTrace, Trace
from rating_ledger.projections.records import Column, dtype_of, to_array, to_objects
from rating_ledger.projections.replay import fold
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.rivals import Answer, Lookout, Rivals
from rating_ledger.projections.replay.scoring import BINS, Tally
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.merging import Merger
from rating_ledger.projections.tape.snapshots import Snapshot
from rating_ledger.projections.tape.tape import Tape

_NO_ROWS, _NO_GROUPS = np.empty(0, bool), np.empty(0, np.int8)


@dataclass(frozen=True)
class Watch:
    """Which rows to trace. For the player in `slot`, season ends, rule changes and the last decay are traced too."""

    rows: Callable[[Tape], Column]
    slot: int | None = None

    @classmethod
    def of_origins(cls, origins: Collection[int]) -> "Watch":
        wanted = np.array(sorted(origins), np.int32)
        return cls(lambda tape: wanted.take(wanted.searchsorted(tape.rows.origin), mode="clip") == tape.rows.origin)

    @classmethod
    def of_player(cls, slot: int) -> "Watch":
        return cls(lambda tape: tape.involving([slot]), slot)


class Scoring(NamedTuple):
    """Which matches to score the forecasts of."""

    groups: Column  # For each row of the window: `NOT_SCORED`, or a group, counted from 0.
    group_count: int = 1


class Replayed(NamedTuple):
    standings: Standings
    traces: Column  # Of `Trace`, in order of play.
    found_no_rival: bool
    tallies: Column  # Of `Tally`, with a row for each group.


def replay(
    engine: Engine, window: Window, timeline: Timeline, watch: Watch | None = None, scoring: Scoring | None = None
) -> Replayed:
    run, start = Replay(engine, window, timeline, watch, scoring.group_count if scoring else 0), 0
    for chunk in window.chunks:
        if chunk.first < timeline.until:
            run.play(chunk.read(), scoring.groups[start : start + chunk.size] if scoring else _NO_GROUPS)
            start += chunk.size
    return run.finish()


def by_origin(traces: Column) -> dict[int, list[Trace]]:
    """Each step's traces, with its players in the order that they were reported."""
    steps = defaultdict(list)
    for trace in to_objects(Trace, traces):
        steps[trace.origin].append(trace)
    return {origin: sorted(players, key=attrgetter("side")) for origin, players in steps.items()}


class Replay:
    """Give `play` the window's chunks in order, and then call `finish`."""

    def __init__(
        self, engine: Engine, window: Window, timeline: Timeline, watch: Watch | None = None, group_count: int = 0
    ) -> None:
        self._engine, self._timeline, self._watch, self._kit = engine, timeline, watch, window.kit
        self._merged = Merger(window.whole_kit, window.slots, timeline)
        self._ahead = deque(boundary for boundary in timeline.boundaries if boundary.moment > window.start)
        self._rules = rules_at(timeline.eras, window.start).of(window.kit)
        self._rivals = Rivals(self._no_answers(), engine.blank(Lookout, 1))
        self._tallies = engine.blank(Tally, group_count * BINS)
        self._traces: list[Column] = []
        ticks = timeline.calendar.ticks if watch and watch.slot is not None else []
        self._ticks = engine.records(fold.Tick, to_array(fold.Tick, ticks))
        self._places: Column | None = None  # Where each slot is among the states, unless all are there.
        if window.snapshot is None:
            self._slots, self._states = np.arange(window.slots, dtype=np.uint32), engine.blank(State, window.slots)
        else:
            self._slots, self._states = window.snapshot.slots, engine.records(State, window.snapshot.states)
            self._places = np.zeros(window.slots, np.uint32)
            self._places[self._slots] = np.arange(len(self._slots))

    def play(self, tape: Tape, groups: Column = _NO_GROUPS) -> None:
        tape, last, start = self._merged(tape), tape.moment(-1), 0
        while self._ahead and self._ahead[0].moment < last:
            stop = tape.rows_before(self._ahead[0].moment)
            self._fold(tape.part(start, stop), groups[start:stop])
            self._cross()
            start = stop
        stop = tape.size if last < self._timeline.until else tape.rows_before(self._timeline.until)
        self._fold(tape.part(start, stop), groups[start:stop])

    def snapshot_before(self, tape: Tape) -> Snapshot:
        """Of the players in the chunk that is to be played next."""
        self._cross_until(tape.moment(0))
        is_in_it = np.zeros(len(self._slots), bool)
        for slots in (tape.participants.player, self._merged.accounts_in(tape)):
            is_in_it.put(self._place_of(slots), True)
        (places,) = is_in_it.nonzero()
        return Snapshot(self._slots.take(places), self._engine.array(State, self._states, places))

    def states_before(self, moment: Moment) -> Column:
        """A copy of everyone's, before the chunk that is to be played next."""
        self._cross_until(moment)
        return self._engine.array(State, self._states, np.arange(len(self._slots)))

    def take_traces(self) -> Column:
        """Those since the last call, for a caller that need not hold them all."""
        traces, self._traces = self._traces, []
        return np.frombuffer(b"".join([each.data for each in traces]), dtype_of(Trace))

    def finish(self) -> Replayed:
        self._cross_until(END_OF_TIME)
        self._trace_boundary(Moment(self._timeline.settled_us, 0), kinds.DECAY, self._rules)
        size = len(self._slots)
        shown = np.empty(size), np.empty(size), np.empty(size, np.int8), np.empty(size, np.int8)
        self._engine.show(self._settings(self._rules), self._states, self._timeline.settled_us, *shown)
        standings = Standings(
            self._rules, self._timeline.settled_us, self._slots, self._engine.array(State, self._states), *shown
        )
        traces = self.take_traces()
        found_none = bool(self._engine.array(Lookout, self._rivals.lookout)["found_none"][0])
        return Replayed(standings, traces, found_none, self._engine.array(Tally, self._tallies).reshape(-1, BINS))

    def _fold(self, tape: Tape, groups: Column) -> None:
        if not tape.size:
            return
        engine, headcounts = self._engine, tape.rows.headcount
        watched = self._watch.rows(tape) if self._watch else _NO_ROWS
        largest = max(int(headcounts.max()), 2)
        room = largest + (int(headcounts[watched].sum()) if self._watch else 0)
        work = fold.Workspace(
            self._states,
            self._rivals,
            engine.blank(SideTrace, 2 * largest),
            engine.blank(Trace, room),
            engine.numbers(watched),
            engine.numbers(groups),
            self._tallies,
            self._ticks,
        )
        rows = tape.with_players(self._place_of(tape.participants.player))
        if kept := engine.fold(self._settings(self._rules), rows, self._timeline.known_at, work):
            traces = engine.array(Trace, work.traces[:kept])
            traces["slot"] = self._slots[traces["slot"]]
            self._traces.append(traces)

    def _cross_until(self, moment: Moment) -> None:
        while self._ahead and self._ahead[0].moment < moment:
            self._cross()

    def _cross(self) -> None:
        moment, ladder_rules, season = self._ahead.popleft()
        rules = ladder_rules.of(self._kit)
        self._trace_boundary(moment, kinds.RULE_CHANGE if season is None else kinds.SEASON_END, rules)
        old, new = self._settings(self._rules), self._settings(rules)
        self._engine.cross(old, new, self._states, moment.at_us, season is not None)
        self._rules = rules
        self._rivals = self._rivals._replace(answers=self._no_answers())

    def _no_answers(self) -> Any:
        return self._engine.blank(Answer, len(self._rules.tier_names))

    def _trace_boundary(self, moment: Moment, kind: int, next_rules: RuleSet) -> None:
        """What is about to happen to the watched player, worked out on a copy of their state."""
        if self._watch is None or self._watch.slot is None:
            return
        slots = np.array([self._watch.slot])
        (state,) = to_objects(State, self._engine.array(State, self._states, self._place_of(slots)))
        if state.begun:
            step = Trace(moment.at_us, moment.position, kind=kind, slot=self._watch.slot, took_effect=True)
            old, new = settings_of(self._rules), settings_of(next_rules)
            fold.note_arrival(old, state, step)
            fold.arrive(old, state, step, moment.at_us)
            standing.cross_boundary(old, new, state, moment.at_us, kind == kinds.SEASON_END)
            fold.note_departure(new, state, step)
            self._traces.append(to_array(Trace, [step]))

    def _place_of(self, slots: Column) -> Column:
        return slots if self._places is None else self._places.take(slots)

    def _settings(self, rules: RuleSet) -> Any:
        return self._engine.settings(settings_of(rules))
