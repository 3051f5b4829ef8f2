"""The tables. `permanent` ones change only by migration; `derived` ones are rebuilt from the log."""

from dataclasses import fields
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

from rating_ledger.projections.standing_rows import StandingRow

FORMAT = 2
FORMAT_TABLE = "ledger_format"
STREAM = "ledger"

# The name under which derived data tracks the log. Change it with the tables below, the tape's
# layout or any rule's result, and every ledger rebuilds itself when it is next opened.
PROJECTION = "tables.6"
TAPE_AHEAD = f"{PROJECTION}.tape"  # How far an import has taken the tape past the read tables.

# Ids sort by code point, on every database.
_Id = Text().with_variant(Text(collation="C"), "postgresql")
permanent, derived = MetaData(), MetaData()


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
boards = _table("boards", derived, "player board", player=_Id, board=_Id, score=Double, rating=Double)
# How many on a board have each whole score: ranks and totals add these up instead of counting players.
board_counts = _table("board_counts", derived, "board points", board=_Id, points=Double, players=Integer)
# Each player's id and display name as `folded` gives them, since neither database folds case beyond ASCII.
search = _table("ledger_search", derived, "folded player is_name", folded=_Id, player=_Id, is_name=Boolean)

# Other programs may share a schema, so the names that each format brings must be free before it is migrated to.
_NAMES_BY_FORMAT = {
    1: "events tracking names tokens subjects rosters boards board_counts standings "
    "events_by_stream boards_in_order refuse_log_change",
    2: "ledger_sessions ledger_search ledger_chunks ledger_snapshots ledger_standings "
    "ledger_chunks_in_order ledger_standings_by_level",
}


def names_added_after(version: int) -> set[str]:
    return {name for added_in, listed in _NAMES_BY_FORMAT.items() if added_in > version for name in listed.split()}
