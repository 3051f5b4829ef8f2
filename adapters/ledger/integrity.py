"""Proving that the history is whole, and moving it: verify, checkpoint, backup, export and restore."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import IO, Self

from sqlalchemy import delete

from rating_ledger.adapters.files.archive import read_archive, write_archive
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.writing import create_private, is_database, new_file
from rating_ledger.adapters.ledger.forgetting import Forgetter
from rating_ledger.adapters.ledger.reading import LedgerReader
from rating_ledger.adapters.store import schema
from rating_ledger.adapters.store.connect import database_at
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.names import all_names
from rating_ledger.adapters.store.recorder import LogRow
from rating_ledger.adapters.store.sqlite import SqliteDatabase
from rating_ledger.adapters.store.verify import Fault, check_derived, linked
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.errors import BadInput, Conflict, StoreError
from rating_ledger.projections.sizes import BLOCK_EVENTS, Sizes


@dataclass(frozen=True)
class Checkpoint:
    """A position and its hash, to keep where whoever runs the ledger cannot change it."""

    position: int
    hash: str


@dataclass(frozen=True)
class Verification:
    ok: bool
    position: int
    hash: str
    digest: str | None = None  # Of the standings.
    problem: str | None = None
    bad_position: int | None = None


class LedgerIntegrity(LedgerReader):
    def checkpoint(self) -> Checkpoint:
        with self._database.reading() as session:
            head = Log(session).head
        return Checkpoint(head.position, head.hash.hex())

    def digest(self) -> str:
        """A hash of the standings as stored: equal for equal histories, on every machine and database."""
        with self._reading() as snapshot:
            return snapshot.tables.digest()

    def verify(self, checkpoint: Checkpoint | None = None, work: Work = QUIET) -> Verification:
        """Check the chain, any checkpoint, and all derived data against a fresh replay of the log."""
        head = self.checkpoint()
        try:
            with self._database.reading() as session:
                seen = None
                for row in linked(self._rows(Log(session), work, "Checking the chain")):
                    seen = row[6].hex() if checkpoint and row[0] == checkpoint.position else seen
            if checkpoint and seen is None:
                message = f"The log ends at {head.position}, short of the checkpoint at {checkpoint.position}."
                raise Fault(message, head.position + 1)
            if checkpoint and seen != checkpoint.hash:
                message = f"The log up to position {checkpoint.position} is not the one that the checkpoint saw."
                raise Fault(message, checkpoint.position)
            with self._reading() as snapshot:
                if snapshot.tracked != snapshot.log.head.position:
                    raise StoreError("An import is running. Verify when it has finished.")
                digest = check_derived(snapshot.log, self._sizes, work).digest()
                return Verification(True, snapshot.tracked, snapshot.log.head.hash.hex(), digest)
        except (Fault, StoreError) as fault:
            return Verification(False, head.position, head.hash, None, str(fault), getattr(fault, "position", None))

    def backup(self, file: str | PathLike[str]) -> Checkpoint:
        """Copy a SQLite ledger to a new file as of one moment, tokens included, while others go on writing."""
        if not isinstance(self._database, SqliteDatabase):
            raise BadInput("`backup` copies a SQLite ledger. For PostgreSQL use pg_dump, or `export`.")
        # SQLite would take a -wal file that is left there for the copy's own.
        for path in (Path(file), Path(f"{fspath(file)}-wal")):
            if path.exists():
                raise Conflict(f"{path} exists, and a backup replaces nothing. Choose another name.")
        with new_file(Path(file), self.path) as empty:
            self._database.copy_to(empty)
            try:
                with closing(database_at(empty)) as copy, copy.writing() as session:
                    session.rows(delete(schema.sessions))  # Or going back to the copy would undo a sign-out.
                    head = Log(session).head
            finally:
                Path(f"{empty}.lock").unlink(missing_ok=True)
        return Checkpoint(head.position, head.hash.hex())

    def export(self, out: IO[bytes], *, forget: str | None = None, work: Work = QUIET) -> Checkpoint:
        """Write the log and display names. `forget` replaces one player's id with a random token."""
        if forget is not None and not self.names([forget]):
            with self._reading() as snapshot:
                if forget not in snapshot.calendar.last_bans:
                    snapshot.tables.known(forget)
        with self._database.reading() as session:
            log, names = Log(session), all_names(session)
            rows = self._rows(log, work, "Exporting")
            if forget is not None:
                # A new chain would vouch for a log that was tampered with, so the old one is checked.
                rows = Forgetter(log, forget, names.pop(forget, None)).rewrite(linked(rows))
            position, digest = write_archive(out, rows, names.items())
        return Checkpoint(position, digest.hex())

    @classmethod
    def restore(cls, file: str | PathLike[str], target: str | PathLike[str], work: Work = QUIET) -> Self:
        """Make a new ledger at `target` from an export, with the same positions, times and hashes."""
        ledger = cls(database := database_at(target), None, Sizes())
        is_ours = database.path is not None and not database.path.exists()
        exists = Conflict(f"There is already a ledger at {database.name}. Restore to a new one.")
        try:
            if database.stored_format() is not None:
                raise exists
            if is_database(Path(file)):
                raise BadInput(f"{fspath(file)} is a ledger, not an export. Name it with --db, or copy it into place.")
            if is_ours and database.path and database.path.parent.is_dir() and Path(file).is_file():
                with suppress(OSError):  # Opening it will say what is wrong.
                    create_private(database.path, Path(file))
            with Source.open(file) as source, database.migrating() as (session, is_new):
                if not is_new:
                    is_ours = False
                    raise exists
                names: dict[str, str] = {}
                try:
                    rows = linked(read_archive(source, names))
                    while block := list(islice(rows, BLOCK_EVENTS)):
                        session.insert(schema.events, block)
                        work.progress("Restoring", block[-1][0], None)
                    session.insert(schema.names, list(names.items()))
                    ledger._rebuild(Log(session), work)
                except (Fault, StoreError) as fault:
                    raise BadInput(f"{source.name}: {fault}") from None
        except BaseException:
            ledger.close()
            if is_ours and database.path:
                database.path.unlink(missing_ok=True)
            raise
        return ledger

    def _rows(self, log: Log, work: Work, stage: str) -> Iterator[LogRow]:
        for row in log.rows():
            yield row
            if not row[0] % BLOCK_EVENTS:
                work.progress(stage, row[0], log.head.position)
