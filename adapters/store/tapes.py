"""Loading and saving each kit's chunks and roster."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import case, delete, select, tuple_

from rating_ledger.adapters.store.schema import chunks, rosters
from rating_ledger.adapters.store.sql import Session, given
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import StoreError, quoted
from rating_ledger.projections.chunks import Chunk, KitTape, Roster, sealed
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.tape import Tape

_c, _r = chunks.c, rosters.c
_KEY = (_c.last_us, _c.last_origin, _c.last_born)
# Small chunks come with their headers; large ones are read one at a time, as they are played.
_HEADERS = select(*_KEY, _c.first_us, _c.first_origin, _c.size, _c.undo, case((_c.size <= 256, _c.tape)))
_ALL = _HEADERS.where(_c.kit == given("kit")).order_by(*_KEY)
_SINCE = _ALL.where(tuple_(_c.last_us, _c.last_origin) >= tuple_(given("us"), given("origin")))
_LAST = _HEADERS.where(_c.kit == given("kit")).order_by(*(column.desc() for column in _KEY)).limit(1)
_IS_CHUNK = [column == given(column.name) for column in (_c.kit, *_KEY)]
_TAPE = select(_c.tape).where(*_IS_CHUNK)
_DROP = delete(chunks).where(*_IS_CHUNK)
_BLOCKS = select(_r.first_slot, _r.size, _r.players).where(_r.kit == given("kit"))
_ROSTER = _BLOCKS.where(_r.first_slot + _r.size > given("known")).order_by(_r.first_slot)
_LAST_BLOCK = _BLOCKS.order_by(_r.first_slot.desc()).limit(1)


class Tapes:
    def __init__(self, session: Session, sizes: Sizes) -> None:
        self._session, self._sizes = session, sizes

    def load(self, kit: str, roster: Roster | None = None) -> KitTape:
        """A `roster` from an earlier transaction is brought up to date, which is cheaper than loading it."""
        blocks = self._session.rows(_ROSTER, kit=kit, known=roster.size if roster else 0)
        stored = Roster(sum(size for _, size, _ in blocks), [players for _, _, players in blocks])
        if roster:
            roster.enrol(stored.players)
        return KitTape(kit, roster or stored, self._chunks(_ALL, kit, (roster or stored).size))

    def last(self, kit: str) -> Chunk | None:
        return next(iter(self._chunks(_LAST, kit)), None)

    def since(self, kit: str, moment: Moment) -> list[Chunk]:
        """The chunks that hold any row from `moment` on."""
        return self._chunks(_SINCE, kit, us=moment[0], origin=moment[1])

    def roster_size(self, kit: str) -> int:
        return sum(first_slot + size for first_slot, size, _ in self._session.rows(_LAST_BLOCK, kit=kit))

    def save(self, kit: str, old: Sequence[Chunk], new: Sequence[Chunk]) -> None:
        kept = set(old) & set(new)
        rows = [
            (kit, *c.last, c.last_born, *c.first, c.size, c.undo, c.read().to_bytes()) for c in new if c not in kept
        ]
        for chunk in old:
            if chunk not in kept:
                self._session.rows(_DROP, **_key(kit, chunk.last, chunk.last_born))
        self._session.insert(chunks, rows)

    def seal_old_pages(self, kit: str) -> None:
        old = self._chunks(_ALL, kit)
        if sum(chunk.undo is not None for chunk in old) > 2 * self._sizes.pages:
            self.save(kit, old, sealed(old, self._sizes, keep=self._sizes.pages))

    def enrol(self, kit: str, players: Sequence[str]) -> None:
        """Add `players` to the end of the roster."""
        if not players:
            return
        first, block = 0, self._sizes.roster_block
        for first_slot, size, packed in self._session.rows(_LAST_BLOCK, kit=kit):
            first = first_slot + size
            if size < block:
                first, players = first_slot, [*packed.decode().split("\0"), *players]
        parts = [(first + i, players[i : i + block]) for i in range(0, len(players), block)]
        self._session.upsert(rosters, [(kit, slot, len(part), "\0".join(part).encode()) for slot, part in parts])

    def _chunks(self, query: Any, kit: str, slots: int = 2**31, **values: int) -> list[Chunk]:
        found = []
        for us, origin, born, first_us, first_origin, size, undo, data in self._session.rows(query, kit=kit, **values):
            read = partial(self._read, _key(kit, (us, origin), born), size, data, slots)
            found.append(Chunk(size, (first_us, first_origin), (us, origin), born, read, undo))
        return found

    def _read(self, key: dict[str, Any], size: int, data: bytes | None, slots: int) -> Tape:
        try:
            return Tape.from_bytes(data or self._session.value(_TAPE, **key), size, slots)
        except (ValueError, TypeError):
            message = f"The tape of {quoted(key['kit'])} is damaged. `rating-ledger rebuild` mends it."
            raise StoreError(message) from None


def _key(kit: str, last: Moment, last_born: int) -> dict[str, Any]:
    return {"kit": kit, "last_us": last[0], "last_origin": last[1], "last_born": last_born}
