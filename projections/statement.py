"""A standing's statement: every line that moved its rating, from a trace of the fold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np

from rating_ledger.domain import match
from rating_ledger.domain.calendar import rules_at
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.match import Move, Side
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import Approach, State, cross_boundary, is_placed, settle
from rating_ledger.domain.values import DAY_US, from_us, plain
from rating_ledger.projections.chunks import KitTape
from rating_ledger.projections.engine import Engine
from rating_ledger.projections.receipts import points, why_unrated
from rating_ledger.projections.replay import KitReplay, Timeline, Trace
from rating_ledger.projections.roster import Roster
from rating_ledger.projections.tape import Column, Tape

Kind = Literal["match", "voided", "unrated", "decay", "season", "rules", "import", "adjustment"]


@dataclass(slots=True)
class Line:
    """`rating` and `placed` are as they stood after this line. `position` is its event's, if it has one."""

    at: datetime
    kind: Kind
    delta: float
    rating: float
    placed: bool = False
    position: int | None = None
    note: str = ""
    opponent: str | None = None
    opponent_placed: bool | None = None  # Before the match.
    result: str | None = None
    corrected: bool = False
    match_id: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class HeadToHead:
    opponent: str
    wins: int
    losses: int
    draws: int
    points: float


@dataclass(frozen=True)
class Cause:
    """A correcting event, and the points that it made to the rating."""

    record: Recorded
    delta: float
    own: bool  # Whether it is about this player, or reached them through others.


@dataclass(frozen=True)
class Since:
    """shown_then + corrections + new_play = the rating now."""

    position: int
    shown_then: float
    corrections: float
    new_play: float
    causes: list[Cause]


@dataclass
class Statement:
    """`start` plus every line's `delta` is `rating`."""

    player: str
    kit: str
    start: float
    rating: float
    lines: list[Line] = field(repr=False)
    peak: float
    peak_at: datetime | None
    head_to_head: HeadToHead | None = None
    since: Since | None = None

    def against(self, opponent: str) -> HeadToHead:
        games = [line for line in self.lines if line.kind == "match" and line.opponent == opponent]
        counts = [sum(line.result == result for line in games) for result in ("win", "loss", "draw")]
        return HeadToHead(opponent, counts[0], counts[1], counts[2], plain(sum(line.delta for line in games)))


def statement_of(
    engine: Engine, tape: KitTape, timeline: Timeline, player: str, most_lines: int | None
) -> Statement | None:
    slot = tape.roster.slot_of(player)
    assert slot is not None
    replay, own = KitReplay(engine, timeline, tape.roster.size, follow=slot), []
    for chunk in tape.chunks:
        if chunk.first < timeline.until:
            rows = chunk.read()
            watched = ((rows.a == slot) | (rows.b == slot)) & rows.standing_at(timeline.known_at)
            replay.play(rows, watched)
            own.append(rows.take(np.flatnonzero(watched)))
    state = State(*replay.finish().states[slot].item())
    rows = Tape.joined(own)
    rows = rows.take(slice(rows.rows_before(timeline.until)))
    if not rows.size:
        return None
    trace = Trace.joined(replay.traces)
    if most_lines and rows.size > most_lines:
        kept = _outline(rows, trace, slot, timeline.rules, most_lines)
        rows, trace = rows.take(np.isin(rows.origin, kept)), trace.take(np.isin(trace.rows.origin, kept))
    sides = trace.by_origin()
    lines = [*_row_lines(rows, slot, sides, tape.roster, timeline), *_boundary_lines(replay)]
    if state.begun:
        lines += _decay_line(timeline.rules, settle(settings_of(timeline.rules), state, timeline.settled_us))
    lines.sort(key=lambda line: (line.at, line.position or 0))

    first = next(iter(sides.values()), None)
    first_row = rows.origin.tolist().index(next(iter(sides))) if first else 0
    start = plain(first[int(rows.a[first_row] != slot)].approach.carried if first else timeline.rules.start)
    rating, placed = start, False
    for line in lines:
        if line.kind in ("voided", "unrated"):
            line.rating, line.placed = rating, placed
        rating, placed = line.rating, line.placed
    peak = max((line for line in lines if line.kind not in ("voided", "unrated")), key=_rating, default=None)
    return Statement(player, tape.kit, start, rating, lines, peak.rating if peak else start, peak.at if peak else None)


