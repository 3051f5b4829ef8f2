"""What `tracking` says of the derived data. Each long job switches to a new edition of it."""

from typing import NamedTuple

from sqlalchemy import delete, select

from rating_ledger.adapters.database.schema import COPIES, PROJECTION, tracking
from rating_ledger.adapters.database.sql import Among, Session, given

_NUMBER, _LINEAGE = "ledger.edition", "ledger.lineage"
_FAMILY, _, _VERSION = PROJECTION.partition(".")
_POSITIONS = 2**32
_name = tracking.c.application_name
_NAMED = select(tracking).where(Among(_name, "names"))
_VERSIONS = select(_name).where(_name.startswith(f"{_FAMILY}."))
_REMOVE = delete(tracking).where(_name.startswith(given("start")))


class Edition(NamedTuple):
    tracked: int | None  # The position that the read tables have reached, or None if they are of another version.
    copies: int
    number: int
    lineage: int  # Editions of one lineage carry their stamps over, so the feed's cursors hold across them.

    def stamp(self, position: int) -> int:
        """Stamps rise with every write. A long job cannot know its position beforehand, and stamps with 0."""
        return self.number * _POSITIONS + position

    def next(self, groups: int) -> "Edition":
        """The one in which the spare copies of these groups of tables are live."""
        return self._replace(copies=self.copies ^ groups, number=self.number + 1)


def edition_of(session: Session) -> Edition:
    found = dict(session.rows(_NAMED, names=[PROJECTION, COPIES, _NUMBER, _LINEAGE]))
    return Edition(found.get(PROJECTION), found.get(COPIES, 0), found.get(_NUMBER, 0), found.get(_LINEAGE, 0))


def switch_to(session: Session, edition: Edition, position: int) -> None:
    session.rows(_REMOVE, start=f"{_FAMILY}.")
    rows = {PROJECTION: position, COPIES: edition.copies, _NUMBER: edition.number, _LINEAGE: edition.lineage}
    session.upsert(tracking, [*rows.items(), (f"{_NUMBER}.{edition.number}", position)])


def positions_of(session: Session, stamps: set[int]) -> dict[int, int]:
    names = {stamp: f"{_NUMBER}.{stamp // _POSITIONS}" for stamp in stamps if not stamp % _POSITIONS}
    switches = dict(session.rows(_NAMED, names=list(names.values()))) if names else {}
    return {stamp: stamp % _POSITIONS or switches.get(names[stamp], 0) for stamp in stamps}


def is_of_a_later_version(session: Session) -> bool:
    return any(int(name.split(".")[1]) > int(_VERSION) for (name,) in session.rows(_VERSIONS))
