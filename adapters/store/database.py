"""Connections, transactions and locks, and recognising a ledger."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from os import PathLike, fspath
from pathlib import Path
from threading import Lock
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from rating_ledger.adapters.store import schema
from rating_ledger.adapters.store.lock import file_lock
from rating_ledger.adapters.store.sql import Session
from rating_ledger.domain.errors import BadInput, LedgerError, StoreError

_SQLITE_SETUP = (
    "synchronous=FULL",
    "page_size=8192",
    "journal_size_limit=67108864",
    "wal_autocheckpoint=8000",
    "temp_store=MEMORY",
    "secure_delete=FAST",  # Some builds would write zeros over every chunk that is replaced.
)
_SQLITE_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
_POSTGRES_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
_POSTGRES_LOCK = "SELECT pg_advisory_xact_lock(hashtext('rating-ledger'), hashtext(current_schema()))"
# A server that vanishes without closing its connections is given up on in about half a minute.
_POSTGRES_CONNECTION = {
    "client_encoding": "utf8",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}
_migrating = Lock()  # Alembic keeps the running migration in a global.


class Database:
    """A SQLite file or a PostgreSQL schema. Writers take turns; readers never wait."""

    def __init__(self, target: str | PathLike[str], lock_timeout: float = 60) -> None:
        url = _url_of(fspath(target))
        self.path = Path(url.database or "") if url.drivername == "sqlite" else None
        # The query is left out because it can hold a password too.
        self.name = fspath(target) if self.path else url.set(drivername="postgresql", query={}).render_as_string()
        self.target = str(self.path or target)  # For a worker process to open. It may hold a password.
        self.lock_timeout = lock_timeout
        self._writer = Lock()
        self._engine = self._connect(url)
        self._driver: Any = self._engine.dialect.loaded_dbapi

    def reading(self) -> AbstractContextManager[Session]:
        """A consistent snapshot."""
        return self._transaction("BEGIN" if self.path else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """The only open write transaction, in any process. It is durable when the block ends."""
        begin = "BEGIN IMMEDIATE" if self.path else f"BEGIN ISOLATION LEVEL READ COMMITTED; {_POSTGRES_LOCK}"
        with self._locked(), self._transaction(begin) as session:
            yield session

    def stored_format(self) -> int | None:
        """The ledger's format, or None if there is room for one. Anything else is refused untouched."""
        if self.path and not self.path.exists():
            return None
        with self.reading() as session:
            return self.format_in(session)

    def format_in(self, session: Session) -> int | None:
        tables = {name for (name,) in session.send(_SQLITE_TABLES if self.path else _POSTGRES_TABLES)}
        if schema.FORMAT_TABLE not in tables:
            ours = {*schema.permanent.tables, *schema.derived.tables, "standings"}
            if taken := tables if self.path else tables & ours:
                listed = ", ".join(sorted(taken)[:4])
                raise BadInput(f"{self.name} is not a ledger: it has other tables ({listed}). Choose another.")
            return None
        found = "".join(str(row[0]) for row in session.send(f"SELECT version_num FROM {schema.FORMAT_TABLE}"))
        if not found.isdecimal() or int(found) > schema.FORMAT:
            raise StoreError(
                f"{self.name} has format {found}, and this version reads up to format {schema.FORMAT}. "
                "Upgrade rating-ledger."
            )
        return int(found)

    @contextmanager
    def migrating(self) -> Iterator[tuple[Session, bool]]:
        """A write transaction with the tables created or upgraded, and whether they are new."""
        from alembic import command, config

        if self.path and not self.path.parent.is_dir():
            raise BadInput(f"There is no folder {self.path.parent}. Create it first.")
        if self.path:
            with self._locked(), self._transaction("PRAGMA journal_mode=WAL"):
                pass
        with self.writing() as session:
            is_new = self.format_in(session) is None
            scripts = config.Config(attributes={"connection": session.connection})
            scripts.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
            with _migrating:
                command.upgrade(scripts, "head")
            yield session, is_new

    def close(self) -> None:
        # Closing checkpoints, but only if no other connection is open, so no commit can race it.
        self._engine.dispose()

    def _connect(self, url: URL) -> Engine:
        options: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "pool_size": 8, "max_overflow": -1}
        if self.path:
            options["connect_args"] = {"timeout": self.lock_timeout, "cached_statements": 512}
            setup = [f"PRAGMA {setting}" for setting in _SQLITE_SETUP]
        else:
            options |= {"paramstyle": "format", "connect_args": _POSTGRES_CONNECTION}
            setup = [
                f"SET lock_timeout = {max(1, int(self.lock_timeout * 1000))}",
                # Nearly every query is a short walk along an index, even when the statistics are out of date.
                "SET jit = off; SET enable_bitmapscan = off; SET random_page_cost = 1.1",
                "SET max_parallel_workers_per_gather = 0",
                "SELECT set_config(name, 'on', false) FROM pg_settings "
                "WHERE name = 'synchronous_commit' AND setting = 'off'",
            ]
        try:
            engine = create_engine(url, pool_use_lifo=True, pool_reset_on_return=None, **options)
        except ImportError:
            raise BadInput('PostgreSQL needs its driver: install the "postgres" extra of rating-ledger.') from None
        event.listen(engine, "connect", lambda connection, _: [connection.execute(sql) for sql in setup])
        return engine

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if not self._writer.acquire(timeout=self.lock_timeout):
            raise self._explained(TimeoutError())
        with ExitStack() as held:
            held.callback(self._writer.release)
            try:
                if self.path:
                    held.enter_context(file_lock(f"{self.path}.lock", self.lock_timeout))
            except OSError as error:
                raise self._explained(error) from error
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Session]:
        try:
            with closing(self._engine.raw_connection()) as connection:
                session = Session(self._engine, connection)
                try:
                    session.send(begin)
                    yield session
                    if begin.startswith("BEGIN"):
                        session.send("COMMIT")
                except LedgerError:
                    session.send("ROLLBACK")
                    raise
                except BaseException:
                    with suppress(self._driver.Error):
                        session.send("ROLLBACK")
                    connection.invalidate()
                    raise
        except (self._driver.Error, DBAPIError) as error:
            if not self.path:
                self._engine.dispose()  # If the server went away, so did every idle connection.
            raise self._explained(getattr(error, "orig", None) or error) from error

    def _explained(self, error: BaseException) -> LedgerError:
        text = " ".join(str(error).split("\n")[0].split())
        code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
        if isinstance(error, TimeoutError) or code in ("SQLITE_BUSY", "55P03"):
            return StoreError(f"{self.name} was locked by another writer for {self.lock_timeout:g} s. Try again.")
        if code == "SQLITE_NOTADB":
            return BadInput(f"{self.name} is not a ledger: it is not a SQLite file. Choose another.")
        if text.startswith("no such ") or code in ("42P01", "42703"):
            text += ". If derived data was removed, `rating-ledger rebuild` restores it"
        elif code.startswith("SQLITE_READONLY") or code == "SQLITE_CANTOPEN" or isinstance(error, PermissionError):
            text += ". Check that it is a file, and that you may write to it and to its folder"
        elif code in ("SQLITE_FULL", "53100") or code.startswith("SQLITE_IOERR"):
            text += ". Check for free disk space, then try again"
        elif isinstance(error, sqlite3.DatabaseError) and code.startswith("SQLITE_CORRUPT"):
            text += ". Restore it from a backup or an export"
        return StoreError(f"{self.name}: {text}.")


def _url_of(target: str) -> URL:
    if "://" in target:
        try:
            url = make_url(target)
        except (ArgumentError, ValueError):
            raise BadInput("The database URL is malformed. Write postgresql://user:password@host/name.") from None
        if url.get_backend_name() in ("postgres", "postgresql"):
            if "@" in f"{url.host}{url.database}":
                raise BadInput("The database URL has a second @. In a password, write it as %40.")
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() != "sqlite":
            raise BadInput(f"{url.drivername}:// is not supported. Give a file path or a postgresql:// URL.")
        target = url.database or ""
    if target in ("", ":memory:"):
        raise BadInput("A ledger has to be durable: give a file path or a postgresql:// URL.")
    return URL.create("sqlite", database=str(Path(target).expanduser().resolve()))
