"""A ledger in a SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from math import ceil
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any
from weakref import finalize

from sqlalchemy import URL

from rating_ledger.adapters.database.address import file_path
from rating_ledger.adapters.database.claims import Claim
from rating_ledger.adapters.database.database import ANOTHER_JOB, REBUILD_HINT, Begin, Database
from rating_ledger.adapters.database.lock import JOB_LOCK, WRITE_LOCK, file_lock, let_others_in
from rating_ledger.adapters.database.sql import Session
from rating_ledger.domain.errors import BadInput, LedgerError, StoreError

_SETTINGS = (
    "synchronous=FULL",
    "fullfsync=ON",  # On macOS, a plain fsync stops at the drive's cache.
    "page_size=8192",
    "journal_size_limit=67108864",
    "wal_autocheckpoint=8000",
    "temp_store=MEMORY",
    "secure_delete=FAST",  # Some builds would write zeros over every chunk that is replaced.
)
_UNPURGED = "FROM tracking WHERE application_name = 'unpurged'"
_PAUSE_SECONDS = 0.2
_PERMISSION_HINT = "Check that it is a file, and that you may write to it and to its folder"


def _set_up(connection: Any) -> None:
    for setting in _SETTINGS:
        connection.execute(f"PRAGMA {setting}")


class SqliteDatabase(Database):
    path: Path

    def __init__(self, target: str, lock_timeout: float) -> None:
        self.path = file_path(target)
        self.name, self.target = target, str(self.path)
        url = URL.create("sqlite", database=self.target)
        super().__init__(url, lock_timeout, connect_args={"timeout": lock_timeout, "cached_statements": 512})
        self._claim = Claim(self.path, self.name, self._engine, _set_up)
        finalize(self, self._claim.release)  # So that a script which never closes still leaves one whole file.

    def close(self) -> None:
        # Closing checkpoints, but only if no other connection is open, so no commit can race it.
        self._claim.release()

    def _leave_parents_connections(self) -> None:
        """Even dropping one would close it. If any crossed the fork, the claim refuses to go on."""

    @contextmanager
    def _read_transaction(self) -> Iterator[Session]:
        with self._claim.checked(), self._session() as session:
            session.send("BEGIN")
            yield session
            session.send("COMMIT")

    @contextmanager
    def _write_transaction(self, deadline: float) -> Iterator[Session]:
        with self._claim.checked(), self._file_lock(deadline), self._session() as session:
            with self._waiting_until(session, deadline):
                session.send("BEGIN IMMEDIATE")
            yield session
            session.send("COMMIT")

    @contextmanager
    def _long_job(self, deadline: float) -> Iterator[Begin]:
        @contextmanager
        def turn() -> Iterator[Session]:
            """A file has only one writer at a time, whatever it writes to."""
            with self.writing(patient=True) as session:
                yield session
            let_others_in()

        with self._file_lock(deadline, JOB_LOCK):
            yield turn

    @contextmanager
    def _file_lock(self, deadline: float, suffix: str = WRITE_LOCK) -> Iterator[None]:
        with ExitStack() as held:
            try:
                held.enter_context(file_lock(self.path, deadline, suffix))
            except TimeoutError:
                raise (self._locked(ANOTHER_JOB) if suffix == JOB_LOCK else self._locked()) from None
            except OSError as error:
                raise StoreError(f"{self.name}: {error}. {_PERMISSION_HINT}.") from error
            yield

    @contextmanager
    def _waiting_until(self, session: Session, deadline: float) -> Iterator[None]:
        """Another program may hold SQLite's own lock, and the time spent queueing counts towards the wait for it."""
        left = max(0, deadline - monotonic())
        if 0.99 * self.lock_timeout < left <= self.lock_timeout:
            yield
            return
        session.send(f"PRAGMA busy_timeout={left * 1000:.0f}")
        yield  # A connection that fails here is not used again.
        session.send(f"PRAGMA busy_timeout={self.lock_timeout * 1000:.0f}")

    def copy_to(self, path: Path) -> None:
        """Fill an empty file with one snapshot of the whole database. Writers do not wait for it."""
        with self.reading() as session, closing(sqlite3.connect(path)) as copy:
            session.send("SELECT 1 FROM sqlite_master")
            session.driver_connection.backup(copy)

    @contextmanager
    def rewriting(self, session: Session) -> Iterator[None]:
        guards = session.send("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'events_no_*'")
        for name, _ in guards:
            session.send(f'DROP TRIGGER "{name}"')
        yield
        for _, definition in guards:
            session.send(definition)
        session.send("INSERT OR REPLACE INTO tracking SELECT 'unpurged', max(position) FROM events")

    def purge(self) -> None:
        with self.reading() as session:
            if not session.send(f"SELECT 1 {_UNPURGED}"):
                return
        deadline = monotonic() + self.lock_timeout
        with self._between_writers(deadline) as session:
            if not (marks := session.send(f"SELECT notification_id {_UNPURGED}")):
                return
            session.send("PRAGMA temp_store=FILE")  # Or the whole ledger would be copied into memory.
            session.send("VACUUM")
            session.send("PRAGMA temp_store=MEMORY")
        deadline = monotonic() + self.lock_timeout
        for _ in range(ceil(self.lock_timeout / _PAUSE_SECONDS) + 1):
            with self._between_writers(deadline) as session:
                # A long read holds the old pages. Writers must not wait for it too.
                with self._waiting_until(session, monotonic() + _PAUSE_SECONDS):
                    ((is_busy, _, _),) = session.send("PRAGMA wal_checkpoint(TRUNCATE)")
                if not is_busy:
                    session.send(f"DELETE {_UNPURGED} AND notification_id = ?", marks[0])  # Not a later rewriting's.
                    return
            if monotonic() > deadline:
                break
            Event().wait(_PAUSE_SECONDS)
        raise StoreError(
            f"{self.name}: they are forgotten, but a long read keeps old bytes in its files. Run this again."
        )

    @contextmanager
    def _between_writers(self, deadline: float) -> Iterator[Session]:
        """For statements that cannot run in a transaction."""
        with self._in_use(), self._claim.checked(), self._file_lock(deadline), self._session() as session:
            yield session

    def _names_in_use(self, session: Session) -> set[str]:
        return {name for (name,) in session.send("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")}

    def _prepare(self) -> None:
        if not self.path.parent.is_dir():
            raise BadInput(f"There is no folder {self.path.parent}. Create it first.")
        with self._in_use(), self._file_lock(monotonic() + self.lock_timeout), self._session() as session:
            session.send("PRAGMA journal_mode=WAL")

    def _explained(self, error: Exception, text: str) -> LedgerError:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_BUSY":
            return self._locked()
        if code == "SQLITE_NOTADB":
            return BadInput(f"{self.name} is not a ledger: it is not a SQLite file. Choose another.")
        if text.startswith("no such "):
            text += f". {REBUILD_HINT}"
        elif code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            text += f". {_PERMISSION_HINT}"
        elif code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            text += ". Check for free disk space, then try again"
        elif code.startswith("SQLITE_CORRUPT"):
            text += ". Restore it from a backup or an export"
        return StoreError(f"{self.name}: {text}.")
