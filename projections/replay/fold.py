"""The fold over a tape. This source runs as it is for small jobs, and compiled for large ones."""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from rating_ledger.domain import kinds, ladder, proposing, standing
from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import State
from rating_ledger.domain.trace import SideTrace, Trace
from rating_ledger.domain.values import DAWN_US
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.rivals import Rivals, any_above, note_rating
from rating_ledger.projections.replay.scoring import NOT_SCORED, Tally, score
from rating_ledger.projections.tape.tape import Tape

T = TypeVar("T")


@dataclass(slots=True)
class Tick:
    at_us: int = 0
    position: int = 0


class Span(NamedTuple):
    """Some rows of a tape."""

    start: int
    stop: int
    first_participant: int


class Workspace(NamedTuple):
    states: Sequence[State]  # By slot.
    rivals: Rivals
    sides: Sequence[SideTrace]  # Room for the largest match, twice.
    traces: Sequence[Trace]  # Room for everyone in a watched row, and for the largest match after them.
    watched: Sequence[bool]  # By row, or empty.
    groups: Sequence[int]  # By row, or empty: the group of `tallies` in which to score it.
    tallies: Sequence[Tally]
    ticks: Sequence[Tick]  # In order. Only the trace of an import needs them.


def fold(rules: Settings, tape: Tape, known_at: int, work: Workspace, span: Span, kept: int) -> int:
    """Apply the rows that were true at `known_at`. `kept` counts the traces in use, before and after."""
    rows, first = tape.rows, max(span.first_participant, 0)
    for row in range(span.start, span.stop):
        headcount, is_watched = rows.headcount[row], len(work.watched) > 0 and work.watched[row]
        prefetch(work.states, tape.participants.player, first, headcount)
        if rows.known_from[row] <= known_at < rows.known_until[row]:
            players = work.traces[kept : kept + headcount]
            with_leavers = len(tape.participants.left) > 0 and kinds.was_deserted(rows.kind[row])
            for index in range(headcount):
                introduce(players[index], tape, row, first + index, with_leavers)
                if is_watched:
                    describe(rules, players[index], tape, row, work.states[players[index].slot])
            if kinds.is_rated(rows.kind[row], rows.value[row], rules.min_duration):
                rate(rules, tape, row, work.sides[: find_sides(players, work.sides)], players, work, with_leavers)
            elif not kinds.is_match(rows.kind[row]):
                set_rating(rules, tape, row, players[0], work, is_watched)
            if is_watched:
                conclude(rules, players, work)
                kept += headcount
        first += headcount
    return kept


def fold_duels(rules: Settings, tape: Tape, known_at: int, work: Workspace, span: Span) -> None:
    """The same for duels that nobody left or watches, with sizes that the compiler can see."""
    rows, first = tape.rows, max(span.first_participant, 0)
    for row in range(span.start, span.stop):
        prefetch(work.states, tape.participants.player, first, 2)
        is_true = rows.known_from[row] <= known_at < rows.known_until[row]
        if is_true and kinds.is_rated(rows.kind[row], rows.value[row], rules.min_duration):
            players, sides = two_of(work.traces), two_of(work.sides)
            for index in range(2):
                introduce(players[index], tape, row, first + index, False)
                sides[index].first, sides[index].size, sides[index].place = index, 1, players[index].place
            rate(rules, tape, row, sides, players, work, False)
        first += 2


def introduce(player: Trace, tape: Tape, row: int, participant: int, with_leavers: bool) -> None:
    participants = tape.participants
    player.at_us, player.slot = tape.rows.at_us[row], participants.player[participant]
    player.side, player.place = participants.side[participant], participants.place[participant]
    player.left = with_leavers and participants.left[participant]


def describe(rules: Settings, player: Trace, tape: Tape, row: int, state: State) -> None:
    """What the rules do not need of a watched row, and its readers do."""
    rows = tape.rows
    player.origin, player.known_from = rows.origin[row], rows.known_from[row]
    player.kind, player.value = rows.kind[row], rows.value[row]
    player.took_effect = not kinds.is_match(player.kind) or kinds.is_rated(
        player.kind, player.value, rules.min_duration
    )
    if player.took_effect:
        note_arrival(rules, state, player)


def note_arrival(rules: Settings, state: State, player: Trace) -> None:
    standing.begin(rules, state, player.at_us)
    player.carried, player.deviation_carried = state.rating, state.deviation
    player.idle_since_us, player.season_games_before = state.last_played_us, state.season_games


def find_sides(players: Sequence[Trace], sides: Sequence[SideTrace]) -> int:
    count = 0
    for index in range(len(players)):
        if index == 0 or players[index].side != players[index - 1].side:
            sides[count].first, sides[count].size, sides[count].place = index, 0, players[index].place
            count += 1
        sides[count - 1].size += 1
    return count


