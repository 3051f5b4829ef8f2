"""The tables. `permanent` ones change only by migration; `derived` ones are rebuilt from the log."""

import re
from dataclasses import fields
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
)

from rating_ledger.domain.standing import Form
from rating_ledger.projections.standing_rows import StandingRow

FORMAT = 2
FORMAT_TABLE = "ledger_format"
STREAM = "ledger"

# The name under which derived data tracks the log. Change it with the tables below, the tape's
# layout or any rule's result, and every ledger rebuilds itself when it is next opened.
PROJECTION = "tables.8"
TAPE_AHEAD = f"{PROJECTION}.tape"  # How far an import has taken the tape past the read tables.

# Ids sort by code point, on every database.
_Id = Text().with_variant(Text(collation="C"), "postgresql")
permanent, derived = MetaData(), MetaData()

# Every derived table has a twin. One of the two is live, and a long job fills the other. The row of `tracking` that is
# named COPIES has a bit for each group of tables, which is set while their twins are the live ones.
TAPE, SNAPSHOTS, RATINGS = 1, 2, 4
EVERYTHING = TAPE | SNAPSHOTS | RATINGS
COPIES = "ledger.copies"
TWIN = "_2"


def _table(name: str, metadata: MetaData, key: str, /, *, wide: bool = False, **columns: Any) -> Table:
    """SQLite stores each row in the index of its `key` columns, unless it is `wide`."""
    listed = [Column(column, kind, autoincrement=False) for column, kind in columns.items()]
    blobs = [column for column, kind in columns.items() if kind is LargeBinary and metadata is derived]
    primary = PrimaryKeyConstraint(*key.split())
    return Table(name, metadata, *listed, primary, sqlite_with_rowid=wide, info={"blobs": blobs})


def _columns_of(record: type) -> dict[str, Any]:
    types: dict[Any, Any] = {
        float: Double,
        float | None: Double,
        int: Integer,
        int | None: Integer,
        bool: Boolean,
        Form: Integer,
        str: _Id,
        str | None: Text,
    }
    return {field.name: BigInteger if field.name.endswith("_us") else types[field.type] for field in fields(record)}


events = _table(
    "events",
    permanent,
    "position",
    wide=True,
    position=Integer,
    originator_id=_Id,
    originator_version=Integer,
    topic=Text,
    recorded_us=BigInteger,
    actor=Text,
    hash=LargeBinary,
    payload=Text,
)
tracking = _table("tracking", permanent, "application_name", application_name=_Id, notification_id=BigInteger)
names = _table("names", permanent, "player", player=_Id, name=Text)
tokens = _table(
    "tokens", permanent, "name", name=_Id, hash=Text, scope=Text, created_us=BigInteger, revoked_us=BigInteger
)
sessions = _table("ledger_sessions", permanent, "hash", hash=_Id, token=_Id, expires_us=BigInteger)

subjects = _table("subjects", derived, "subject position", subject=_Id, position=Integer)
rosters = _table(
    "rosters", derived, "kit first_slot", wide=True, kit=_Id, first_slot=Integer, size=Integer, players=LargeBinary
)
chunks = _table(
    "ledger_chunks",
    derived,
    "id",
    wide=True,
    id=Integer,
    kit=_Id,
    size=Integer,
    effort=Integer,
    first_us=BigInteger,
    first_origin=Integer,
    last_us=BigInteger,
    last_origin=Integer,
    known_from=Integer,
    changed=Integer,
    tape=LargeBinary,
)
snapshots = _table("ledger_snapshots", derived, "id", wide=True, id=Integer, states=LargeBinary)
standings = _table("ledger_standings", derived, "player kit", **_columns_of(StandingRow))
# What is published of each standing, and of each player overall. It has a `score` while it is listed on its board, and
# no `rating` once it is gone. `changed` and `moved` are the stamps that the feed of changes goes by.
entries = _table(
    "ledger_entries",
    derived,
    "player board",
    player=_Id,
    board=_Id,
    score=Double,
    rating=Double,
    tier=Text,
    division=Text,
    placed=Boolean,
    banned=Boolean,
    changed=BigInteger,
    moved=BigInteger,
)
# How many on a board have each whole score: ranks and totals add these up instead of counting players.
board_counts = _table("board_counts", derived, "board points", board=_Id, points=Double, players=Integer)
# Each player's id and display name as `folded` gives them, since neither database folds case beyond ASCII.
search = _table("ledger_search", derived, "folded player is_name", folded=_Id, player=_Id, is_name=Boolean)

GROUPS = {
    **dict.fromkeys([subjects, rosters, chunks, search], TAPE),
    snapshots: SNAPSHOTS,
    **dict.fromkeys([standings, entries, board_counts], RATINGS),
}

# Other programs may share a schema, so the names that each format brings must be free before it is migrated to.
_INDEXES = "ledger_chunks_in_order ledger_standings_by_level ledger_entries_in_order ledger_entries_by_change"
_NAMES_BY_FORMAT = {
    1: "events tracking names tokens subjects rosters boards board_counts standings events_by_stream refuse_log_change",
    2: f"ledger_sessions ledger_search ledger_chunks ledger_snapshots ledger_standings ledger_entries {_INDEXES} "
    + " ".join(name + TWIN for name in [*derived.tables, *_INDEXES.split()]),
}


def names_added_after(version: int) -> set[str]:
    return {name for added_in, listed in _NAMES_BY_FORMAT.items() if added_in > version for name in listed.split()}


@lru_cache(maxsize=2048)
def in_copies(sql: str, copies: int) -> str:
    """The same statement, on the twins of some groups of tables. No statement has users' text in it."""
    for table, group in GROUPS.items():
        if copies & group:
            sql = re.sub(rf"\b{table.name}\b", table.name + TWIN, sql)
    return sql
