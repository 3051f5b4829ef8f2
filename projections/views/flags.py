"""Matches that deserve a look. A flag is a pointer, never a verdict, and changes no rating."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from rating_ledger.domain import kinds
from rating_ledger.domain.calendar import Moment, rules_at
from rating_ledger.domain.events import FlagKind, Recorded
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import DAWN_US, DUSK_US, HOUR_US, from_us
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Watch, by_origin, replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape, joined
from rating_ledger.projections.tape.merging import Merger, WholeKit
from rating_ledger.projections.views.naming import Name
from rating_ledger.projections.views.receipts import player_result

_SHORT_TIMEOUT = 0.95  # Of the time limit. A server's timer is never exact.


@dataclass(slots=True)
class Flag:
    kind: FlagKind
    at: datetime
    kit: str
    players: tuple[str, ...]
    detail: str
    position: int
    match_id: str = ""
    dismissal: Recorded | None = None


class Played:
    """Matches of a kit that were played out and are not voided: all those of a span of time, and perhaps others."""

    def __init__(self, stored: KitTape, timeline: Timeline, since_us: int = DAWN_US, until_us: int = DUSK_US) -> None:
        chunks = [chunk for chunk in stored.chunks if chunk.last.at_us >= since_us and chunk.first.at_us <= until_us]
        tape = Merger(WholeKit.of(stored), stored.roster.size, timeline)(joined(chunks))
        self.kit, self.roster, self._timeline, self._stored = stored.kit, stored.roster, timeline, stored
        self.tape = tape.take(np.flatnonzero(tape.known_at(timeline.known_at) & kinds.was_played(tape.rows.kind)))
        self._eras = [era.rules.of(stored.kit) for era in timeline.eras]
        self._starts = self.tape.first_participants()

    def own_flags(self, engine: Engine, name: Name) -> list[Flag]:
        """Those that need no other kit."""
        return [*self._quick_promotions(engine), *self._by_the_clock(), *self._late(), *self._banned(name)]

    def flag(self, kind: FlagKind, row: int, detail: str) -> Flag:
        at_us, origin = self.tape.moment(row)
        return Flag(kind, from_us(at_us), self.kit, self._players(row), detail, origin)

    def by_row(self, by_era: Sequence[float | None]) -> Column:
        """For each row, the value of its era, where None is no limit."""
        return self.tape.by_era(self._timeline.eras, [np.inf if value is None else value for value in by_era])

    def line_ups(self) -> Column:
        """A sum of 64-bit hashes for each row. Numbering everyone across kits would take longer than all the rest."""
        slots = self.tape.participants.player
        if len(slots) < self.roster.size:
            hashes = np.fromiter(map(hash, self.roster.players_in(slots)), np.int64, len(slots))
        else:
            hashes = np.fromiter(map(hash, self.roster.players), np.int64, self.roster.size).take(slots)
        return np.add.reduceat(hashes, self._starts)

    def _players(self, row: int) -> tuple[str, ...]:
        slots = self.tape.participants.player[self._starts[row] :][: self.tape.rows.headcount[row]]
        return tuple(self.roster.players_in(slots))

    def _quick_promotions(self, engine: Engine) -> Iterator[Flag]:
        rows, shortest = self.tape.rows, max(rules.min_duration for rules in self._eras)
        if not len(quick := rows.origin[kinds.was_deserted(rows.kind) & (rows.value < shortest)]):
            return
        traces = replay(engine, Window.whole(self._stored), self._timeline, Watch.of_origins(quick.tolist())).traces
        for step in by_origin(traces[traces["after"] > traces["before"]]).values():
            moment, duration = Moment(step[0].at_us, step[0].origin), step[0].value
            rules = rules_at(self._timeline.eras, moment).of(self.kit)
            promoted = [result for trace in step if (result := player_result(rules, "", trace)).promoted]
            if promoted and duration < rules.min_duration:
                detail = f"promoted to {promoted[0].tier} by a disconnect after {duration:g} s"
                yield self.flag("disconnect_promotion", self.tape.rows_before(moment), detail)

    def _by_the_clock(self) -> Iterator[Flag]:
        durations, limits = self.tape.rows.value, self.by_row([rules.max_duration for rules in self._eras])
        is_timeout = np.isin(self.tape.rows.kind, [kinds.TIMEOUT, kinds.TIMEOUT_WITH_LEAVERS])
        for row in _where((durations > limits) & ~is_timeout):
            yield self.flag("overtime", row, f"lasted {durations[row]:g} s; the limit is {limits[row]:g} s")
        for row in _where(is_timeout & (durations < _SHORT_TIMEOUT * limits) & np.isfinite(limits)):
            yield self.flag(
                "short_timeout", row, f"timed out after {durations[row]:g} s; the limit is {limits[row]:g} s"
            )
        for row in _where((durations >= limits) & (self.tape.rows.kind == kinds.WON_WITH_LESS_DAMAGE)):
            yield self.flag("less_damage", row, "won at the time limit with less damage")

    def _late(self) -> Iterator[Flag]:
        start = 0
        for end, season in self._timeline.calendar.seasons.items():
            stop = self.tape.rows_before(end)
            for row in _where(self.tape.rows.origin[start:stop] > end.position):
                yield self.flag("after_season", start + row, f"arrived after {season} had ended")
            start = stop

    def _banned(self, name: Name) -> Iterator[Flag]:
        """Matches that were reported, or played, while a ban was in force."""
        calendar = self._timeline.calendar
        slots = self.roster.slots_of(map(calendar.accounts.of, calendar.ban_spells))
        for row in _where(self.tape.involving(list(slots.values()))):
            at_us, origin = self.tape.moment(row)
            for player in self._players(row):
                if any(spell.covers(at_us, origin) for spell in calendar.spells_of(player)):
                    yield self.flag("banned_player", row, f"{name(player)} was banned when it was played or reported")


def rematches(kits: Sequence[Played], timeline: Timeline) -> Iterator[Flag]:
    """Meetings past the hourly limit, counted over all kits."""
    if not kits:
        return
    pair = np.concatenate([kit.line_ups() for kit in kits])
    at_us = np.concatenate([kit.tape.rows.at_us for kit in kits])
    origin = np.concatenate([kit.tape.rows.origin for kit in kits])
    limits = [era.rules.rematches_per_hour for era in timeline.eras]
    allowed = np.concatenate([kit.by_row(limits) for kit in kits]).astype(np.int64)

    # Few pairs ever meet that often, so only those are put in order.
    ordered, least = np.sort(pair), min(limits)
    often = np.flatnonzero(_among(pair, ordered[least:][ordered[least:] == ordered[:-least]]))
    order = often[np.lexsort((origin[often], at_us[often], pair[often]))]
    back = np.arange(len(order)) - allowed[order]
    earlier = order[np.maximum(back, 0)]
    too_many = (back >= 0) & (pair[earlier] == pair[order]) & (at_us[order] - at_us[earlier] < HOUR_US)
    starts = np.cumsum([0, *(kit.tape.size for kit in kits)])
    for row in order[too_many].tolist():
        index = int(starts.searchsorted(row, "right")) - 1
        detail = f"they had already met {allowed[row]} times in the last hour"
        yield kits[index].flag("rematch", row - starts[index], detail)


def _among(hashes: Column, few: Column) -> Column:
    """Whether each may be one of `few`. Going by the last bits lets a few others through, and saves a sort."""
    table = np.zeros(1 << 22, bool)
    table[few % len(table)] = True
    found: Column = table.take(hashes & (len(table) - 1))
    return found


def _where(mask: Column) -> list[int]:
    rows: list[int] = np.flatnonzero(mask).tolist()
    return rows
