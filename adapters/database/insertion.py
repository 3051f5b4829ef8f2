"""The text of many-row inserts. SQLAlchemy writes each for one row, since it would take long over a hundred."""

from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple

from sqlalchemy import LargeBinary, Table, cast

from rating_ledger.adapters.database.schema import in_copies

Merge = Literal["replace", "add"] | None
"""What becomes of the other columns where the key exists. With None, that is an error."""


class Insertion(NamedTuple):
    into: str
    one_row: str
    from_json: str  # For PostgreSQL: selects the rows from one parameter, a list of lists with bytes in hex.
    on_conflict: str

    def of_values(self, rows: int) -> str:
        return f"{self.into} VALUES {','.join([self.one_row] * rows)} {self.on_conflict}"

    def of_json(self) -> str:
        return f"{self.into} {self.from_json} {self.on_conflict}"


@cache
def insertion(table: Table, merge: Merge, dialect_name: str, copies: int) -> Insertion:
    module = import_module(f"sqlalchemy.dialects.{dialect_name}")
    dialect = module.dialect(paramstyle="qmark" if dialect_name == "sqlite" else "format")
    # Any failure ends the transaction, so SQLite is spared the journal by which it could undo one statement.
    statement = module.insert(table).prefix_with("OR FAIL", dialect="sqlite").inline()
    if merge:
        new, keys = statement.excluded, table.primary_key.columns
        others = [column for column in table.columns if column.name not in keys]
        updates = {c.name: _sum(c, new[c.name]) if merge == "add" else new[c.name] for c in others}
        if updates:
            statement = statement.on_conflict_do_update(index_elements=keys, set_=updates)
        else:
            statement = statement.on_conflict_do_nothing()
    into, _, rest = in_copies(str(statement.compile(dialect=dialect)), copies).partition(" VALUES ")
    one_row, _, on_conflict = rest.partition(")")
    cells = [
        f"decode(r->>{i}, 'hex')" if isinstance(c.type, LargeBinary) else f"(r->>{i})::{c.type.compile(dialect)}"
        for i, c in enumerate(table.columns)
    ]
    return Insertion(into, f"{one_row})", f"SELECT {', '.join(cells)} FROM jsonb_array_elements(%s) r", on_conflict)


def _sum(old: Any, new: Any) -> Any:
    return cast(old.op("||")(new), LargeBinary) if isinstance(old.type, LargeBinary) else old + new
