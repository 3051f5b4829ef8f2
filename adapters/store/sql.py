"""Running SQLAlchemy Core statements in one transaction, on either database.

Each statement is compiled once and then handed straight to the driver: an append runs a dozen of
them, and SQLAlchemy's work per execution would cost more than the database's.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from pydantic_core import to_json
from sqlalchemy import (
    BindParameter,
    ClauseElement,
    Connection,
    LargeBinary,
    Table,
    TableClause,
    bindparam,
    cast,
    insert,
    select,
)
from sqlalchemy import column as column_named
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

_ROWS_WORTH_COPY = 50
_ROWS_WORTH_A_LARGE_CACHE = 5000
_ROWS_PER_INSERT = 100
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
    """One open transaction. Replays share it between threads, so statements take turns."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_postgres = connection.dialect.name == "postgresql"
        self._cursor: Any = connection.connection.cursor()
        self._turn = Lock()

    def rows(self, statement: ClauseElement, **values: Any) -> list[Any]:
        sql, parameters = self._compile(statement)
        ordered = [values.get(name, default) for name, default in parameters]
        if not self.is_postgres:
            ordered = [to_json(v).decode() if isinstance(v, list) else v for v in ordered]
        return self.send(sql, ordered)

    def value(self, statement: ClauseElement, **values: Any) -> Any:
        rows = self.rows(statement, **values)
        return rows[0][0] if rows else None

    def send(self, sql: str, parameters: Sequence[Any] | None = None) -> list[Any]:
        with self._turn:
            if parameters is None:
                self._cursor.execute(sql)
            else:
                self._cursor.execute(sql, parameters)
            return self._cursor.fetchall() if self._cursor.description else []

    def insert(self, table: Table, rows: Sequence[Sequence[Any]]) -> None:
        """`rows` have every column, in the table's order."""
        if self.is_postgres and len(rows) >= _ROWS_WORTH_COPY:
            self._copy(table.name, rows)
        else:
            self._send_rows(table, rows, merge=None)

    def upsert(self, table: Table, rows: Sequence[Sequence[Any]], *, add: bool = False) -> None:
        """Insert, or where the key exists replace the other columns (or `add` to them)."""
        merge = "add" if add else "replace"
        if self.is_postgres and len(rows) >= _ROWS_WORTH_COPY:
            self.send(f"CREATE TEMP TABLE IF NOT EXISTS new_{table.name} (LIKE {table.name}) ON COMMIT DELETE ROWS")
            self._copy(f"new_{table.name}", rows)
            self.rows(_insertion(table, True, merge, 0))
            self.send(f"DELETE FROM new_{table.name}")
        else:
            self._send_rows(table, rows, merge)

    def _send_rows(self, table: Table, rows: Sequence[Sequence[Any]], merge: str | None) -> None:
        # Many rows to a statement halves the driver's work; powers of two keep the statements few.
        start = 0
        if len(rows) >= _ROWS_WORTH_A_LARGE_CACHE and not self.is_postgres:
            # Not the default: filling a large cache for the first time takes longer than a replay's reading.
            self.send("PRAGMA cache_size=-65536")
        while start < len(rows):
            count = min(_ROWS_PER_INSERT, 1 << (len(rows) - start).bit_length() - 1)
            sql = self._compile(_insertion(table, self.is_postgres, merge, count))[0]
            self.send(sql, list(chain.from_iterable(rows[start : start + count])))
            start += count

    def _copy(self, name: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._cursor.copy(f"COPY {name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def _compile(self, statement: ClauseElement) -> tuple[str, list[tuple[str, Any]]]:
        known = _compiled[self.connection.dialect.name]
        if (found := known.get(statement)) is None:
            compiled: Any = statement.compile(dialect=self.connection.dialect)
            defaults = compiled.params
            found = known[statement] = str(compiled), [(name, defaults[name]) for name in compiled.positiontup]
        return found


def _sum(old: Any, new: Any) -> Any:
    return cast(old.op("||")(new), LargeBinary) if isinstance(old.type, LargeBinary) else old + new


@cache
def _insertion(table: Table, is_postgres: bool, merge: str | None, count: int) -> ClauseElement:
    """An insert of `count` rows or, with 0, of the table's temporary twin."""
    names = table.columns.keys()
    # Any failure ends the transaction, so SQLite is spared the journal by which it could undo one statement.
    statement: Any = insert(table).prefix_with("OR FAIL", dialect="sqlite")
    if merge:
        from sqlalchemy.dialects import postgresql, sqlite

        statement = (postgresql if is_postgres else sqlite).insert(table)
        new, keys = statement.excluded, table.primary_key.columns.keys()
        updates = {n: _sum(table.c[n], new[n]) if merge == "add" else new[n] for n in names if n not in keys}
        statement = statement.on_conflict_do_update(index_elements=keys, set_=updates)
    if count:
        statement = statement.values([dict.fromkeys(names, 0)] * count)
    else:
        twin = TableClause(f"new_{table.name}", *map(column_named, names))
        statement = statement.from_select(names, select(twin))
    result: ClauseElement = statement
    return result