def _outline(rows: Tape, trace: Trace, slot: int, rules: RuleSet, most: int) -> Column:
    """The origins of the latest rows and rulings, an even sample of the rest, and the first and highest ratings."""
    every, traced = np.arange(rows.size), np.flatnonzero(np.isin(rows.origin, trace.rows.origin))
    rulings = every[(rows.kind >= match.IMPORT) | (rows.born != rows.origin)]
    kept = np.concatenate([rulings[-most // 4 :], every[-most // 4 :], every[:: 2 * rows.size // most + 1]])
    if len(traced):
        own = 2 * np.arange(len(traced)) + (trace.rows.a != slot)
        after = trace.moves[own, Move._fields.index("after")]
        placed = is_placed(settings_of(rules), trace.approaches[own, Approach._fields.index("season_games")] + 1)
        notable = np.array([0, after.argmax(), np.where(placed, after, -np.inf).argmax()])
        # A row that took no effect shows the rating left by the last that did.
        last_effective = np.maximum(traced.searchsorted(kept, "right") - 1, 0)
        kept = np.concatenate([kept, traced[notable], traced[last_effective]])
    origins: Column = rows.origin[kept]
    return origins


def _rating(line: Line) -> float:
    return line.rating


def _row_lines(
    rows: Tape, slot: int, sides: dict[int, tuple[Side, Side]], roster: Roster, timeline: Timeline
) -> Iterator[Line]:
    opponents = roster.players_in(np.where(rows.a == slot, rows.b, rows.a))
    for opponent, *row in zip(opponents, *[column.tolist() for column in rows], strict=True):
        at_us, value, origin, born, _, a, b, _, season_games, kind = row
        rules = rules_at(timeline.eras, (at_us, origin))
        line = Line(from_us(at_us), "match", 0, 0, position=origin, corrected=born != origin)
        if a != b:
            line.opponent, played = opponent, kind % match.VOIDED
            if played != match.ABORTED:
                line.result = "draw" if played >= match.DRAW else "win" if a == slot else "loss"
        if origin not in sides:
            line.kind = "voided" if kind >= match.VOIDED else "unrated"
            line.note = "" if kind >= match.VOIDED else why_unrated(rules, kind, value) or ""
            yield line
            continue
        approach, move = sides[origin][a != slot]
        if kind == match.IMPORT:
            line.kind, approach = "import", _as_ticked(rules, approach, timeline, (at_us, origin))
        elif kind == match.ADJUSTMENT:
            line.kind, season_games = "adjustment", int(approach.season_games)
        else:
            season_games, other = int(approach.season_games) + 1, sides[origin][a == slot].approach
            line.opponent_placed = is_placed(settings_of(rules), int(other.season_games))
            if stopped := approach.before + move.wanted - move.after:
                line.note = f"{points(abs(stopped))} held by the {'ceiling' if stopped > 0 else 'floor'}"
            line.note = "title match" if move.summit == match.TITLE_WON else line.note
        yield from _decay_line(rules, approach)
        line.delta, line.rating = plain(move.after - approach.before), plain(move.after)
        line.placed = is_placed(settings_of(rules), season_games)
        yield line


def _as_ticked(rules: RuleSet, approach: Approach, timeline: Timeline, moment: tuple[int, int]) -> Approach:
    """An import settles nothing, so only the decay that earlier ticks settled comes before it."""
    idle_since = int(approach.idle_since_us)
    state = State(approach.carried, idle_since, season_games=int(approach.season_games), begun=1)
    state.settled_days = int(approach.settled_days)
    last_tick = max((tick[0] for tick in timeline.calendar.ticks if tick < moment), default=idle_since)
    return settle(settings_of(rules), state, last_tick)


def _boundary_lines(replay: KitReplay) -> Iterator[Line]:
    for state, rules, ((at_us, position), new_rules, season) in replay.crossings:
        if state.begun:
            approach = cross_boundary(settings_of(rules), settings_of(new_rules), state, at_us, season is not None)
            yield from _decay_line(rules, approach)
            delta, placed = plain(state.rating - approach.before), is_placed(settings_of(new_rules), state.season_games)
            note = f"{season} ended" if season else "the rules changed"
            yield Line(
                from_us(at_us), "season" if season else "rules", delta, plain(state.rating), placed, position, note
            )


def _decay_line(rules: RuleSet, approach: Approach) -> list[Line]:
    """One line for a whole idle spell, dated at the end of the last day that was settled."""
    if approach.before == approach.carried:
        return []
    at = from_us(int(approach.idle_since_us) + int(approach.idle_days) * DAY_US)
    delta, placed = plain(approach.before - approach.carried), is_placed(settings_of(rules), int(approach.season_games))
    return [Line(at, "decay", delta, plain(approach.before), placed, note=f"idle for {approach.idle_days:.0f} days")]
