"""Proving that the history is whole, and moving it: verify, checkpoint, backup, export and restore."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO

from eventsourcing.persistence import StoredEvent
from sqlalchemy import delete

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.connect import database_at
from rating_ledger.adapters.database.database import Database
from rating_ledger.adapters.database.lock import WRITE_LOCK
from rating_ledger.adapters.database.sqlite import SqliteDatabase
from rating_ledger.adapters.files.archive import read_archive, write_archive
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.writing import create_private, is_database, new_file
from rating_ledger.adapters.ledger.forgetting import ids_to_forget
from rating_ledger.adapters.ledger.results_hash import results_hash
from rating_ledger.adapters.ledger.scrubbing import Scrubber
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.names import all_names
from rating_ledger.adapters.store.recorder import LogRow, Recorder, head_of
from rating_ledger.adapters.store.store import Store
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.adapters.store.verify import Fault, check_derived, linked
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput, Conflict, StoreError
from rating_ledger.domain.events import PlayersForgotten
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS


@dataclass(frozen=True)
class Checkpoint:
    """A position and its hash, to keep where whoever runs the ledger cannot change it."""

    position: int
    hash: str
    # A second hash, which still holds once a player is forgotten. Backups and exports do not work it out.
    results: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Verification:
    ok: bool
    position: int
    hash: str
    digest: str | None = None  # Of the standings.
    problem: str | None = None
    bad_position: int | None = None


def checkpoint(database: Database, work: Work) -> Checkpoint:
    with database.reading() as session:
        log = Log(session)
        return Checkpoint(
            log.head.position, log.head.hash.hex(), results_hash(log, _rows(log, work, "Reading the log"))
        )


def head(database: Database) -> Checkpoint:
    with database.reading() as session:
        head = head_of(session)
    return Checkpoint(head.position, head.hash.hex())


def verify(store: Store, kept: Checkpoint | None, work: Work) -> Verification:
    last, seen = head(store.database), None
    try:
        with store.database.reading() as session:
            for row in linked(_rows(Log(session), work, "Checking the chain")):
                if kept and row.position == kept.position:
                    seen = row.hash.hex()
        if kept and seen is None:
            raise Fault(
                f"The log ends at {last.position}, short of the checkpoint at {kept.position}.", last.position + 1
            )
        with store.reading() as transaction:
            if kept and seen != kept.hash:
                _check_results(transaction, kept, work)
            if transaction.tracked != transaction.head:
                raise StoreError("An import is running. Verify when it has finished.")
            digest = check_derived(transaction.log, store.sizes, work).digest()
            return Verification(True, transaction.head, transaction.log.head.hash.hex(), digest)
    except (Fault, StoreError) as fault:
        return Verification(False, last.position, last.hash, None, str(fault), getattr(fault, "position", None))


def _check_results(transaction: Transaction, kept: Checkpoint, work: Work) -> None:
    """The chain differs from the checkpoint's. Only a forgetting may do that, and it leaves the results alone."""
    log, since = transaction.log, transaction.calendar.after(kept.position)
    forgettings = [record.position for record in since if isinstance(record.event, PlayersForgotten)]
    if forgettings and kept.results is None:
        raise Fault(
            f"The checkpoint cannot be checked: a player was forgotten at position {forgettings[0]}, "
            "which changed the chain, and it has no `results` hash. Take a new checkpoint.",
            kept.position,
        )
    rows = islice(_rows(log, work, "Checking the results"), kept.position)
    if not forgettings or results_hash(log, rows) != kept.results:
        raise Fault(f"The log up to position {kept.position} is not the one that the checkpoint saw.", kept.position)


def backup(database: Database, file: Path) -> Checkpoint:
    if not isinstance(database, SqliteDatabase):
        raise BadInput("`backup` copies a SQLite ledger. For PostgreSQL use pg_dump, or `export`.")
    # SQLite would take a -wal file that is left there for the copy's own.
    for path in (file, Path(f"{file}-wal")):
        if path.exists():
            raise Conflict(f"{path} exists, and a backup replaces nothing. Choose another name.")
    with new_file(file, database.path) as empty:
        database.copy_to(empty)
        try:
            with closing(database_at(empty)) as copy:
                with copy.writing() as session:
                    session.rows(delete(schema.sessions))  # Or going back to the copy would undo a sign-out.
                return head(copy)
        finally:
            Path(f"{empty}{WRITE_LOCK}").unlink(missing_ok=True)


def export(store: Store, out: IO[bytes], forget: str | None, work: Work) -> Checkpoint:
    ids = []
    if forget is not None:
        with store.reading() as transaction:
            ids = ids_to_forget(transaction, [forget])
    with store.database.reading() as session:
        log, names = Log(session), all_names(session)
        rows = _rows(log, work, "Exporting")
        if ids:
            # A new chain would vouch for a log that was tampered with, so the old one is checked.
            rows = Scrubber(log, ids, [names.pop(each) for each in ids if each in names]).rewrite(linked(rows))
        position, digest = write_archive(out, rows, names.items())
    return Checkpoint(position, digest.hex())


def restore(store: Store, file: Path, work: Work) -> None:
    database = store.database
    is_ours = database.path is not None and not database.path.exists()
    exists = Conflict(f"There is already a ledger at {database.name}. Restore to a new one.")
    try:
        if database.stored_format() is not None:
            raise exists
        if is_database(file):
            raise BadInput(f"{file} is a ledger, not an export. Name it with --db, or copy it into place.")
        if is_ours and database.path and database.path.parent.is_dir() and file.is_file():
            with suppress(OSError):  # Opening it will say what is wrong.
                create_private(database.path, file)
        with Source.open(file) as source, database.migrating() as (session, is_new):
            if not is_new:
                is_ours = False
                raise exists
            names: dict[str, str] = {}
            try:
                _insert(Recorder.within(session), linked(read_archive(source, names)), work)
                session.insert(schema.names, list(names.items()))
                store.rebuild_in_place(session, work)
            except (Fault, StoreError) as fault:
                raise BadInput(f"{source.name}: {fault}") from None
    except BaseException:
        database.close()
        if is_ours and database.path:
            database.path.unlink(missing_ok=True)
        raise


def _insert(recorder: Recorder, rows: Iterator[LogRow], work: Work) -> None:
    """With their own times and actors, the events get the same hashes again."""
    while block := list(islice(rows, BLOCK_EVENTS)):
        stored = [StoredEvent(row.originator_id, row.position, row.topic, row.payload.encode()) for row in block]
        recorder.insert_events(stored, stamps=[(row.recorded_us, row.actor) for row in block])
        work.progress("Restoring", block[-1].position, None)


def _rows(log: Log, work: Work, stage: str) -> Iterator[LogRow]:
    for row in log.rows():
        yield row
        if not row.position % BLOCK_EVENTS:
            work.progress(stage, row.position, log.head.position)
