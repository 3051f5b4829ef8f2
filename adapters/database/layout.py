"""Creating the derived tables, with their indexes and view.

Importing this attaches the indexes to the tables. That loads the PostgreSQL dialect, which a read is spared.
"""

from sqlalchemy import DDL, Index, Select, cast, delete, event, false, inspect, null, select

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.grants import grant, grants_on
from rating_ledger.adapters.database.schema import boards, chunks, standings
from rating_ledger.adapters.database.sql import Session

_s = standings.c
Index("ledger_chunks_in_order", chunks.c.kit, chunks.c.last_us, chunks.c.last_origin)
Index("boards_in_order", boards.c.board, boards.c.score.desc(), boards.c.player)
_has_level = _s.level.is_not(None)
Index(
    "ledger_standings_by_level",
    _s.kit,
    _s.level,
    _s.last_played_us,
    sqlite_where=_has_level,
    postgresql_where=_has_level,
)

_AS_STORED = "tier division games wins losses draws season_games placed last_played_us"
_VIEW = select(
    _s.player,
    _s.kit,
    _s.shown_rating.label("rating"),
    *(_s[name] for name in _AS_STORED.split()),
    _s.shown_deviation.label("deviation"),
).where(_s.begun)
_EMPTY_VIEW = select(*(cast(null(), c.type).label(c.name) for c in _VIEW.selected_columns)).where(false())

for _table in schema.derived.tables.values():
    for _blob in _table.info["blobs"]:
        # PostgreSQL would compress each, and move even small ones to another table.
        _plain = DDL(f"ALTER TABLE {_table} ALTER {_blob} SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)")  # type: ignore[no-untyped-call]
        event.listen(_table, "after_create", _plain.execute_if(dialect="postgresql"))


def reset(session: Session) -> None:
    """Leave the derived tables empty, and as this version lays them out.

    Users' views, indexes and grants rest on them, and readers go on reading. So what is already right is only emptied.
    """
    connection = session.connection
    present, needs_view = inspect(connection), False
    for table in schema.derived.sorted_tables:
        found = present.get_columns(table.name) if present.has_table(table.name) else []
        if {column["name"] for column in found} >= set(table.columns.keys()):
            session.rows(delete(table))
            for index in table.indexes:
                index.create(connection, checkfirst=True)
            continue
        if table is standings:
            _define_view(session, _EMPTY_VIEW)  # It has to let go of the table, and cannot be dropped.
            needs_view = True
        grants = grants_on(connection, table.name)
        table.drop(connection, checkfirst=True)
        table.create(connection)
        grant(connection, table.name, grants)
    if needs_view or "standings" not in present.get_view_names():
        _define_view(session, _VIEW)
    family = schema.PROJECTION.partition(".")[0]
    session.rows(delete(schema.tracking).where(schema.tracking.c.application_name.startswith(f"{family}.")))


def _define_view(session: Session, query: Select) -> None:  # type: ignore[type-arg]
    definition = query.compile(session.connection, compile_kwargs={"literal_binds": True})
    if not session.is_postgres:
        session.send("DROP VIEW IF EXISTS standings")
    session.send(f"CREATE {'OR REPLACE ' if session.is_postgres else ''}VIEW standings AS {definition}")
