"""A standing's statement: every line that moved its rating, from a trace of the fold."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from rating_ledger.domain import kinds, ladder
from rating_ledger.domain.calendar import Moment, rules_at
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import is_placed
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import LOSS, NO_PLACE, Trace
from rating_ledger.domain.values import DAY_US, from_us, plain
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Watch, by_origin, replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape, joined
from rating_ledger.projections.views.receipts import RESULTS, is_left_placed, points, was_placed, why_unrated

Kind = Literal["match", "voided", "unrated", "decay", "season", "rules", "import", "adjustment"]
_KINDS: dict[int, Kind] = {
    kinds.VOIDED: "voided",
    kinds.IMPORT: "import",
    kinds.ADJUSTMENT: "adjustment",
    kinds.SEASON_END: "season",
    kinds.RULE_CHANGE: "rules",
}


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
    opponent: str | None = None  # If there was just one.
    opponent_placed: bool | None = None  # Whether everyone else in the match was, before it.
    result: str | None = None
    corrected: bool = False
    match_id: str | None = None
    reason: str | None = None
    deviation: float | None = None
    place: int | None = None
    teammates: tuple[str, ...] = ()
    opponents: tuple[str, ...] = ()  # Best first.
    lost_to: int = 0  # How many of the first of those finished ahead of the player,
    beat: int = 0  # and how many of the last behind.
    played_as: str | None = None  # The id that was reported, if it is not the account's own.

    def result_against(self, opponent: str) -> str:
        index = self.opponents.index(opponent)
        return "loss" if index < self.lost_to else "win" if index >= len(self.opponents) - self.beat else "draw"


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
    was_rated: (
        bool  # If not, nothing of this standing had been recorded, and `shown_then` is only where it would start.
    )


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
        games = [line for line in self.lines if line.kind == "match" and opponent in line.opponents]
        wins, losses, draws = (
            sum(line.result_against(opponent) == result for line in games) for result in ("win", "loss", "draw")
        )
        return HeadToHead(opponent, wins, losses, draws, plain(sum(line.delta for line in games)))


class Steps:
    """All that happened to one standing. Only the steps that are asked for are made into lines."""

    def __init__(self, engine: Engine, tape: KitTape, timeline: Timeline, player: str) -> None:
        slot = tape.roster.slot_of(player)
        assert slot is not None
        self.tape, self.timeline, self.player, self.slot = tape, timeline, player, slot
        self.traces = replay(engine, Window.whole(tape), timeline, Watch.of_player(slot)).traces
        self.own = self.traces[self.traces["slot"] == slot]

    def statement(self, most_lines: int | None = None) -> Statement:
        if most_lines and np.count_nonzero(self.own["kind"] < kinds.SEASON_END) > most_lines:
            return self.excerpt(_outline(self.own, self.timeline.rules.of(self.tape.kit), most_lines))[0]
        return self._statement(self.traces)[0]

    def newest_first(self, since_us: int, until_us: int, vs: str | None, matches_only: bool) -> Column:
        """The indexes of the steps that have a line, within a span of time and perhaps against one opponent."""
        own = self.own
        is_wanted = (since_us <= own["at_us"]) & (own["at_us"] <= until_us)
        is_wanted &= (
            kinds.is_match(own["kind"])
            if matches_only
            else (own["kind"] != kinds.DECAY) | (own["before"] != own["carried"])
        )
        if vs is not None:
            theirs = self.traces[np.isin(self.traces["slot"], list(self.tape.roster.slots_of([vs]).values()))]
            together = np.isin(own["origin"], theirs["origin"])
            together[together] = own["side"][together] != theirs["side"]
            is_wanted &= together
        return np.flatnonzero(is_wanted)[::-1]

    def excerpt(self, indexes: Column) -> tuple[Statement, list[bool]]:
        """A statement that has some steps and what they lead on from; and for each line, whether it is of those."""
        effective = np.flatnonzero(self.own["took_effect"])
        earlier = effective[np.maximum(effective.searchsorted(indexes) - 1, 0)] if len(effective) else effective
        needed = self.own["origin"][np.concatenate([indexes, earlier])]
        statement, origins = self._statement(self.traces[np.isin(self.traces["origin"], needed)])
        return statement, np.isin(origins, self.own["origin"][indexes]).tolist()

    def _statement(self, traces: Column) -> tuple[Statement, list[int]]:
        """With the origin of each line's step."""
        own, kit, timeline, slots = self.own, self.tape.kit, self.timeline, np.unique(traces["slot"])
        names = dict(zip(slots.tolist(), self.tape.roster.players_in(slots), strict=True))
        steps = by_origin(traces).items()
        found = [(line, origin) for origin, step in steps for line in _lines(step, self.slot, names, timeline, kit)]
        found.sort(key=lambda each: (each[0].at, each[0].position or 0))
        lines = [line for line, _ in found]
        _add_merged_ids(lines, self.tape, timeline, self.player)
        start = plain(next(iter(own["carried"][own["took_effect"]][:1].tolist()), timeline.rules.of(kit).start))
        rating, placed = start, False
        for line in lines:
            if line.kind in ("voided", "unrated"):
                line.rating, line.placed = rating, placed
            rating, placed = line.rating, line.placed
        counted = (line for line in lines if line.kind not in ("voided", "unrated"))
        peak = max(counted, key=attrgetter("rating"), default=None)
        highest = (peak.rating, peak.at) if peak else (start, None)
        return Statement(self.player, kit, start, rating, lines, *highest), [origin for _, origin in found]


