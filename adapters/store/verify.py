"""Checking the chain, and the derived data against a fresh replay. Each check raises at its first fault."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import floor
from typing import Any

import numpy as np
from sqlalchemy import Table, func, select

from rating_ledger.adapters.kits import each_kit
from rating_ledger.adapters.store import schema
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.names import all_names
from rating_ledger.adapters.store.rebuild import read_back
from rating_ledger.adapters.store.recorder import Head, LogRow, link
from rating_ledger.adapters.store.search import id_entries, name_entries
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.adapters.work import Work
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import LedgerError, quoted
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.scores import score_of
from rating_ledger.domain.standing import STATE_FIELDS
from rating_ledger.projections.boards import OVERALL
from rating_ledger.projections.chunks import Chunk, KitTape, read_undo
from rating_ledger.projections.engine import Engine
from rating_ledger.projections.openings import slots_in
from rating_ledger.projections.replay import KitReplay, Timeline
from rating_ledger.projections.roster import Roster
from rating_ledger.projections.sizes import Sizes, slices_of
from rating_ledger.projections.tape import Column, Tape
from rating_ledger.projections.update import page_of
from rating_ledger.projections.world import KitState, World

_LAST_BITS = 1e-7  # By which another machine's arithmetic may differ.


class Fault(LedgerError):
    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message + " `rating-ledger rebuild` mends this." * (position is None))
        self.position = position


def linked(rows: Iterable[LogRow]) -> Iterator[LogRow]:
    """Pass the rows on, once each is seen to follow the one before."""
    expected, last_us, last = Head()
    for row in rows:
        position, stream, version, topic, recorded_us, actor, digest, payload = row
        expected += 1
        if position != expected:
            raise Fault(f"Position {expected} is missing: position {position} stands in its place.", expected)
        if digest != link(last, position, topic, recorded_us, actor, payload):
            raise Fault(f"Position {position} does not match its hash: it was changed or moved.", position)
        if recorded_us < last_us or version != position or stream != schema.STREAM:
            raise Fault(f"Position {position} is out of order, or from another stream.", position)
        last_us, last = recorded_us, digest
        yield row


def check_derived(log: Log, sizes: Sizes, work: Work) -> World:
    """The world that the log alone gives, once all that is stored is seen to equal it."""
    fresh: dict[str, KitTape] = {}
    records, indexed = list[Recorded](), 0
    for batch, gathered in read_back(log, sizes, work):
        subjects = set(batch.subjects())
        if absent := subjects.difference(log.about([subject for subject, _ in subjects])):
            raise Fault(f"The index lacks position {min(position for _, position in absent)}.")
        indexed += len(subjects)
        records += batch.calendar_records
        for kit, edits in gathered.items():
            fresh[kit] = fresh.get(kit, KitTape(kit, Roster(), [])).amended(edits, sizes)
    _check_count(log, schema.subjects, indexed)

    work.progress("Comparing", 0, None)
    calendar = Calendar(records)
    timeline, tables = Timeline.of(calendar, log.head.position), Tables(log.session, calendar, log.head.position)
    for kit in set(tables.kits()) ^ set(fresh):
        raise Fault(f"The tape and the log disagree about whether kit {quoted(kit)} exists.")
    stored = [Tapes(log.session, sizes).load(kit) for kit in fresh]
    world = World(
        timeline, each_kit(stored, lambda engine, tape: _check_tape(engine, tape, fresh.pop(tape.kit), timeline))
    )
    _check_count(log, schema.chunks, sum(len(tape.chunks) for tape in stored))
    _check_count(log, schema.openings, sum(chunk.undo is None for tape in stored for chunk in tape.chunks))
    for state in world.states.values():
        slots = np.arange(state.roster.size)
        for part in slices_of(slots):
            seats = state.seats(slots[part])
            found = tables.seats_in(state.kit, [seat.player for seat in seats])
            for seat in seats:
                _check_row(f"standing of {quoted(seat.player)} in {quoted(seat.kit)}", found.get(seat.player), seat)
    _check_count(log, schema.seats, sum(state.roster.size for state in world.states.values()))
    _check_boards(log, world)
    _check_search(log, world)
    return world


def _check_tape(engine: Engine, stored: KitTape, fresh: KitTape, timeline: Timeline) -> KitState:
    name = f"The tape of {quoted(stored.kit)}"
    try:
        if (stored.roster.size, stored.roster.players) != (fresh.roster.size, fresh.roster.players):
            raise Fault(f"{name} has the wrong players.")
        expected, start = Tape.joined([chunk.read() for chunk in fresh.chunks]), 0
        if stored.size != expected.size:
            raise Fault(f"{name} has {stored.size} rows where the log gives {expected.size}.")
        replay = KitReplay(engine, timeline, fresh.roster.size)
        for chunk in stored.chunks:
            rows = expected.take(slice(start, start + chunk.size))
            start += chunk.size
            if chunk.undo is None:
                if not _opens_with(chunk, rows, replay.states_before(rows.moment(0), slots_in(rows))):
                    raise Fault(f"{name} has the wrong standings before position {rows.origin[0]}.")
                replay.play(rows)
                right = Chunk.of(rows)
            else:
                right = page_of(replay, rows, fresh.roster, replay.play)
            seen, wanted = ((c.first, c.last, c.last_born, c.changed, c.read().to_bytes()) for c in (chunk, right))
            if seen != wanted or not _alike(sorted(read_undo([chunk]).items()), sorted(read_undo([right]).items())):
                raise Fault(f"{name} differs from the log in the chunk that begins at position {right.first[1]}.")
    except (ValueError, TypeError, IndexError):
        raise Fault(f"{name} cannot be read.") from None
    return KitState(stored.kit, fresh.roster, timeline.rules, replay.finish())


def _opens_with(chunk: Chunk, rows: Tape, right: Column) -> bool:
    if chunk.opening is None:
        return False
    stored = chunk.opening(rows).states
    ratings, counts = STATE_FIELDS[0], STATE_FIELDS[1:]
    return bool((abs(stored[ratings] - right[ratings]) < _LAST_BITS).all() and (stored[counts] == right[counts]).all())


def _check_boards(log: Log, world: World) -> None:
    stored = {row[:2]: row for row in log.session.rows(select(schema.boards))}
    counts = Counter({row[:2]: row[2] for row in log.session.rows(select(schema.board_counts))})
    for board in (OVERALL, *world.kits()):
        for player, rating in world.page(board, 0, world.total(board)):
            row = stored.pop((player, board), None)
            name = f"entry of {quoted(player)} on the {quoted(board) if board else 'overall'} board"
            _check_row(name, row, (player, board, score_of(rating), rating))
            counts[board, floor(row[2] if row else 0)] -= 1
    for player, board in stored:
        raise Fault(
            f"The {quoted(board) if board else 'overall'} board lists {quoted(player)}, who should not be on it."
        )
    if any(counts.values()):
        raise Fault("The boards' rank counts are wrong.")


def _check_search(log: Log, world: World) -> None:
    players = {player for state in world.states.values() for player in state.roster.players}
    right = {*id_entries(players), *name_entries(all_names(log.session))}
    for _, player, _ in right.symmetric_difference(log.session.rows(select(schema.search))):
        raise Fault(f"The search index is wrong about {quoted(player)}.")


def _check_row(name: str, stored: Any, right: Any) -> None:
    if stored != right and not _alike(stored, right):
        fields = getattr(right, "_fields", ("player", "board", "score", "rating"))
        pairs = zip(fields, stored or (), right, strict=False)
        wrong = [f"{field} {quoted(was)} where the log gives {quoted(be)}" for field, was, be in pairs if was != be]
        raise Fault(f"The {name} {'has ' + wrong[0] if wrong else 'is missing'}.")


def _alike(stored: Any, right: Any) -> bool:
    if isinstance(stored, tuple | list) and isinstance(right, tuple | list):
        return len(stored) == len(right) and all(map(_alike, stored, right))
    if isinstance(stored, float) and isinstance(right, float):
        return abs(stored - right) < _LAST_BITS
    return bool(stored == right)


def _check_count(log: Log, table: Table, expected: int) -> None:
    if (found := log.session.value(select(func.count()).select_from(table))) != expected:
        raise Fault(f"The table {table.name} has {found} rows where the log gives {expected}.")
