"""Running SQLAlchemy Core statements in one transaction, on either database.

Each statement is compiled once and then handed straight to the driver: an append runs a dozen of
them, and SQLAlchemy's work per execution would cost more than the database's.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import chain, islice
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from pydantic_core import to_json
from sqlalchemy import BindParameter, ClauseElement, Connection, Engine, PoolProxiedConnection, Table, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from rating_ledger.adapters.database.insertion import Merge, insertion
from rating_ledger.adapters.database.schema import in_copies

_ROWS_IN_VALUES = 100
_ROWS_IN_JSON = 1000
_BLOBS_AT_ONCE = 8  # SQLite keeps a copy of each cached statement's last parameters.
_ROWS_WORTH_A_LARGE_CACHE = 10 * _ROWS_IN_VALUES
_compiled: dict[str, WeakKeyDictionary[ClauseElement, tuple[str, list[tuple[str, Any]]]]] = {
    "sqlite": WeakKeyDictionary(),
    "postgresql": WeakKeyDictionary(),
}


class Among(FunctionElement[bool]):
    """`column IN (a list)`, as one parameter of any length."""

    inherit_cache = True

    def __init__(self, column: Any, parameter: str) -> None:
        super().__init__(column, bindparam(parameter, None))


@compiles(Among)
def _among(element: Among, compiler: Any, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "postgresql":
        return f"({column} = ANY({values}))"
    return f"({column} IN (SELECT value FROM json_each({values})))"


def given(name: str) -> BindParameter[Any]:
    return bindparam(name, None)


def literally(text: str) -> str:
    """`text` for a LIKE whose escape is a slash."""
    return text.replace("/", "//").replace("%", "/%").replace("_", "/_")


class Session:
    """One open transaction. Replays share it between threads, so its queries take turns."""

    def __init__(self, engine: Engine, connection: PoolProxiedConnection) -> None:
        self.dialect, self.is_postgres = engine.dialect, engine.dialect.name == "postgresql"
        self._engine, self._connection = engine, connection
        self._cursor: Any = connection.cursor()
        self._options = {"binary": True} if self.is_postgres else {}  # As text, the tape would come in hex.
        self._turn = Lock()
        self.copies = 0  # The groups of derived tables whose twins it means by their names.

    def using(self, copies: int) -> "Session":
        """The same transaction, on other copies of the derived tables."""
        other = copy(self)
        other.copies = copies
        return other

    @cached_property
    def connection(self) -> Connection:
        """The same transaction, for SQLAlchemy's and Alembic's own use. They leave committing it to us."""
        connection = Connection(self._engine, self._connection)
        connection.begin()
        return connection

    @property
    def driver_connection(self) -> Any:
        return self._connection.driver_connection

    def rows(self, statement: ClauseElement, **values: Any) -> list[Any]:
        sql, parameters = self._compile(statement)
        ordered = [values.get(name, default) for name, default in parameters]
        if not self.is_postgres:
            ordered = [to_json(v).decode() if isinstance(v, list) else v for v in ordered]
        return self.send(in_copies(sql, self.copies), ordered)

    def value(self, statement: ClauseElement, **values: Any) -> Any:
        rows = self.rows(statement, **values)
        return rows[0][0] if rows else None

    def send(self, sql: str, parameters: Sequence[Any] | None = None) -> list[Any]:
        with self._turn:
            if parameters is None:
                self._cursor.execute(sql)
            else:
                self._cursor.execute(sql, parameters, **self._options)
            return self._cursor.fetchall() if self._cursor.description else []

    def insert(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        """`rows` have every column, in the table's order."""
        self._write(table, rows, None)

    def upsert(self, table: Table, rows: Iterable[Sequence[Any]], *, add: bool = False) -> None:
        """Insert, or where the key exists replace the other columns (or `add` to them)."""
        self._write(table, rows, "add" if add else "replace")

    def _write(self, table: Table, rows: Iterable[Sequence[Any]], merge: Merge) -> None:
        statement = insertion(table, merge, self.dialect.name, self.copies)
        rows, has_blobs = iter(rows), table.info["blobs"]
        # psycopg spends longer on each parameter than the server does on a cell of JSON.
        as_json = self.is_postgres and not has_blobs
        at_once, sent = _BLOBS_AT_ONCE if has_blobs else _ROWS_IN_JSON if as_json else _ROWS_IN_VALUES, 0
        while some := list(islice(rows, at_once)):
            if not as_json:
                self.send(statement.of_values(len(some)), list(chain.from_iterable(some)))
            else:
                # Not COPY: the server would wait for ever, lock and all, for a client that stopped partway through.
                self.send(statement.of_json(), [to_json(some, bytes_mode="hex").decode()])
            if (sent := sent + len(some)) == _ROWS_WORTH_A_LARGE_CACHE and not self.is_postgres:
                # Not the default: filling a large cache for the first time takes longer than a replay's reading.
                self.send("PRAGMA cache_size=-65536")

    def _compile(self, statement: ClauseElement) -> tuple[str, list[tuple[str, Any]]]:
        known = _compiled[self.dialect.name]
        if (found := known.get(statement)) is None:
            compiled: Any = statement.compile(dialect=self.dialect, compile_kwargs={"render_postcompile": True})
            defaults = compiled.params
            found = known[statement] = str(compiled), [(name, defaults[name]) for name in compiled.positiontup]
        return found
