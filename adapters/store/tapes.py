"""Loading and saving each kit's chunks, their snapshots, and its roster."""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeVar

from sqlalchemy import case, delete, exists, select, tuple_

from rating_ledger.adapters.database.schema import chunks, rosters, snapshots
from rating_ledger.adapters.database.sql import Among, Session, given
from rating_ledger.domain import kinds
from rating_ledger.domain.calendar import DAWN, Moment
from rating_ledger.domain.errors import StoreError, quoted
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.tape import packing
from rating_ledger.projections.tape.chunks import Chunk, KitTape, merged, with_snapshot
from rating_ledger.projections.tape.edits import Edits
from rating_ledger.projections.tape.roster import Roster, packed
from rating_ledger.projections.tape.sizes import Sizes
from rating_ledger.projections.tape.snapshots import Snapshot
from rating_ledger.projections.tape.tape import Tape

T = TypeVar("T")
_c, _r = chunks.c, rosters.c
_CHUNKS = (
    select(
        *(column for column in _c if column is not _c.tape),
        case((_c.size <= 256, _c.tape)),  # Small tapes come with their headers; large ones are read as they are played.
        exists().where(snapshots.c.id == _c.id),
    )
    .where(Among(_c.kit, "kits"), tuple_(_c.last_us, _c.last_origin) >= tuple_(given("at_us"), given("position")))
    .order_by(_c.kit, _c.last_us, _c.last_origin)
)
_TAPE = select(_c.tape).where(_c.id == given("id"))
_SNAPSHOT = select(snapshots.c.states).where(snapshots.c.id == given("id"))
_DROP_CHUNKS = delete(chunks).where(Among(_c.id, "ids"))
DROP_SNAPSHOTS = delete(snapshots).where(Among(snapshots.c.id, "ids"))
_BLOCKS = select(_r.first_slot, _r.size, _r.players).where(_r.kit == given("kit")).order_by(_r.first_slot)
_BLOCKS_FROM = _BLOCKS.where(_r.first_slot + _r.size > given("slot"))
_BLOCKS_AT = _BLOCKS.where(Among(_r.first_slot, "starts"))
_kits = rosters.alias("kits")
_roster_size = select(_r.first_slot + _r.size).where(_r.kit == _kits.c.kit).order_by(_r.first_slot.desc()).limit(1)
_SIZES = select(_kits.c.kit, _roster_size.scalar_subquery()).where(Among(_kits.c.kit, "kits"), _kits.c.first_slot == 0)


@dataclass
class TapeChange:
    """What to store of a kit's tape. A chunk that is in both lists stays as it is."""

    kit: str
    old: Sequence[Chunk]
    new: Sequence[Chunk]
    first_new_slot: int = 0
    newcomers: Sequence[str] = ()


