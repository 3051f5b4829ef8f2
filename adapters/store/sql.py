"""Running SQLAlchemy Core statements in one transaction, on either database.

Each statement is compiled once and then handed straight to the driver: an append runs a dozen of
them, and SQLAlchemy's work per execution would cost more than the database's.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import chain, islice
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
    bindparam,
    cast,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

_ROWS_AT_ONCE = 100
_ROWS_WORTH_A_LARGE_CACHE = 40 * _ROWS_AT_ONCE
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

    def insert(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        """`rows` have every column, in the table's order."""
        self._write(table, iter(rows), None)

    def upsert(self, table: Table, rows: Iterable[Sequence[Any]], *, add: bool = False) -> None:
        """Insert, or where the key exists replace the other columns (or `add` to them)."""
        self._write(table, iter(rows), "add" if add else "replace")

    def _write(self, table: Table, rows: Iterator[Sequence[Any]], merge: str | None) -> None:
        width = len(table.columns)
        before, one_row, after = _insertion(table, merge, self.connection.dialect.name)
        sent = 0
        while values := list(chain.from_iterable(islice(rows, _ROWS_AT_ONCE))):
            size = len(values) // width
            if self.is_postgres and size == _ROWS_AT_ONCE:
                self._copy(table, chain(zip(*[iter(values)] * width, strict=True), rows), before, after)
            else:
                self.send(f"{before} VALUES {','.join([one_row] * size)} {after}", values)
            if (sent := sent + size) == _ROWS_WORTH_A_LARGE_CACHE:
                # Not the default: filling a large cache for the first time takes longer than a replay's reading.
                self.send("PRAGMA cache_size=-65536")

    def _copy(self, table: Table, rows: Iterable[Sequence[Any]], insert_into: str, on_conflict: str) -> None:
        twin = f"new_{table.name}"
        if on_conflict:
            self.send(f"CREATE TEMP TABLE IF NOT EXISTS {twin} (LIKE {table.name}) ON COMMIT DELETE ROWS")
        with self._cursor.copy(f"COPY {twin if on_conflict else table.name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        if on_conflict:
            self.send(f"{insert_into} SELECT * FROM {twin} {on_conflict}; TRUNCATE {twin}")

    def _compile(self, statement: ClauseElement) -> tuple[str, list[tuple[str, Any]]]:
        known = _compiled[self.connection.dialect.name]
        if (found := known.get(statement)) is None:
            compiled: Any = statement.compile(
                dialect=self.connection.dialect, compile_kwargs={"render_postcompile": True}
            )
            defaults = compiled.params
            found = known[statement] = str(compiled), [(name, defaults[name]) for name in compiled.positiontup]
        return found


def _sum(old: Any, new: Any) -> Any:
    return cast(old.op("||")(new), LargeBinary) if isinstance(old.type, LargeBinary) else old + new


@cache
def _insertion(table: Table, merge: str | None, dialect: str) -> tuple[str, str, str]:
    """The text of an insert: up to VALUES, for one row, and from there on."""
    module = import_module(f"sqlalchemy.dialects.{dialect}")
    # Any failure ends the transaction, so SQLite is spared the journal by which it could undo one statement.
    statement = module.insert(table).prefix_with("OR FAIL", dialect="sqlite").inline()
    if merge:
        new, keys = statement.excluded, table.primary_key.columns
        updates = {
            c.name: _sum(c, new[c.name]) if merge == "add" else new[c.name] for c in table.c if c.name not in keys
        }
        statement = statement.on_conflict_do_update(index_elements=keys, set_=updates)
    text = str(statement.compile(dialect=module.dialect(paramstyle="qmark" if dialect == "sqlite" else "format")))
    before, _, rest = text.partition(" VALUES ")
    one_row, _, after = rest.partition(")")
    return before, one_row + ")", after
