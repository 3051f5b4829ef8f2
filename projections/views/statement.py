"""A standing's statement: every line that moved its rating, from a trace of the fold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from rating_ledger.domain import kinds, ladder
from rating_ledger.domain.calendar import Moment, rules_at
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import is_placed
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import NO_PLACE, TITLE_WON, Trace
from rating_ledger.domain.values import DAY_US, from_us, plain
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Watch, by_origin, replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.receipts import points, why_unrated

Kind = Literal["match", "voided", "unrated", "decay", "season", "rules", "import", "adjustment"]
_KINDS: dict[int, Kind] = {
    kinds.VOIDED: "voided",
    kinds.IMPORT: "import",
    kinds.ADJUSTMENT: "adjustment",
    kinds.SEASON_END: "season",
    kinds.RULE_CHANGE: "rules",
}
_RESULTS = {ladder.WIN: "win", ladder.DRAW: "draw", ladder.LOSS: "loss"}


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
        wins, losses, draws = (sum(line.result == result for line in games) for result in ("win", "loss", "draw"))
        return HeadToHead(opponent, wins, losses, draws, plain(sum(line.delta for line in games)))


def statement_of(
    engine: Engine, tape: KitTape, timeline: Timeline, player: str, most_lines: int | None
) -> Statement | None:
    slot = tape.roster.slot_of(player)
    assert slot is not None
    traces = replay(engine, Window.whole(tape), timeline, Watch.of_player(slot)).traces
    own = traces[traces["slot"] == slot]
    if not len(own):
        return None
    if most_lines and np.count_nonzero(own["kind"] < kinds.SEASON_END) > most_lines:
        traces = traces[np.isin(traces["origin"], _outline(own, timeline, most_lines))]
    slots = np.unique(traces["slot"])
    names = dict(zip(slots.tolist(), tape.roster.players_in(slots), strict=True))
    lines = [line for step in by_origin(traces).values() for line in _lines(step, slot, names, timeline)]
    lines.sort(key=lambda line: (line.at, line.position or 0))

    start = plain(next(iter(own["carried"][own["took_effect"]].tolist()), timeline.rules.start))
    rating, placed = start, False
    for line in lines:
        if line.kind in ("voided", "unrated"):
            line.rating, line.placed = rating, placed
        rating, placed = line.rating, line.placed
    peak = max(
        (line for line in lines if line.kind not in ("voided", "unrated")), key=attrgetter("rating"), default=None
    )
    return Statement(player, tape.kit, start, rating, lines, peak.rating if peak else start, peak.at if peak else None)


def _outline(own: Column, timeline: Timeline, most: int) -> Column:
    """The origins of the latest rows and rulings, an even sample of the rest, and the highest ratings."""
    from_calendar = own["kind"] >= kinds.SEASON_END
    rows, effective = np.flatnonzero(~from_calendar), np.flatnonzero(own["took_effect"])
    rulings = np.flatnonzero(~from_calendar & ((own["kind"] >= kinds.VOIDED) | (own["known_from"] != own["origin"])))
    kept = np.concatenate([rulings[-most // 4 :], rows[-most // 4 :], rows[:: 2 * len(rows) // most + 1]])
    if len(effective):
        after = own["after"][effective]
        placed = is_placed(settings_of(timeline.rules), own["season_games"][effective])
        notable: list[Any] = [0, after.argmax(), np.where(placed, after, -np.inf).argmax()]
        # A row that took no effect shows the rating left by the last that did.
        last_effective = np.maximum(effective.searchsorted(kept, "right") - 1, 0)
        kept = np.concatenate([kept, effective[notable], effective[last_effective], np.flatnonzero(from_calendar)])
    origins: Column = own["origin"][kept]
    return origins


def _lines(step: list[Trace], slot: int, names: Mapping[int, str], timeline: Timeline) -> Iterator[Line]:
    """Any decay that the step settled, and then the step itself."""
    own = next(trace for trace in step if trace.slot == slot)
    moment = Moment(own.at_us, own.origin)
    rules = timeline.rules if own.kind == kinds.DECAY else rules_at(timeline.eras, moment)
    if own.took_effect and own.before != own.carried:
        # One line stands for a whole idle spell, dated at the end of the last day that was settled.
        rules_before = rules_at(timeline.eras, Moment(own.at_us, own.origin - 1)) if own.origin else rules
        placed = is_placed(settings_of(rules_before), own.season_games_before)
        at, delta = from_us(own.idle_since_us + own.idle_days * DAY_US), plain(own.before - own.carried)
        yield Line(at, "decay", delta, plain(own.before), placed, note=f"idle for {own.idle_days} days")
    if own.kind == kinds.DECAY:
        return

    line = Line(from_us(own.at_us), _KINDS.get(own.kind, "match"), 0, 0, position=own.origin)
    line.corrected = own.known_from > own.origin
    if own.took_effect:
        line.delta, line.rating = plain(own.after - own.before), plain(own.after)
        line.placed = is_placed(settings_of(rules), own.season_games)
    if own.kind == kinds.SEASON_END:
        line.note = f"{timeline.calendar.seasons[moment]} ended"
    elif own.kind == kinds.RULE_CHANGE:
        line.note = "the rules changed"
    elif kinds.is_match(own.kind):
        opponent = next(trace for trace in step if trace.side != own.side)
        line.opponent = names[opponent.slot]
        if own.place != NO_PLACE:
            line.result = _RESULTS[ladder.result_of(own.place, *sorted([own.place, opponent.place]))]
        if own.took_effect:
            line.opponent_placed, line.note = is_placed(settings_of(rules), opponent.season_games_before), _remark(own)
        elif own.kind != kinds.VOIDED:
            line.kind, line.note = "unrated", why_unrated(rules, own.kind, own.value) or ""
    yield line


def _remark(own: Trace) -> str:
    if own.title == TITLE_WON:
        return "title match"
    stopped = own.before + own.wanted - own.after
    return f"{points(abs(stopped))} held by the {'ceiling' if stopped > 0 else 'floor'}" if stopped else ""