class Tapes:
    def __init__(self, session: Session, sizes: Sizes) -> None:
        self._session, self._sizes = session, sizes

    def load(self, kit: str, roster: Roster | None = None) -> KitTape:
        """A `roster` from an earlier transaction is brought up to date, which is cheaper than loading it."""
        blocks = self._session.rows(_BLOCKS_FROM, kit=kit, slot=roster.size if roster else 0)
        stored = Roster(sum(size for _, size, _ in blocks), [players for _, _, players in blocks])
        if roster:
            roster.enrol(stored.players)
        roster = roster or stored
        return KitTape(kit, roster, self.since({kit: roster.size})[kit])

    def roster_sizes(self, kits: Iterable[str]) -> dict[str, int]:
        sizes = dict.fromkeys(kits, 0)
        return sizes | dict(self._session.rows(_SIZES, kits=list(sizes)))

    def since(self, roster_sizes: Mapping[str, int], moment: Moment = DAWN) -> dict[str, list[Chunk]]:
        """For some kits, the chunks that hold any row from `moment` on."""
        found: dict[str, list[Chunk]] = {kit: [] for kit in roster_sizes}
        for chunk_id, kit, *header in self._session.rows(_CHUNKS, kits=list(found), **moment._asdict()):
            found[kit].append(self._chunk(chunk_id, kit, header, roster_sizes[kit]))
        return found

    def players(self, kit: str, slots: Sequence[int]) -> dict[int, str]:
        """By slot: these players, and others. It reads only the blocks of the roster that hold them."""
        starts = list({slot - slot % self._sizes.roster_block for slot in slots})
        blocks = self._session.rows(_BLOCKS_AT, kit=kit, starts=starts) if starts else []
        return {slot: p for first, size, ids in blocks for slot, p in enumerate(Roster(size, [ids]).players, first)}

    def in_use(self, kits: Iterable[str], position: int) -> list[str]:
        """Those of `kits` that have a row which stands and is not voided. Nearly always, the last chunk shows one."""

        def has_one(tape: Tape) -> bool:
            return bool((tape.known_at(position) & (tape.rows.kind != kinds.VOIDED)).any())

        by_kit = self.since(self.roster_sizes(kits))
        return [kit for kit, own in by_kit.items() if any(has_one(chunk.read()) for chunk in reversed(own))]

    def save(self, changes: Sequence[TapeChange], new_snapshots: Iterable[tuple[int, bytes]] = ()) -> None:
        if gone := self.save_rows(changes):
            self._session.rows(DROP_SNAPSHOTS, ids=gone)
        self._session.upsert(snapshots, new_snapshots)

    def save_rows(self, changes: Sequence[TapeChange]) -> list[int]:
        """All but the snapshots. It gives the ids of the chunks that it removed."""
        gone, new = list[int](), list[tuple[str, Chunk]]()
        for change in changes:
            kept = set(change.old) & set(change.new)
            gone += [chunk.id for chunk in change.old if chunk not in kept]
            new += [(change.kit, chunk) for chunk in change.new if chunk not in kept]
        if gone:
            self._session.rows(_DROP_CHUNKS, ids=gone)
        self._session.insert(chunks, starmap(_row_of, new))
        self._session.upsert(rosters, [block for change in changes for block in self._roster_blocks(change)], add=True)
        return gone

    def amendments(self, edits: Mapping[str, Edits], rosters: dict[str, Roster]) -> list[TapeChange]:
        """For edits that leave the snapshots and read tables behind, for one projection to catch up after many.

        `rosters` saves reloading them for each call.
        """
        changes, all_large = [], self._sizes._replace(newest_chunk_rows=self._sizes.chunk_rows)
        for kit, own in edits.items():
            stored = self.load(kit, rosters.get(kit))
            roster, known = rosters.setdefault(kit, stored.roster), stored.roster.size
            amended = stored.amended(own, all_large).chunks
            changes.append(TapeChange(kit, stored.chunks, amended, known, roster.players[known:]))
        return changes

    def merge_small_chunks(self, kits: Iterable[str], timeline: Timeline) -> None:
        changes, joined = [], dict[int, bytes]()
        for kit, old in self.since(self.roster_sizes(kits)).items():
            new = merged(old, timeline, self._sizes, with_snapshot)
            joined |= {chunk.id: chunk.snapshot().to_bytes() for chunk in set(new) - set(old) if chunk.snapshot}
            changes.append(TapeChange(kit, old, new))
        self.save(changes, joined.items())

    def _roster_blocks(self, change: TapeChange) -> Iterator[tuple[str, int, int, bytes]]:
        """The newcomers, as what they add to each block."""
        size, first = self._sizes.roster_block, change.first_new_slot
        for start in range(first - first % size, first + len(change.newcomers), size):
            if part := change.newcomers[max(start - first, 0) : start - first + size]:
                yield change.kit, start, len(part), packed(part)

    def _chunk(self, chunk_id: int, kit: str, header: Sequence[Any], slots: int) -> Chunk:
        size, effort, first_us, first_origin, last_us, last_origin, known_from, changed, data, has_snapshot = header

        def read() -> Tape:
            return _intact(kit, packing.from_bytes, data or self._session.value(_TAPE, id=chunk_id), slots)

        def snapshot() -> Snapshot:
            return _intact(kit, Snapshot.from_bytes, self._session.value(_SNAPSHOT, id=chunk_id))

        first, last = Moment(first_us, first_origin), Moment(last_us, last_origin)
        return Chunk(chunk_id, size, effort, first, last, known_from, changed, read, snapshot if has_snapshot else None)


def _row_of(kit: str, c: Chunk) -> tuple[Any, ...]:
    return c.id, kit, c.size, c.effort, *c.first, *c.last, c.known_from, c.changed, packing.to_bytes(c.read())


def _intact(kit: str, parse: Callable[..., T], *stored: Any) -> T:
    try:
        return parse(*stored)
    except (ValueError, TypeError, IndexError, struct.error):
        raise StoreError(f"The tape of {quoted(kit)} is damaged. `rating-ledger rebuild` mends it.") from None
