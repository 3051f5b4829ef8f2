"""Matches that deserve a look. A flag is a pointer, never a verdict, and changes no rating."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from rating_ledger.domain import match
from rating_ledger.domain.calendar import rules_at
from rating_ledger.domain.events import PlayerBanned, PlayerRuling
from rating_ledger.domain.values import DUSK_US, HOUR_US, from_us, to_us
from rating_ledger.projections.chunks import KitTape
from rating_ledger.projections.engine import Engine
from rating_ledger.projections.receipts import player_result
from rating_ledger.projections.replay import KitReplay, Timeline
from rating_ledger.projections.tape import ALIVE, Column, Tape

FlagKind = Literal[
    "rematch", "disconnect_promotion", "overtime", "short_timeout", "less_damage", "banned_player", "after_season"
]
_SHORT_TIMEOUT = 0.95  # Of the time limit. A server's timer is never exact.


@dataclass(slots=True)
class Flag:
    kind: FlagKind
    at: datetime
    kit: str
    players: tuple[str, str]
    detail: str
    position: int
    match_id: str = ""


@dataclass(frozen=True)
class Played:
    """A kit's matches that were played out and are not voided, with the flags that need no other kit."""

    tape: KitTape
    rows: Tape
    flags: list[Flag]

    def flag(self, kind: FlagKind, row: int, detail: str) -> Flag:
        rows, players = self.rows, self.tape.roster.players
        at_us, origin = rows.moment(row)
        return Flag(kind, from_us(at_us), self.tape.kit, (players[rows.a[row]], players[rows.b[row]]), detail, origin)


def played_in(engine: Engine, tape: KitTape, timeline: Timeline) -> Played:
    replay, kept = KitReplay(engine, timeline, tape.roster.size), []
    shortest = max(era.rules.min_duration for era in timeline.eras)
    for chunk in tape.chunks:
        rows = chunk.read()
        replay.play(rows, (rows.kind == match.DISCONNECT) & (rows.value < shortest))
        kept.append(rows.take(np.flatnonzero(rows.standing_at(timeline.known_at) & (rows.kind < match.ABORTED))))
    played = Played(tape, Tape.joined(kept), [])
    rows = played.rows
    for trace in replay.traces:
        for index, (winner, _) in enumerate(trace.by_origin().values()):
            moment, duration = trace.rows.moment(index), trace.rows.value[index]
            rules = rules_at(timeline.eras, moment)
            if duration < rules.min_duration and (result := player_result(rules, "", winner)).promoted:
                detail = f"promoted to {result.tier} by a disconnect after {duration:g} s"
                played.flags.append(played.flag("disconnect_promotion", rows.rows_before(moment), detail))

    limits = _by_row(rows, timeline, [era.rules.max_duration for era in timeline.eras])
    is_timeout = (rows.kind == match.TIMEOUT_WIN) | (rows.kind == match.TIMEOUT_DRAW)
    for row in _where((rows.value > limits) & ~is_timeout):
        played.flags.append(
            played.flag("overtime", row, f"lasted {rows.value[row]:g} s; the limit is {limits[row]:g} s")
        )
    for row in _where(is_timeout & (rows.value < _SHORT_TIMEOUT * limits) & np.isfinite(limits)):
        detail = f"timed out after {rows.value[row]:g} s; the limit is {limits[row]:g} s"
        played.flags.append(played.flag("short_timeout", row, detail))
    for row in _where((rows.value >= limits) & (rows.kind == match.WIN_WITH_LESS_DAMAGE)):
        played.flags.append(played.flag("less_damage", row, "won at the time limit with less damage"))
    start = 0
    for moment, season in timeline.calendar.seasons.items():
        stop = rows.rows_before(moment)
        for row in _where(rows.origin[start:stop] > moment[1]):
            played.flags.append(played.flag("after_season", start + row, f"arrived after {season} had ended"))
        start = stop
    played.flags.extend(_banned_play(played, timeline))
    return played


