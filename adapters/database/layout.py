"""Creating both copies of each derived table, with their indexes, and the views that show the live ones.

A plain read does not import this, and so is spared loading the PostgreSQL dialect.
"""

from collections.abc import Collection
from typing import Any

from sqlalchemy import DDL, Index, MetaData, Select, Table, cast, event, false, func, inspect, null, select, union_all
from sqlalchemy.schema import CreateIndex

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.grants import grant, grants_on
from rating_ledger.adapters.database.schema import GROUPS, TWIN
from rating_ledger.adapters.database.sql import Session

_laid_out = MetaData()
_VIEWS_ON = """
    SELECT DISTINCT view.oid::regclass::text, pg_get_viewdef(view.oid)
    FROM pg_depend JOIN pg_rewrite rule ON rule.oid = objid JOIN pg_class view ON view.oid = rule.ev_class
    WHERE refobjid = 'boards'::regclass AND view.relkind = 'v'
"""


def _index(table: Table, purpose: str, *columns: Any, where: Any = None) -> None:
    name = f"{table.name.removesuffix(TWIN)}_{purpose}{TWIN if table.name.endswith(TWIN) else ''}"
    Index(name, *columns, sqlite_where=where, postgresql_where=where)


def _copy_of(table: Table, suffix: str) -> Table:
    copy = table.to_metadata(_laid_out, name=table.name + suffix)
    c = copy.c
    if table is schema.chunks:
        _index(copy, "in_order", c.kit, c.last_us, c.last_origin)
    elif table is schema.standings:
        _index(copy, "by_level", c.kit, c.level, c.last_played_us, where=c.level.is_not(None))
    elif table is schema.entries:
        _index(copy, "in_order", c.board, c.score.desc(), c.player, where=c.score.is_not(None))
        _index(copy, "by_change", c.changed, c.player, c.board)
    for blob in table.info["blobs"]:
        # PostgreSQL would compress each, and move even small ones to another table.
        plain = DDL(f"ALTER TABLE {copy} ALTER {blob} SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)")  # type: ignore[no-untyped-call]
        event.listen(copy, "after_create", plain.execute_if(dialect="postgresql"))
    return copy


_PAIRS = {table: (_copy_of(table, ""), _copy_of(table, TWIN)) for table in GROUPS}


def tables_in(copies: int) -> list[Table]:
    return [pair[bool(copies & GROUPS[table])] for table, pair in _PAIRS.items()]


def _standings(table: Table) -> Select[Any]:
    c, as_stored = table.c, "tier division games wins losses draws season_games placed last_played_us"
    rating, deviation = c.shown_rating.label("rating"), c.shown_deviation.label("deviation")
    return select(c.player, c.kit, rating, *(c[name] for name in as_stored.split()), deviation).where(c.begun)


def _boards(table: Table) -> Select[Any]:
    return select(table.c.player, table.c.board, table.c.score, table.c.rating).where(table.c.score.is_not(None))


_VIEWS = {"standings": (schema.standings, _standings), "boards": (schema.entries, _boards)}


def lay_out(session: Session, tables: Collection[Table]) -> set[str]:
    """Give these tables this version's columns, and say which of all the derived tables then have them.

    Users' views and grants rest on the ledger's views, and readers go on reading. So what is right is left alone.
    """
    connection = session.connection
    present = inspect(connection)
    found = present.get_multi_columns(filter_names=[*_laid_out.tables, "boards"])
    columns = {name: {column["name"] for column in own} for (_, name), own in found.items()}
    right = {name for name, table in _laid_out.tables.items() if columns.get(name, set()) >= set(table.columns.keys())}
    wrong = [table for table in tables if table.name not in right]
    if "boards" in columns:
        _replace_table_of_boards(session)
    if wrong:
        _define_views(session, right)  # They have to let go of the tables, and cannot be dropped.
    for table in wrong:
        grants = grants_on(connection, table.name) or _grants_of_twin(session, table)
        table.drop(connection, checkfirst=True)
        table.create(connection)
        grant(connection, table.name, grants)
        right.add(table.name)
    for index in (index for table in tables for index in table.indexes):
        connection.execute(CreateIndex(index, if_not_exists=True))
    if wrong or not _VIEWS.keys() <= set(present.get_view_names()):
        _define_views(session, right)
    return right


def _grants_of_twin(session: Session, table: Table) -> list[tuple[str, str, bool]]:
    twin = table.name.removesuffix(TWIN) if table.name.endswith(TWIN) else table.name + TWIN
    return grants_on(session.connection, twin) or grants_on(session.connection, "board_counts")


def _replace_table_of_boards(session: Session) -> None:
    """It was a table in format 1. On PostgreSQL, users' views would hold on to that, so they are defined again."""
    grants = grants_on(session.connection, "boards")
    views = session.send(_VIEWS_ON) if session.is_postgres else []
    session.send("ALTER TABLE boards RENAME TO ledger_old_boards" if session.is_postgres else "DROP TABLE boards")
    _define_views(session, set())
    grant(session.connection, "boards", grants)
    for name, definition in views:
        session.send(f"CREATE OR REPLACE VIEW {name} AS {definition}")
    if session.is_postgres:
        session.send("DROP TABLE ledger_old_boards")


def _define_views(session: Session, usable: Collection[str]) -> None:
    """Each shows whichever copy is live, so that a switch changes one row and waits for no reader."""
    t = schema.tracking.c
    copies = select(t.notification_id).where(t.application_name == schema.COPIES).scalar_subquery()
    is_twin_live = func.coalesce(copies, 0).bitwise_and(schema.RATINGS) > 0
    for name, (table, query_of) in _VIEWS.items():
        pair = zip(_PAIRS[table], [~is_twin_live, is_twin_live], strict=True)
        parts = [query_of(copy).where(is_live) for copy, is_live in pair if copy.name in usable]
        empty = select(*(cast(null(), c.type).label(c.name) for c in query_of(table).selected_columns)).where(false())
        definition = union_all(*parts or [empty]).compile(session.connection, compile_kwargs={"literal_binds": True})
        if not session.is_postgres:
            session.send(f"DROP VIEW IF EXISTS {name}")
        session.send(f"CREATE {'OR REPLACE ' if session.is_postgres else ''}VIEW {name} AS {definition}")