def rate(
    rules: Settings,
    tape: Tape,
    row: int,
    sides: Sequence[SideTrace],
    players: Sequence[Trace],
    work: Workspace,
    with_leavers: bool,
) -> None:
    """Settle, ask the model, apply the ladder, and write back."""
    for player in players:
        arrive(rules, work.states[player.slot], player, player.at_us)
        ladder.judge(rules, sides, player)
    details, is_neutral, score_gap = tape.rows.details, False, 0.0
    if len(details) > 0:
        is_neutral, score_gap = details[row].is_neutral, details[row].score_gap
    proposing.weigh(rules, sides, players, is_neutral, score_gap)
    if len(work.groups) > 0 and work.groups[row] != NOT_SCORED:
        score(rules, sides, work.tallies, work.groups[row])
    proposing.propose(rules, sides, players)
    if with_leavers:
        proposing.propose_for_leavers(rules, sides, players, work.sides[len(sides) : 2 * len(sides)])

    ladder.find_best_beaten(players)
    for player in players:
        ladder.shape(rules, player)
    if rules.title_matches:
        award_titles(rules, players, work)
    for player in players:
        ladder.finish(rules, work.states[player.slot], player)
        if rules.title_matches:
            note_rating(rules, work.rivals, player.slot, work.states[player.slot].rating)


def award_titles(rules: Settings, players: Sequence[Trace], work: Workspace) -> None:
    for player in players:
        if ladder.is_title_challenge(rules, player) and not (
            ladder.has_rival_in_match(rules, players, player.ceiling)
            or any_above(rules, work.states, work.rivals, player.ceiling, player.at_us)
        ):
            ladder.award_title(rules, player)


def conclude(rules: Settings, players: Sequence[Trace], work: Workspace) -> None:
    """How a watched row left its players. One who was held is told whether a title match is open now."""
    for player in players:
        player.is_title_open = False
        if player.took_effect:
            note_departure(rules, work.states[player.slot], player)
            if rules.title_matches and kinds.is_match(player.kind) and ladder.is_held(player):
                player.is_title_open = not any_above(rules, work.states, work.rivals, player.ceiling, player.at_us)


def note_departure(rules: Settings, state: State, player: Trace) -> None:
    player.after, player.season_games = state.rating, state.season_games
    player.deviation_after = standing.deviation_at(rules, state, player.at_us)


def set_rating(rules: Settings, tape: Tape, row: int, player: Trace, work: Workspace, is_watched: bool) -> None:
    """An adjustment or an import."""
    state, details, value = work.states[player.slot], tape.rows.details, tape.rows.value[row]
    # An import settles nothing, so the only decay to trace before it is what earlier ticks have shown.
    is_import = tape.rows.kind[row] == kinds.IMPORT
    arrive(rules, state, player, last_tick_us(work, player) if is_import and is_watched else player.at_us)
    if is_import:
        games, season_games, idle_us, deviation, volatility = 0, 0, 0, 0.0, 0.0
        if len(details) > 0:
            games, season_games, idle_us = details[row].games, details[row].season_games, details[row].idle_us
            deviation, volatility = details[row].deviation, details[row].volatility
        standing.import_rating(rules, state, value, games, season_games)
        standing.import_idleness(state, player.at_us, idle_us)
        standing.import_deviation(rules, state, deviation, volatility)
    else:
        standing.adjust_rating(rules, state, value)
    note_rating(rules, work.rivals, player.slot, state.rating)


def last_tick_us(work: Workspace, step: Trace) -> int:
    found = DAWN_US
    for tick in work.ticks:
        if (tick.at_us, tick.position) < (step.at_us, step.origin):
            found = tick.at_us
    return found


def arrive(rules: Settings, state: State, player: Trace, settled_us: int) -> None:
    standing.begin(rules, state, player.at_us)
    player.returning_left = standing.returning_left(rules, state, player.at_us)
    player.games_before, player.volatility_before = state.games, state.volatility
    player.deviation_before = standing.deviation_at(rules, state, player.at_us)
    standing.settle(rules, state, settled_us)
    player.before, player.idle_days = state.rating, state.settled_days


def cross(old: Settings, new: Settings, states: Sequence[State], at_us: int, ends_season: bool) -> None:
    for state in states:
        if state.begun:
            standing.cross_boundary(old, new, state, at_us, ends_season)


def show(
    rules: Settings,
    states: Sequence[State],
    settled_us: int,
    ratings: MutableSequence[float],
    deviations: MutableSequence[float],
    tiers: MutableSequence[int],
    divisions: MutableSequence[int],
) -> None:
    for slot in range(len(states)):
        ratings[slot], deviations[slot], tiers[slot], divisions[slot] = standing.shown(rules, states[slot], settled_us)


def prefetch(states: Sequence[State], slots: Column, first: int, count: int) -> None:
    """Compiled, this asks the processor for the standings that are needed soon."""


def two_of(room: Sequence[T]) -> tuple[T, T]:
    """Compiled, these are new records that stay in registers."""
    return room[-2], room[-1]
