"""Checking the chain, and the derived data against a fresh replay. Each check raises at its first fault."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from math import floor
from typing import Any

import numpy as np
from sqlalchemy import Table, func, select

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.engines import each_kit
from rating_ledger.adapters.store.entries import Published, changed_since, due_entries, stored_entries
from rating_ledger.adapters.store.log import Log, recorded
from rating_ledger.adapters.store.names import all_names
from rating_ledger.adapters.store.reading_back import read_back
from rating_ledger.adapters.store.recorder import Head, LogRow, link
from rating_ledger.adapters.store.search import id_entries, name_entries
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.adapters.work import Work
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import LedgerError, quoted
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape import packing
from rating_ledger.projections.tape.chunks import Chunk, KitTape, joined
from rating_ledger.projections.tape.roster import in_id_order
from rating_ledger.projections.tape.sizes import Sizes, slices_of
from rating_ledger.projections.tape.snapshots import STATE, Snapshot
from rating_ledger.projections.views.world import Kit, World

_LAST_BITS = 1e-7  # By which another machine's arithmetic may differ.


class Fault(LedgerError):
    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(f"{message} `rating-ledger rebuild` mends this." if position is None else message)
        self.position = position


def linked(rows: Iterable[LogRow]) -> Iterator[LogRow]:
    """Pass the rows on, once each is seen to follow the one before."""
    expected, last_us, last = Head()
    for row in rows:
        position, stream, version, topic, recorded_us, actor, digest, payload = row
        expected += 1
        if position != expected:
            raise Fault(f"Position {expected} is missing: position {position} stands in its place.", expected)
        if digest != link(last, position, topic, recorded_us, actor, payload.encode()):
            raise Fault(f"Position {position} does not match its hash: it was changed or moved.", position)
        if recorded_us < last_us or version != position or stream != schema.STREAM:
            raise Fault(f"Position {position} is out of order, or from another stream.", position)
        last_us, last = recorded_us, digest
        yield row


def check_derived(log: Log, sizes: Sizes, work: Work) -> World:
    """The world that the log alone gives, once all that is stored is seen to equal it."""
    fresh: dict[str, KitTape] = {}
    indexed = 0

    def check_index(subjects: list[str], positions: list[int]) -> None:
        nonlocal indexed
        indexed, order = indexed + len(subjects), in_id_order(subjects)
        for part in slices_of(order):
            right = [(subjects[index], positions[index]) for index in order[part].tolist()]
            if absent := set(right).difference(log.filed_under([subject for subject, _ in right])):
                raise Fault(f"The index lacks position {min(position for _, position in absent)}.")

    for gathered in read_back(lambda: nullcontext(log), range(1, log.head.position + 1), sizes, work, check_index):
        for name, edits in gathered.items():
            if name not in fresh:
                # Slots may be in any order, since an account gets its own only when it is first needed.
                fresh[name] = KitTape(name, Tapes(log.session, sizes).load(name).roster, [])
            fresh[name] = fresh[name].amended(edits, sizes)
    _check_count(log, schema.subjects, indexed)

    work.progress("Comparing", 0, None)
    calendar = Calendar(list(map(recorded, log.calendar_from(1))))
    timeline, tables = Timeline.of(calendar, log.head.position), Tables(log.session, calendar, log.head.position)
    for name in set(tables.kits()) ^ set(fresh):
        raise Fault(f"The tape and the log disagree about whether kit {quoted(name)} exists.")
    stored = [Tapes(log.session, sizes).load(kit) for kit in fresh]
    world = World(
        timeline, each_kit(stored, lambda engine, tape: _check_tape(engine, tape, fresh.pop(tape.kit), timeline))
    )
    for table in (schema.chunks, schema.snapshots):
        _check_count(log, table, sum(len(tape.chunks) for tape in stored))
    for kit in world.by_kit.values():
        for part in slices_of(kit.standings.slots):
            right = kit.rows(kit.standings.slots[part])
            found = {row.player: row for row in tables.rows_in(kit.name, [row.player for row in right])}
            for row in right:
                if (there := found.get(row.player)) != row:
                    name = f"standing of {quoted(row.player)} in {quoted(row.kit)}"
                    _check_fields(name, asdict(there) if there else None, asdict(row))
    _check_count(log, schema.standings, sum(kit.roster.size for kit in world.by_kit.values()))
    players = {player for kit in world.by_kit.values() for player in kit.roster.players}
    _check_entries(log, calendar, players)
    _check_search(log, players)
    return world


def _check_tape(engine: Engine, stored: KitTape, fresh: KitTape, timeline: Timeline) -> Kit:
    name, start = f"The tape of {quoted(stored.kit)}", 0
    expected = joined(fresh.chunks)
    named = fresh.roster.players_in(np.flatnonzero(np.bincount(expected.participants.player)))
    right = {*named, *timeline.calendar.accounts.ever_led_to(named)}
    if (stored.roster.size, len(stored.roster.players), set(stored.roster.players)) != (len(right), len(right), right):
        raise Fault(f"{name} has the wrong players.")
    replay = Replay(engine, Window.whole(fresh), timeline)
    if stored.size != expected.size or not all(chunk.size > 0 for chunk in stored.chunks):
        raise Fault(f"{name} has {stored.size} rows where the log gives {expected.size}.")
    for chunk in stored.chunks:
        rows = expected.part(start, start := start + chunk.size)
        if _contents(chunk) != _contents(Chunk.of(rows)):
            raise Fault(f"{name} differs from the log in the chunk that begins at position {rows.moment(0).position}.")
        if not (chunk.snapshot and _are_alike(chunk.snapshot(), replay.snapshot_before(rows))):
            raise Fault(f"{name} has the wrong standings before position {chunk.first.position}.")
        replay.play(rows)
    return Kit(stored.kit, fresh.roster, replay.finish().standings)


def _contents(chunk: Chunk) -> tuple[Any, ...]:
    return (
        chunk.id,
        chunk.effort,
        chunk.first,
        chunk.last,
        chunk.known_from,
        chunk.changed,
        packing.to_bytes(chunk.read()),
    )


def _are_alike(stored: Snapshot, right: Snapshot) -> bool:
    gaps = (stored.states[name].astype(float) - right.states[name] for name in STATE.names or ())
    return np.array_equal(stored.slots, right.slots) and all((abs(gap) < _LAST_BITS).all() for gap in gaps)


def _check_entries(log: Log, calendar: Calendar, players: set[str]) -> None:
    """The standings that they are made from have been checked."""
    counts = Counter({(board, points): n for board, points, n in log.session.rows(select(schema.board_counts))})
    everyone = sorted(players | changed_since(log.session, -1))
    for part in slices_of(everyone):
        due, stored = due_entries(log.session, calendar, everyone[part]), stored_entries(log.session, everyone[part])
        for player, board in due.keys() | stored.keys():
            found = stored.get((player, board))
            right = due.get((player, board), Published(banned=player in calendar.bans))
            if not found or found.shown != right:
                name = f"entry of {quoted(player)} on the {quoted(board) if board else 'overall'} board"
                _check_fields(name, found.shown._asdict() if found else None, right._asdict())
            if found and found.score is not None:
                counts[board, floor(found.score)] -= 1
    if any(counts.values()):
        raise Fault("The boards' rank counts are wrong.")


def _check_search(log: Log, players: set[str]) -> None:
    right = {*id_entries(players), *name_entries(all_names(log.session))}
    for _, player, _ in right.symmetric_difference(log.session.rows(select(schema.search))):
        raise Fault(f"The search index is wrong about {quoted(player)}.")


def _check_fields(name: str, stored: dict[str, Any] | None, right: dict[str, Any]) -> None:
    if stored is None:
        raise Fault(f"The {name} is missing.")
    for field, value in right.items():
        is_close = (
            isinstance(value, float) and isinstance(stored[field], float) and abs(stored[field] - value) < _LAST_BITS
        )
        if stored[field] != value and not is_close:
            raise Fault(f"The {name} has {field} {quoted(stored[field])} where the log gives {quoted(value)}.")


def _check_count(log: Log, table: Table, expected: int) -> None:
    if (found := log.session.value(select(func.count()).select_from(table))) != expected:
        raise Fault(f"The table {table.name} has {found} rows where the log gives {expected}.")
