"""Forgetting players in place. It is the one change that is ever made to the log."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import tee
from secrets import token_hex

from eventsourcing.persistence import StoredEvent

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.ledger.scrubbing import Scrubber
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.names import names_of, set_names
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.adapters.store.store import Store
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.adapters.store.verify import Fault, linked
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput, NotFound, StoreError
from rating_ledger.domain.events import PlayersForgotten
from rating_ledger.domain.forgotten import mark_of
from rating_ledger.domain.values import checked_id, from_us


@dataclass(frozen=True)
class Forgetting:
    """`ids` are all that it removes, merged ones included. It is empty if they had been forgotten already."""

    ids: list[str]
    events: int  # About them.
    position: int
    dry_run: bool


def ids_to_forget(transaction: Transaction, players: Sequence[str]) -> list[str]:
    calendar, found = transaction.calendar, list[str]()
    for player in players:
        try:
            is_named = names_of(transaction.session, [checked_id(player, "player")])
            if not (is_named or calendar.accounts.was_ever_merged(player) or player in calendar.ban_spells):
                transaction.tables.known(player)
        except NotFound:
            if not calendar.forgotten.when(player):
                raise
        else:
            found += calendar.accounts.ids(player) if player not in calendar.forgotten.stand_ins else []
    return list(dict.fromkeys(found))


def set_names_unless_forgotten(transaction: Transaction, display_names: Mapping[str, str | None]) -> None:
    """A routine sync of names must not bring an id back. One who has played again is a newcomer."""
    when, rows_of = transaction.calendar.forgotten.when, transaction.tables.rows_of
    set_names(transaction.session, {p: name for p, name in display_names.items() if not when(p) or rows_of(p)})


def forget(store: Store, players: Sequence[str], actor: str, dry_run: bool, work: Work) -> Forgetting:
    if not players:
        raise BadInput("Name the players to forget.")
    with store.reading() if dry_run else _alone(store) as transaction:
        ids, session = ids_to_forget(transaction, players), transaction.session
        scrubber = Scrubber(transaction.log, ids, names_of(session, ids).values())
        is_stored = bool(ids) and not dry_run
        if is_stored:
            work.progress("Rewriting the log", 0, None)
            _rewrite(store, transaction, scrubber)
            _record(transaction, scrubber, actor)
            set_names(session, dict.fromkeys(ids))
            store.rebuild_in_place(session, work)
    if not dry_run:
        work.progress("Wiping free space", 0, None)
        store.database.purge()
    return Forgetting(ids, len(scrubber.positions), transaction.head + is_stored, dry_run)


@contextmanager
def _alone(store: Store) -> Iterator[Transaction]:
    """A long job would go on writing the old ids to its spare tables."""
    with store.reading():
        pass  # Any rebuild after an upgrade is a long job too, and so comes first.
    with store.database.long_job(), store.writing() as transaction:
        yield transaction


def _rewrite(store: Store, transaction: Transaction, scrubber: Scrubber) -> None:
    # A new chain would vouch for a log that was tampered with, so the old one is checked.
    old, source = tee(linked(transaction.log.rows()))
    changed = (new for row, new in zip(old, scrubber.rewrite(source), strict=True) if new.hash != row.hash)
    try:
        with store.database.rewriting(transaction.session):
            transaction.session.upsert(schema.events, changed)
    except Fault as fault:
        raise StoreError(f"{fault} Nothing was forgotten.") from None


def _record(transaction: Transaction, scrubber: Scrubber, actor: str) -> None:
    recorded_us = max(now_us(), transaction.log.head.recorded_us)
    salt = next(iter(transaction.calendar.forgotten.by_salt), token_hex(16))  # One salt keeps the check to one hash.
    # Both are sorted, so that their order does not pair them up.
    marks, stand_ins = (
        sorted(mark_of(player, salt) for player in scrubber.stand_ins),
        sorted(scrubber.stand_ins.values()),
    )
    event = PlayersForgotten(at=from_us(recorded_us), stand_ins=tuple(stand_ins), salt=salt, marks=tuple(marks))
    topic, payload, _ = encode(event)
    stored = StoredEvent(schema.STREAM, transaction.head + 1, topic, payload.encode())
    transaction.log.recorder.insert_events([stored], stamps=[(recorded_us, scrubber.actor_for(actor))])
