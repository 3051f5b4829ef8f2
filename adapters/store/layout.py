"""Creating the derived tables, with their indexes and view.

Importing this attaches the indexes to the tables. That loads the PostgreSQL dialect, which a read is spared.
"""

from sqlalchemy import DDL, Index, delete, event, inspect, select

from rating_ledger.adapters.store import schema
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.schema import boards, chunks, seats

Index("chunks_in_order", chunks.c.kit, chunks.c.last_us, chunks.c.last_origin, chunks.c.last_born)
Index("boards_in_order", boards.c.board, boards.c.score.desc(), boards.c.player)
_has_level = seats.c.level.is_not(None)
Index(
    "seats_by_level",
    seats.c.kit,
    seats.c.level,
    seats.c.last_played_us,
    sqlite_where=_has_level,
    postgresql_where=_has_level,
)

_SHOWN = "player kit rating tier division games wins losses draws season_games placed last_played_us"
_STANDINGS = select(*(seats.c[name] for name in _SHOWN.split())).where(seats.c.begun == 1)

for _table in schema.derived.tables.values():
    for _blob in _table.info["blobs"]:
        # PostgreSQL would compress each, and move even small ones to another table.
        _plain = DDL(f"ALTER TABLE {_table} ALTER {_blob} SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)")  # type: ignore[no-untyped-call]
        event.listen(_table, "after_create", _plain.execute_if(dialect="postgresql"))


def reset(log: Log) -> None:
    """Leave the derived tables empty, and as this version lays them out.

    What is already right is emptied, not dropped: users' views, indexes and grants rest on it, and readers go on.
    """
    session, connection = log.session, log.session.connection
    present = inspect(connection)
    for table in schema.derived.sorted_tables:
        if present.has_table(table.name):
            if {column["name"] for column in present.get_columns(table.name)} >= set(table.columns.keys()):
                session.rows(delete(table))
            else:
                table.drop(connection)
        table.create(connection, checkfirst=True)
        for index in table.indexes:
            index.create(connection, checkfirst=True)
    if "standings" not in present.get_view_names():
        view = _STANDINGS.compile(connection, compile_kwargs={"literal_binds": True})
        session.send(f"CREATE VIEW standings AS {view}")
    family = schema.PROJECTION.split(".")[0] + "."
    session.rows(delete(schema.tracking).where(schema.tracking.c.application_name.startswith(family)))
