"""Loading and saving each kit's chunks and roster."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import case, delete, exists, func, select, tuple_

from rating_ledger.adapters.store.schema import chunks, openings, rosters
from rating_ledger.adapters.store.sql import Among, Session, given
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import StoreError, quoted
from rating_ledger.domain.match import VOIDED
from rating_ledger.projections.chunks import Chunk, KitTape, TapeChange, sealed
from rating_ledger.projections.edits import Edits
from rating_ledger.projections.openings import Opening
from rating_ledger.projections.roster import Roster, packed
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.tape import Tape

T = TypeVar("T")
_c, _r = chunks.c, rosters.c
_ORDER = (_c.last_us, _c.last_origin, _c.last_born)
_IN_KIT = _c.kit == given("kit")
_HEADER = (
    *(_c.kit, *_ORDER, _c.first_us, _c.first_origin, _c.size, _c.changed, _c.undo),
    case((_c.size <= 256, _c.tape)),  # Small chunks come with their headers; large ones are read as they are played.
    exists().where(openings.c.last_born == _c.last_born),
)
_ALL = select(*_HEADER).where(_IN_KIT).order_by(*_ORDER)
_SINCE = _ALL.where(tuple_(_c.last_us, _c.last_origin) >= tuple_(given("us"), given("origin")))
_IS_PAGE = select(_c.undo.is_not(None)).where(_IN_KIT).order_by(*(c.desc() for c in _ORDER)).limit(1).offset(given("n"))
_TAPE = select(_c.tape).where(_c.last_born == given("id"))
_OPENING = select(openings.c.states).where(openings.c.last_born == given("id"))
_DROP = {table: delete(table).where(Among(table.c.last_born, "ids")) for table in (chunks, openings)}
_ROSTER = select(_r.size, _r.players).where(_r.kit == given("kit"), _r.first_slot + _r.size > given("known"))
_ROSTER = _ROSTER.order_by(_r.first_slot)

_kits, _others = rosters.alias("kits"), chunks.alias("others")
_roster_size = select(_r.first_slot + _r.size).where(_r.kit == _kits.c.kit).order_by(_r.first_slot.desc()).limit(1)
_latest_us = select(func.max(_others.c.last_us)).where(_others.c.kit == _kits.c.kit)
_TAILS = (
    select(_roster_size.scalar_subquery(), *_HEADER)
    .join_from(_kits, chunks, (_c.kit == _kits.c.kit) & (_c.last_us == _latest_us.scalar_subquery()))
    .where(Among(_kits.c.kit, "kits"), _kits.c.first_slot == 0)
)


class Tail(NamedTuple):
    """What adding to a kit has to know of it."""

    roster_size: int = 0
    last: Chunk | None = None


class Tapes:
    def __init__(self, session: Session, sizes: Sizes) -> None:
        self._session, self._sizes = session, sizes

    def load(self, kit: str, roster: Roster | None = None) -> KitTape:
        """A `roster` from an earlier transaction is brought up to date, which is cheaper than loading it."""
        blocks = self._session.rows(_ROSTER, kit=kit, known=roster.size if roster else 0)
        stored = Roster(sum(size for size, _ in blocks), [players for _, players in blocks])
        if roster:
            roster.enrol(stored.players)
        return KitTape(kit, roster or stored, self.chunks(kit, (roster or stored).size))

    def chunks(self, kit: str, roster_size: int = 2**31) -> list[Chunk]:
        return [self._chunk(header, roster_size) for header in self._session.rows(_ALL, kit=kit)]

    def since(self, kit: str, moment: Moment) -> list[Chunk]:
        """The chunks that hold any row from `moment` on."""
        return list(map(self._chunk, self._session.rows(_SINCE, kit=kit, us=moment[0], origin=moment[1])))

    def tails(self, kits: Iterable[str]) -> dict[str, Tail]:
        found = dict.fromkeys(kits, Tail())
        for size, *header in sorted(self._session.rows(_TAILS, kits=list(found))):
            found[header[0]] = Tail(size, self._chunk(header, size))
        return found

    def in_use(self, kits: Iterable[str], position: int) -> list[str]:
        """Those of `kits` that have a row which stands and is not voided. Nearly always, the last page shows one."""

        def has_one(chunk: Chunk) -> bool:
            rows = chunk.read()
            return bool((rows.standing_at(position) & (rows.kind < VOIDED)).any())

        tails = self.tails(kits).items()
        return [k for k, tail in tails if (tail.last and has_one(tail.last)) or any(map(has_one, self.chunks(k)))]

    def save(self, changes: Sequence[TapeChange]) -> None:
        gone, new, players = list[Chunk](), [], list[Any]()
        for change in changes:
            kept = set(change.old) & set(change.new)
            gone += [chunk for chunk in change.old if chunk not in kept]
            new += [
                (c.last_born, change.kit, *c.last, *c.first, c.size, c.changed, c.undo, c.read().to_bytes())
                for c in change.new
                if c not in kept
            ]
            players += self._roster_blocks(change)
        for table, ids in ((chunks, gone), (openings, [chunk for chunk in gone if chunk.undo is None])):
            if ids:
                self._session.rows(_DROP[table], ids=[chunk.last_born for chunk in ids])
        self._session.insert(chunks, new)
        self._session.upsert(openings, [item for change in changes for item in change.openings.items()])
        self._session.upsert(rosters, players, add=True)

    def amend(self, edits: Mapping[str, Edits], rosters: dict[str, Roster]) -> None:
        """Store edits and leave the read tables behind, for one projection to catch up after many.

        `rosters` saves reloading them for each call.
        """
        changes = []
        for kit, own in edits.items():
            stored = self.load(kit, rosters.get(kit))
            roster, known = rosters.setdefault(kit, stored.roster), stored.roster.size
            amended = stored.amended(own, self._sizes).chunks
            changes.append(TapeChange(kit, stored.chunks, amended, {}, known, roster.players[known:]))
        self.save(changes)

    def seal_old_pages(self, kit: str, last_boundary: Moment) -> None:
        if self._session.value(_IS_PAGE, kit=kit, n=2 * self._sizes.pages):
            old = self.chunks(kit)
            new = sealed(old, self._sizes, self._sizes.pages, last_boundary)
            joined = new[-self._sizes.pages - 1]
            assert joined.opening
            self.save([TapeChange(kit, old, new, {joined.last_born: joined.opening(joined.read()).to_bytes()})])

    def _roster_blocks(self, change: TapeChange) -> Iterator[tuple[str, int, int, bytes]]:
        """The newcomers, as what they add to each block."""
        size, first = self._sizes.roster_block, change.first_new_slot
        for start in range(first - first % size, first + len(change.newcomers), size):
            if part := change.newcomers[max(start - first, 0) : start - first + size]:
                yield change.kit, start, len(part), packed(part)

    def _chunk(self, header: Sequence[Any], slots: int = 2**31) -> Chunk:
        kit, us, origin, born, first_us, first_origin, size, changed, undo, data, has_opening = header

        def read() -> Tape:
            return _intact(kit, Tape.from_bytes, data or self._session.value(_TAPE, id=born), size, slots)

        def opening(rows: Tape) -> Opening:
            return _intact(kit, Opening.from_bytes, self._session.value(_OPENING, id=born), rows)

        first, last = (first_us, first_origin), (us, origin)
        return Chunk(size, first, last, born, changed, read, undo, opening if has_opening else None)


def _intact(kit: str, parse: Callable[..., T], *stored: Any) -> T:
    try:
        return parse(*stored)
    except (ValueError, TypeError):
        raise StoreError(f"The tape of {quoted(kit)} is damaged. `rating-ledger rebuild` mends it.") from None
