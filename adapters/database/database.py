"""What both databases share: transactions, the writers' turn, and recognising a ledger."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any

from sqlalchemy import URL, create_engine
from sqlalchemy.exc import DBAPIError

from rating_ledger.adapters.database import forks, schema
from rating_ledger.adapters.database.sql import Session
from rating_ledger.domain.errors import BadInput, LedgerError, Locked, StoreError

Begin = Callable[[], AbstractContextManager[Session]]

REBUILD_HINT = "If derived data was removed, `rating-ledger rebuild` restores it"
ANOTHER_JOB = "another long job, such as a rebuild or a season end,"
_PATIENCE_SECONDS = 60
_POOL: dict[str, Any] = {"pool_size": 8, "max_overflow": -1, "pool_use_lifo": True, "pool_reset_on_return": None}
_migrating = Lock()  # Alembic keeps the running migration in a global.


def within(session: Session) -> Begin:
    """For work that begins transactions, to do it all in one that is open."""
    return lambda: nullcontext(session)


class Database(ABC):
    """A SQLite file or a PostgreSQL schema. Writers take turns; readers never wait."""

    path: Path | None = None
    name: str  # For messages.
    target: str  # For a worker process to open. It may hold a password.

    def __init__(self, url: URL, lock_timeout: float, **options: Any) -> None:
        """`options` are for SQLAlchemy's engine."""
        self.lock_timeout = lock_timeout
        self._writer, self._process = Lock(), os.getpid()
        self._engine = create_engine(url, isolation_level="AUTOCOMMIT", **_POOL, **options)
        self._driver: Any = self._engine.dialect.loaded_dbapi

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A consistent snapshot."""
        with self._in_use(), self._read_transaction() as session:
            yield session

    @contextmanager
    def writing(self, patient: bool = False) -> Iterator[Session]:
        """The only open write transaction, in any process. It is durable when the block ends.

        A long job that has begun is `patient`, since giving up would waste all that it has done.
        """
        seconds = max(self.lock_timeout, _PATIENCE_SECONDS) if patient else self.lock_timeout
        deadline = monotonic() + seconds
        with self._in_use():
            if not self._writer.acquire(timeout=seconds):
                raise self._locked()
            try:
                with self._write_transaction(deadline) as session:
                    yield session
            finally:
                self._writer.release()

    @contextmanager
    def long_job(self) -> Iterator[Begin]:
        """Be the only long job, in any process. It gives transactions for writing to what nobody else uses."""
        with self._in_use(), self._long_job(monotonic() + self.lock_timeout) as begin:
            yield begin

    def stored_format(self) -> int | None:
        """The ledger's format, or None if there is room for one. Anything else is refused untouched."""
        if self.path and not self.path.exists():
            return None
        with self.reading() as session:
            return self._format_in(session)

    @contextmanager
    def migrating(self) -> Iterator[tuple[Session, bool]]:
        """A write transaction with the tables created or upgraded, and whether they are new."""
        from alembic import command, config

        self._prepare()
        with self.writing() as session:
            is_new = self._format_in(session) is None
            scripts = config.Config(attributes={"connection": session.connection})
            scripts.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
            with _migrating:
                command.upgrade(scripts, "head")
            yield session, is_new

    def purge(self) -> None:  # noqa: B027
        """Finish a rewriting, if one is unfinished, by wiping what it replaced from the database's files."""

    @abstractmethod
    def rewriting(self, session: Session) -> AbstractContextManager[None]:
        """Let one write transaction change the rows of the log."""

    def close(self) -> None:
        """Close the connections. The next transaction would connect again."""
        self._engine.dispose(close=self._process == os.getpid())

    @abstractmethod
    def _read_transaction(self) -> AbstractContextManager[Session]: ...

    @abstractmethod
    def _write_transaction(self, deadline: float) -> AbstractContextManager[Session]:
        """It takes the lock that other processes respect, unless the monotonic clock reaches `deadline` first."""

    @abstractmethod
    def _long_job(self, deadline: float) -> AbstractContextManager[Begin]: ...

    @abstractmethod
    def _names_in_use(self, session: Session) -> set[str]:
        """Of the tables, views and the like that are where the ledger's go."""

    @abstractmethod
    def _prepare(self) -> None:
        """Make sure that tables can be created here."""

    @abstractmethod
    def _explained(self, error: Exception, text: str) -> LedgerError:
        """A driver's error, whose first line is `text`, as one of the ledger's."""

    def _leave_parents_connections(self) -> None:
        """For a fork that `forks` could not prepare for."""
        self._engine.dispose(close=False)

    def _format_in(self, session: Session) -> int | None:
        names, found = self._names_in_use(session), None
        if schema.FORMAT_TABLE in names:
            version = "".join(str(row[0]) for row in session.send(f"SELECT version_num FROM {schema.FORMAT_TABLE}"))
            if not version.isdecimal() or int(version) > schema.FORMAT:
                raise StoreError(
                    f"{self.name} has format {version}, and this version reads up to format {schema.FORMAT}. "
                    "Upgrade rating-ledger."
                )
            found = int(version)
        # A schema may be shared with other programs, but a file is the ledger's alone.
        taken = names if self.path and found is None else names & schema.names_added_after(found or 0)
        if taken:
            listed = ", ".join(sorted(taken)[:4])
            if found:
                raise StoreError(f"{self.name} cannot be upgraded: it needs the name {listed}. Rename what has it.")
            raise BadInput(f"{self.name} is not a ledger: it holds other things ({listed}). Choose another.")
        return found

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with forks.using(self):
            if self._process != os.getpid():
                self._leave_parents_connections()
                self._writer, self._process = Lock(), os.getpid()
            try:
                yield
            except (self._driver.Error, DBAPIError) as error:
                cause = getattr(error, "orig", None) or error
                raise self._explained(cause, " ".join(str(cause).split("\n")[0].split())) from error

    @contextmanager
    def _session(self) -> Iterator[Session]:
        """A connection from the pool. If the block fails, any transaction that it began is rolled back."""
        with closing(self._engine.raw_connection()) as connection:
            session = Session(self._engine, connection)
            try:
                yield session
            except LedgerError:
                session.send("ROLLBACK")
                raise
            except BaseException:
                with suppress(self._driver.Error):
                    session.send("ROLLBACK")
                connection.invalidate()
                raise

    def _locked(self, by: str = "another writer") -> Locked:
        return Locked(f"{self.name} was locked by {by} for {self.lock_timeout:g} s. Try again.")
