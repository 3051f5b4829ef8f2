"""A ledger in one schema of a PostgreSQL database."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Event, Thread
from time import monotonic
from typing import Any

from sqlalchemy import URL, event

from rating_ledger.adapters.database.address import server_name, server_parameters
from rating_ledger.adapters.database.database import ANOTHER_JOB, REBUILD_HINT, Begin, Database
from rating_ledger.adapters.database.sql import Session
from rating_ledger.domain.errors import BadInput, LedgerError, StoreError

_CONNECT_SECONDS = 10
# Each end gives up on the other after about half a minute without an answer.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4}
_UNANSWERED_MS = 30_000
# A proxy answers keepalives for a client that is gone, as does the kernel for one that is frozen. So the server also
# drops a writer that says nothing for this long, and a writer that is busy keeps speaking.
SILENT_WRITER_SECONDS: float = 30

_SETTINGS = {
    **{f"tcp_{name}": value for name, value in _KEEPALIVES.items()},
    "tcp_user_timeout": _UNANSWERED_MS,
    # Nearly every query is a short walk along an index, even when the statistics are out of date.
    "jit": "off",
    "enable_seqscan": "off",  # A plan that was made while a table was empty is kept as the table fills.
    "enable_bitmapscan": "off",
    "random_page_cost": 1.1,
    "max_parallel_workers_per_gather": 0,
}
_DURABLY = "SELECT set_config(name, 'on', false) FROM pg_settings WHERE name = 'synchronous_commit' AND setting = 'off'"
_LOCK = "SELECT pg_advisory_xact_lock(hashtext('rating-ledger'), hashtext(current_schema()))"
_JOB_LOCK = "SELECT pg_advisory_lock(hashtext('rating-ledger job'), hashtext(current_schema()))"
_NAMES = """
    WITH own AS (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    SELECT relname FROM pg_class, own WHERE relnamespace = own.oid
    UNION SELECT proname FROM pg_proc, own WHERE pronamespace = own.oid
"""


class PostgresDatabase(Database):
    def __init__(self, target: str, lock_timeout: float) -> None:
        given = server_parameters(target)
        self.name, self.target = server_name(given), target
        self._search_path: str | None = None
        defaults = {
            **_KEEPALIVES,
            "tcp_user_timeout": _UNANSWERED_MS,
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS),
        }
        parameters = defaults | given | {"client_encoding": "utf8"}
        url = URL.create("postgresql+psycopg")
        super().__init__(url, lock_timeout, paramstyle="format", connect_args=parameters)
        event.listen(self._engine, "connect", lambda connection, _: self._set_up(connection))

    def _set_up(self, connection: Any) -> None:
        """The first schema on the search path is the ledger's. The rest are put out of every statement's reach."""
        if self._search_path is None:
            (self._search_path,) = connection.execute("SELECT quote_ident(current_schema())").fetchone()
        connection.execute("SELECT set_config('search_path', %s, false)", [self._search_path or ""])
        settings = _SETTINGS | {"lock_timeout": _milliseconds(self.lock_timeout)}
        connection.execute("; ".join([*(f"SET {name} = {value}" for name, value in settings.items()), _DURABLY]))

    @contextmanager
    def _read_transaction(self) -> Iterator[Session]:
        with self._session() as session:
            session.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield session
            session.send("COMMIT")

    @contextmanager
    def _write_transaction(self, deadline: float) -> Iterator[Session]:
        with self._session() as session:
            session.send(
                "BEGIN ISOLATION LEVEL READ COMMITTED; "
                f"SET LOCAL lock_timeout = {_milliseconds(deadline - monotonic())}; "
                f"SET LOCAL idle_in_transaction_session_timeout = {_milliseconds(SILENT_WRITER_SECONDS)}; {_LOCK}"
            )
            with self._speaking(session):
                yield session
            session.send("COMMIT")

    @contextmanager
    def _long_job(self, deadline: float) -> Iterator[Begin]:
        """Its transactions hold up no writer. They run where its lock is, so that a job which has lost that fails."""

        @contextmanager
        def turn() -> Iterator[Session]:
            with self._in_use():
                session.send("BEGIN")
                yield session.using(0)
                session.send("COMMIT")

        connection = self._engine.raw_connection()
        connection.detach()  # Closing it lets the lock go.
        with closing(connection):
            session = Session(self._engine, connection)
            try:
                session.send(_JOB_LOCK)
            except self._driver.errors.LockNotAvailable:
                raise self._locked(ANOTHER_JOB) from None
            yield turn

    @contextmanager
    def _speaking(self, session: Session) -> Iterator[None]:
        def speak() -> None:
            with suppress(self._driver.Error):  # The transaction's own next statement fails too, and reports it.
                while not done.wait(SILENT_WRITER_SECONDS / 6):
                    session.send("SELECT 1")

        done, speaker = Event(), Thread(target=speak, daemon=True)
        speaker.start()
        try:
            yield
        finally:
            done.set()
            speaker.join()

    @contextmanager
    def rewriting(self, session: Session) -> Iterator[None]:
        session.send("ALTER TABLE events DISABLE TRIGGER events_append_only")
        yield
        session.send("ALTER TABLE events ENABLE TRIGGER events_append_only")

    def _names_in_use(self, session: Session) -> set[str]:
        return {name for (name,) in session.send(_NAMES)}

    def _prepare(self) -> None:
        with self.reading() as session:
            if session.send("SELECT current_schema()") == [(None,)]:
                raise BadInput(f"{self.name}: no schema on the search path exists and may be used. Create one first.")

    def _explained(self, error: Exception, text: str) -> LedgerError:
        code = getattr(error, "sqlstate", None)
        if code == "55P03":
            return self._locked()
        self._engine.dispose()  # If the server went away, so did every idle connection.
        if code in ("42P01", "42703"):
            text += f". {REBUILD_HINT}"
        elif code == "53100":
            text += ". Check for free disk space, then try again"
        return StoreError(f"{self.name}: {text}.")


def _milliseconds(seconds: float) -> int:
    return max(1, int(seconds * 1000))  # Zero would mean no limit.
