"""The feed of changes: the entries in the order of their stamps, from a cursor on."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from hashlib import sha256
from threading import Event
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter
from pydantic_core import to_json

from rating_ledger.adapters.store.editions import positions_of
from rating_ledger.adapters.store.entries import Place, entries_after
from rating_ledger.adapters.store.names import names_of
from rating_ledger.adapters.store.store import Store
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.errors import BadInput, Conflict, quoted
from rating_ledger.domain.events import PlayersForgotten
from rating_ledger.domain.values import LAST_POSITION, Id, Position, plain

Only = Literal["tier"]
_POLL_SECONDS = 0.2
_Stamp = Annotated[int, Field(ge=0, lt=2**62)]


@dataclass(slots=True)
class StandingChange:
    """A standing as it is now. `kit` is None for the overall board, and `rating` for a standing that is gone."""

    player: str
    kit: str | None
    rating: float | None
    tier: str | None
    division: str | None
    placed: bool
    banned: bool
    position: int  # Of the event that last changed it.
    name: str | None


@dataclass(frozen=True)
class Changes:
    """`next` is the `after` of the following call. `position` is how far the ledger had got."""

    changes: list[StandingChange]
    next: str
    position: int


class _Cursor(NamedTuple):
    # The ledger as it was when the cursor was made.
    edition: Annotated[int, Field(ge=0, lt=2**30)]
    position: Position
    seal: str
    only: Only | None
    began: _Stamp  # The consumer never had what was gone by this stamp,
    caught_up: _Stamp  # and has had every move up to this one.
    # The last entry that it was given.
    stamp: _Stamp = 0
    player: Id | Literal[""] = ""
    board: Id | Literal[""] = ""


def changes(store: Store, after: str | None, limit: int, only: Only | None, wait: float) -> Changes:
    if not 1 <= limit <= LAST_POSITION or not 0 <= wait <= LAST_POSITION:
        raise BadInput("limit, wait: give a limit of 1 or more, and a wait of 0 seconds or more")
    if only not in (None, "tier"):
        raise BadInput(f'only: {quoted(only)} is not "tier". Leave it out for every change.')
    while True:
        with store.reading() as transaction:
            page = _page(transaction, after, limit, only)
        if page.changes or wait <= 0:
            return page
        Event().wait(min(wait, _POLL_SECONDS))
        after, wait = page.next, wait - _POLL_SECONDS


def _page(transaction: Transaction, after: str | None, limit: int, only: Only | None) -> Changes:
    session, edition, position = transaction.session, transaction.log.edition, transaction.tracked
    now = edition.stamp(position)
    here = _Cursor(edition.number, position, _seal(transaction, edition.number, position), only, began=now, caught_up=0)
    cursor = _checked(transaction, after) if after else here
    if cursor.only and not only:
        raise BadInput("after: this cursor has passed over changes that moved no tier. Give only=tier, or start again.")
    place = Place(cursor.stamp, cursor.player, cursor.board)
    found = entries_after(session, place, limit, cursor.caught_up if only else 0, cursor.began)
    positions = positions_of(session, {entry.moved if only else entry.changed for _, entry in found})
    names = names_of(session, {place.player for place, _ in found}) if found else {}
    page = [
        StandingChange(
            player,
            board or None,
            None if entry.rating is None else plain(entry.rating),
            *(entry.tier, entry.division, bool(entry.placed), bool(entry.banned)),
            positions[entry.moved if only else entry.changed],
            names.get(player),
        )
        for (_, player, board), entry in found
    ]
    if len(found) < limit:
        following = here._replace(caught_up=now, stamp=now + 1)
    else:
        following = here._replace(began=cursor.began, caught_up=cursor.caught_up, **found[-1][0]._asdict())
    return Changes(page, urlsafe_b64encode(to_json(following)).decode().rstrip("="), position)


def _checked(transaction: Transaction, text: str) -> _Cursor:
    try:
        cursor = _CURSOR.validate_json(urlsafe_b64decode(text + "=="))
    except (ValueError, TypeError):
        raise BadInput(f"after: {quoted(text)} is not a cursor. Give the `next` of an earlier answer.") from None
    if cursor.seal != _seal(transaction, cursor.edition, cursor.position):
        has_forgotten = any(isinstance(r.event, PlayersForgotten) for r in transaction.calendar.after(cursor.position))
        cause = "A player has been forgotten since" if has_forgotten else "The ledger has been restored or replaced"
        raise Conflict(f"after: this cursor no longer holds. {cause}. Clear your copy, and start again without one.")
    return cursor


def _seal(transaction: Transaction, edition: int, position: int) -> str:
    """It differs for any other ledger, and for a copy of this one that has gone another way."""
    log = transaction.log
    began = positions_of(log.session, {log.edition._replace(number=edition).stamp(0)})
    return sha256(repr((log.edition.lineage, began, log.hash_at(position))).encode()).hexdigest()[:12]


_CURSOR = TypeAdapter(_Cursor)
