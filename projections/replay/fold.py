"""The fold over a tape. This source runs as it is for small jobs, and compiled for large ones."""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from rating_ledger.domain import kinds, ladder, standing
from rating_ledger.domain.models import elo
from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import State
from rating_ledger.domain.trace import NOBODY_ABOVE, RIVAL_ABOVE, Side, Trace
from rating_ledger.domain.values import DAWN_US
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.rivals import Rivals, any_above, note_rating
from rating_ledger.projections.tape.tape import Tape

T = TypeVar("T")


@dataclass(slots=True)
class Tick:
    at_us: int = 0
    position: int = 0


class Workspace(NamedTuple):
    states: Sequence[State]  # By slot.
    rivals: Sequence[Rivals]  # Just one.
    sides: Sequence[Side]  # Room for the largest match.
    traces: Sequence[Trace]  # Room for everyone in a watched row, and for the largest match after them.
    watched: Sequence[bool]  # By row, or empty.
    forecasts: Column  # By row, or empty. It gets the expected score of each rated match's best side.
    ticks: Sequence[Tick]  # In order. Only the trace of an import needs them.


def fold(rules: Settings, tape: Tape, known_at: int, work: Workspace) -> int:
    """Apply the rows that were true at `known_at`, and say how many traces were kept."""
    rows, kept, first = tape.rows, 0, 0
    for row in range(len(rows.kind)):
        headcount = rows.headcount[row]
        prefetch(work.states, tape.participants.player, first)
        if rows.known_from[row] <= known_at < rows.known_until[row]:
            is_rated = kinds.is_rated(rules, rows.kind[row], rows.value[row])
            is_watched = len(work.watched) > 0 and work.watched[row]
            if is_rated and headcount == 2 and not is_watched:
                rate_duel(rules, tape, row, first, work)
            else:
                players = work.traces[kept : kept + headcount]
                for index in range(headcount):
                    introduce(players[index], tape, row, first + index)
                if is_rated:
                    rate(rules, work.sides[: find_sides(players, work.sides)], players, row, work, is_watched)
                elif not kinds.is_match(rows.kind[row]):
                    set_rating(rules, tape, row, players[0], work, is_watched)
                if is_watched:
                    kept += headcount
        first += headcount
    return kept


def introduce(player: Trace, tape: Tape, row: int, participant: int) -> None:
    rows, participants = tape.rows, tape.participants
    player.at_us, player.origin, player.known_from = rows.at_us[row], rows.origin[row], rows.known_from[row]
    player.kind, player.value, player.took_effect = rows.kind[row], rows.value[row], False
    player.slot = participants.player[participant]
    player.side, player.place = participants.side[participant], participants.place[participant]


def find_sides(players: Sequence[Trace], sides: Sequence[Side]) -> int:
    count = 0
    for index in range(len(players)):
        if index == 0 or players[index].side != players[index - 1].side:
            sides[count].first, sides[count].size, sides[count].place = index, 0, players[index].place
            count += 1
        sides[count - 1].size += 1
    return count


def rate_duel(rules: Settings, tape: Tape, row: int, first: int, work: Workspace) -> None:
    """The same steps as for any match, with sizes that the compiler can see."""
    players, sides = two_of(work.traces), two_of(work.sides)
    for index in range(2):
        introduce(players[index], tape, row, first + index)
        sides[index].first, sides[index].size, sides[index].place = index, 1, players[index].place
    rate(rules, sides, players, row, work, False)


def rate(
    rules: Settings, sides: Sequence[Side], players: Sequence[Trace], row: int, work: Workspace, is_watched: bool
) -> None:
    """Settle, ask the model, apply the ladder, and write back."""
    for player in players:
        arrive(rules, work.states[player.slot], player, player.at_us)
        elo.prepare(rules, work.states[player.slot], player)
    elo.rate(rules, sides, players)
    if len(work.forecasts) > 0:
        work.forecasts[row] = players[0].expected
    ladder.find_best_beaten(players)
    for player in players:
        ladder.shape(rules, sides, player)
    for player in players:
        # A player who is held is told whether a title match is open, so a watched row asks in any case.
        if (is_watched or ladder.is_title_challenge(rules, player)) and ladder.could_use_a_title(rules, player):
            has_rival = any_above(rules, work.states, work.rivals[0], player.ceiling, player.at_us)
            player.title = RIVAL_ABOVE if has_rival else NOBODY_ABOVE
    for player in players:
        ladder.finish(rules, player)
        ladder.record(work.states[player.slot], sides, player)
        leave(work.states[player.slot], player)
        note_rating(work.rivals[0], player.after)


def set_rating(rules: Settings, tape: Tape, row: int, player: Trace, work: Workspace, is_watched: bool) -> None:
    """An adjustment or an import."""
    state, rows = work.states[player.slot], tape.rows
    if player.kind == kinds.ADJUSTMENT:
        arrive(rules, state, player, player.at_us)
        standing.adjust_rating(rules, state, player.value)
    else:
        # An import settles nothing, so the only decay to trace before it is what earlier ticks have shown.
        arrive(rules, state, player, last_tick_us(work, player) if is_watched else player.at_us)
        standing.import_rating(rules, state, player.at_us, player.value, rows.games[row], rows.season_games[row])
    leave(state, player)
    note_rating(work.rivals[0], state.rating)


def last_tick_us(work: Workspace, step: Trace) -> int:
    found = DAWN_US
    for tick in work.ticks:
        if (tick.at_us, tick.position) < (step.at_us, step.origin):
            found = tick.at_us
    return found


def arrive(rules: Settings, state: State, player: Trace, settled_us: int) -> None:
    standing.begin(rules, state, player.at_us)
    player.carried, player.idle_since_us = state.rating, state.last_played_us
    player.games_before, player.season_games_before = state.games, state.season_games
    standing.settle(rules, state, settled_us)
    player.before, player.idle_days = state.rating, state.settled_days


def leave(state: State, player: Trace) -> None:
    player.after, player.season_games, player.took_effect = state.rating, state.season_games, True


def cross(
    old: Settings, new: Settings, states: Sequence[State], rivals: Sequence[Rivals], at_us: int, ends_season: bool
) -> None:
    rivals[0].is_known = False
    for state in states:
        if state.begun:
            standing.cross_boundary(old, new, state, at_us, ends_season)


def show(
    rules: Settings,
    states: Sequence[State],
    settled_us: int,
    ratings: MutableSequence[float],
    tiers: MutableSequence[int],
    divisions: MutableSequence[int],
) -> None:
    for slot in range(len(states)):
        ratings[slot], tiers[slot], divisions[slot] = standing.shown(rules, states[slot], settled_us)


def prefetch(states: Sequence[State], slots: Column, first: int) -> None:
    """Compiled, this asks the processor for the standings that are needed soon."""


def two_of(room: Sequence[T]) -> tuple[T, T]:
    """Compiled, these are new records that stay in registers."""
    return room[-2], room[-1]
