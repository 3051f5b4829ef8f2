"""The tables. `permanent` ones change only by migration; `derived` ones are rebuilt from the log."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

FORMAT = 2
FORMAT_TABLE = "ledger_format"
STREAM = "ledger"

# The name under which derived data tracks the log. Change it with the tables below, the tape's
# layout or any rule's result, and every ledger rebuilds itself when it is next opened.
PROJECTION = "tables.3"
TAPE_AHEAD = f"{PROJECTION}.tape"  # How far an import has taken the tape past the read tables.

# Ids sort by code point, on every database.
_Id = Text().with_variant(Text(collation="C"), "postgresql")
permanent, derived = MetaData(), MetaData()


def _table(name: str, metadata: MetaData, keys: int, /, *, wide: bool = False, **columns: Any) -> Table:
    """The first `keys` columns are the primary key, in which SQLite stores the row unless it is `wide`."""
    listed = [
        Column(column, kind, primary_key=index < keys, autoincrement=False)
        for index, (column, kind) in enumerate(columns.items())
    ]
    blobs = [column for column, kind in columns.items() if kind is LargeBinary and metadata is derived]
    return Table(name, metadata, *listed, sqlite_with_rowid=wide, info={"blobs": blobs})


events = _table(
    "events",
    permanent,
    1,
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
tracking = _table("tracking", permanent, 1, application_name=_Id, notification_id=BigInteger)
names = _table("names", permanent, 1, player=_Id, name=Text)
tokens = _table("tokens", permanent, 1, name=_Id, hash=Text, scope=Text, created_us=BigInteger, revoked_us=BigInteger)
sessions = _table("ledger_sessions", permanent, 1, hash=_Id, token=_Id, expires_us=BigInteger)

subjects = _table("subjects", derived, 2, subject=_Id, position=Integer)
rosters = _table("rosters", derived, 2, wide=True, kit=_Id, first_slot=Integer, size=Integer, players=LargeBinary)
chunks = _table(
    "chunks",
    derived,
    1,
    wide=True,
    last_born=Integer,
    kit=_Id,
    last_us=BigInteger,
    last_origin=Integer,
    first_us=BigInteger,
    first_origin=Integer,
    size=Integer,
    changed=Integer,
    undo=LargeBinary,
    tape=LargeBinary,
)
openings = _table("openings", derived, 1, wide=True, last_born=Integer, states=LargeBinary)
seats = _table(
    "seats",
    derived,
    2,
    player=_Id,
    kit=_Id,
    slot=Integer,
    rating=Double,
    tier=Text,
    division=Text,
    placed=Boolean,
    level=Integer,
    undecayed=Double,
    last_played_us=BigInteger,
    games=Integer,
    wins=Integer,
    losses=Integer,
    draws=Integer,
    season_games=Integer,
    settled_days=Integer,
    returning_left=Integer,
    begun=Integer,
)
boards = _table("boards", derived, 2, player=_Id, board=_Id, score=Double, rating=Double)
# How many on a board have each whole score: ranks and totals add these up instead of counting players.
board_counts = _table("board_counts", derived, 2, board=_Id, points=Double, players=Integer)
# Each player's id and display name as `folded` gives them, since neither database folds case beyond ASCII.
search = _table("ledger_search", derived, 3, folded=_Id, player=_Id, is_name=Boolean)

# Other programs may share a schema, so the names that each format brings must be free before it is migrated to.
_NAMES_BY_FORMAT = {
    1: "events tracking names tokens subjects rosters chunks openings seats boards board_counts standings "
    "events_by_stream chunks_in_order boards_in_order seats_by_level refuse_log_change",
    2: "ledger_sessions ledger_search",
}


def names_added_after(version: int) -> set[str]:
    return {name for added_in, listed in _NAMES_BY_FORMAT.items() if added_in > version for name in listed.split()}