def _add_merged_ids(lines: list[Line], tape: KitTape, timeline: Timeline, player: str) -> None:
    if others := tape.roster.slots_of(timeline.calendar.accounts.ids(player)[1:]):
        rows, played_as = joined(tape.chunks), dict[int | None, str]()
        for other, slot in others.items():
            is_theirs = rows.involving([slot]) & rows.known_at(timeline.known_at)
            played_as |= dict.fromkeys(rows.rows.origin[is_theirs].tolist(), other)
        for line in lines:
            line.played_as = played_as.get(line.position)


def _outline(own: Column, rules: RuleSet, most: int) -> Column:
    """The indexes of the latest rows and rulings, an even sample of the rest, and the highest ratings."""
    from_calendar = own["kind"] >= kinds.SEASON_END
    rows, effective = np.flatnonzero(~from_calendar), np.flatnonzero(own["took_effect"])
    rulings = np.flatnonzero(~from_calendar & ((own["kind"] >= kinds.VOIDED) | (own["known_from"] != own["origin"])))
    kept = np.concatenate([rulings[-most // 4 :], rows[-most // 4 :], rows[:: 4 * len(rows) // most + 1]])
    if len(effective):
        after = own["after"][effective]
        placed = is_placed(settings_of(rules), own["season_games"][effective], own["deviation_after"][effective])
        notable: list[Any] = [0, after.argmax(), np.where(placed, after, -np.inf).argmax()]
        kept = np.concatenate([kept, effective[notable], np.flatnonzero(from_calendar)])
    return kept


def _lines(step: list[Trace], slot: int, names: Mapping[int, str], timeline: Timeline, kit: str) -> Iterator[Line]:
    """Any decay that the step settled, and then the step itself."""
    own = next(trace for trace in step if trace.slot == slot)
    moment = Moment(own.at_us, own.origin)
    rules = (timeline.rules if own.kind == kinds.DECAY else rules_at(timeline.eras, moment)).of(kit)
    if own.took_effect and own.before != own.carried:
        # One line stands for a whole idle spell, dated at the end of the last day that was settled.
        rules_before = rules_at(timeline.eras, Moment(own.at_us, own.origin - 1)).of(kit) if own.origin else rules
        placed = was_placed(rules_before, own)
        at, delta = from_us(own.idle_since_us + own.idle_days * DAY_US), plain(own.before - own.carried)
        yield Line(at, "decay", delta, plain(own.before), placed, note=f"idle for {own.idle_days} days")
    if own.kind == kinds.DECAY:
        return

    line = Line(from_us(own.at_us), _KINDS.get(own.kind, "match"), 0, 0, position=own.origin)
    line.corrected = own.known_from > own.origin
    if own.took_effect:
        line.delta, line.rating = plain(own.after - own.before), plain(own.after)
        line.placed, line.deviation = is_left_placed(rules, own), own.deviation_after if rules.has_deviation else None
    if own.kind == kinds.SEASON_END:
        line.note = f"{timeline.calendar.seasons[moment]} ended"
    elif own.kind == kinds.RULE_CHANGE:
        line.note = "the rules changed"
    elif kinds.is_match(own.kind):
        _add_others(line, own, step, names)
        if own.took_effect:
            line.opponent_placed = all(was_placed(rules, other) for other in step if other is not own)
            line.note = "; ".join(filter(None, [line.note, _remark(own)]))
        elif own.kind != kinds.VOIDED:
            line.kind, line.note = "unrated", why_unrated(rules, own.kind, own.value) or ""
    yield line


def _add_others(line: Line, own: Trace, step: list[Trace], names: Mapping[int, str]) -> None:
    """It reads only places, so that a match which was not rated has its result too."""
    opponents = sorted([other for other in step if other.side != own.side], key=attrgetter("place"))
    line.opponents = tuple([names[other.slot] for other in opponents])
    line.opponent = line.opponents[0] if len(opponents) == 1 else None
    if len(step) > len(opponents) + 1:
        line.teammates = tuple(names[other.slot] for other in step if other.side == own.side and other is not own)
    if own.place != NO_PLACE:
        places = [other.place for other in opponents]
        line.place, line.lost_to = own.place, bisect_left(places, own.place)
        line.beat = len(places) - bisect_right(places, own.place)
        line.result = RESULTS[LOSS if own.left else ladder.result_of(own.place, *sorted([own.place, places[0]]))]
    if own.left:
        line.note, line.lost_to, line.beat = "left early", len(opponents), 0


def _remark(own: Trace) -> str:
    if own.won_title:
        return "title match"
    stopped = own.before + own.wanted - own.after
    return f"{points(abs(stopped))} held by the {'ceiling' if stopped > 0 else 'floor'}" if stopped else ""