def rematches(kits: Sequence[Played], timeline: Timeline) -> Iterator[Flag]:
    """Meetings past the hourly limit, counted over all kits."""
    if not kits:
        return
    pairs = []
    for kit in kits:
        # A sum of 64-bit hashes stands for a pair. Numbering everyone across kits would take longer than all the rest.
        hashes = np.fromiter(map(hash, kit.tape.roster.players), np.int64, kit.tape.roster.size)
        pairs.append(hashes.take(kit.rows.a) + hashes.take(kit.rows.b))
    pair = np.concatenate(pairs)
    at_us, origin = (np.concatenate([getattr(k.rows, name) for k in kits]) for name in ("at_us", "origin"))
    limits = [era.rules.rematches_per_hour for era in timeline.eras]
    allowed = np.concatenate([_by_row(kit.rows, timeline, limits) for kit in kits]).astype(np.int64)

    # Few pairs ever meet that often, so only those are put in order.
    ordered, least = np.sort(pair), min(limits)
    often = np.flatnonzero(_among(pair, ordered[least:][ordered[least:] == ordered[:-least]]))
    order = often[np.lexsort((origin[often], at_us[often], pair[often]))]
    back = np.arange(len(order)) - allowed[order]
    earlier = order[np.maximum(back, 0)]
    too_many = (back >= 0) & (pair[earlier] == pair[order]) & (at_us[order] - at_us[earlier] < HOUR_US)
    starts = np.cumsum([0, *(kit.rows.size for kit in kits)])
    for row in order[too_many].tolist():
        index = int(starts.searchsorted(row, "right")) - 1
        detail = f"they had already met {allowed[row]} times in the last hour"
        yield kits[index].flag("rematch", row - starts[index], detail)


def _banned_play(played: Played, timeline: Timeline) -> Iterator[Flag]:
    """Matches that were reported, or played, while a ban was in force."""
    spells: dict[str, list[list[int]]] = {}
    for record in timeline.calendar.records:
        position, recorded_at, event = record.position, record.recorded_at, record.event
        if isinstance(event, PlayerRuling) and played.tape.roster.slot_of(event.player) is not None:
            own = spells.setdefault(event.player, [])
            is_banned = bool(own) and own[-1][1] == ALIVE
            if isinstance(event, PlayerBanned) and not is_banned:
                own.append([position, ALIVE, to_us(recorded_at), DUSK_US])
            elif not isinstance(event, PlayerBanned) and is_banned:
                own[-1][1], own[-1][3] = position, to_us(recorded_at)
    if not spells:
        return
    rows, roster = played.rows, played.tape.roster
    slots = np.array(list(map(roster.slot_of, spells)))
    for row in _where(np.isin(rows.a, slots) | np.isin(rows.b, slots)):
        at_us, origin = rows.moment(row)
        for player in (roster.players[rows.a[row]], roster.players[rows.b[row]]):
            if any(p < origin < q or s <= at_us < t for p, q, s, t in spells.get(player, ())):
                yield played.flag("banned_player", row, f"{player} was banned when it was played or reported")


def _among(hashes: Column, few: Column) -> Column:
    """Whether each may be one of `few`. Going by the last bits lets a few others through, and saves a sort."""
    table = np.zeros(1 << 22, bool)
    table[few % len(table)] = True
    found: Column = table.take(hashes & (len(table) - 1))
    return found


def _by_row(rows: Tape, timeline: Timeline, by_era: Sequence[float | None]) -> Column:
    """For each row, the value of its era."""
    edges = [0, *(rows.rows_before(era.start) for era in timeline.eras[1:]), rows.size]
    return np.repeat(np.array([np.inf if value is None else value for value in by_era], float), np.diff(edges))


def _where(mask: Column) -> list[int]:
    rows: list[int] = np.flatnonzero(mask).tolist()
    return rows
