"""Format 2: sign-in sessions, a log that refuses REPLACE, and plainer names for derived tables.

Its events may also retract ticks, and carry more ids.
"""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, inspect, text

from rating_ledger.adapters.database.grants import grant, grants_on

revision = "2"
down_revision = "1"

_RENAMED = {"seats": "ledger_standings", "chunks": "ledger_chunks", "openings": "ledger_snapshots"}


def upgrade() -> None:
    identifier = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table(
        "ledger_sessions",
        Column("hash", identifier, primary_key=True),
        Column("token", identifier, nullable=False),
        Column("expires_us", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    connection = op.get_bind()
    grant(connection, "ledger_sessions", grants_on(connection, "tokens"))
    # Only a ledger that format 1 has used has these. Their columns are put right when they are next rebuilt.
    if connection.scalar(text("SELECT count(*) FROM tracking WHERE application_name LIKE 'tables.%'")):
        if connection.dialect.name == "sqlite":
            op.execute("DROP VIEW IF EXISTS standings")
            op.execute("PRAGMA legacy_alter_table=ON")  # Or a user's view on that one would stop the renaming.
        for old, new in _RENAMED.items():
            if inspect(connection).has_table(old):
                op.rename_table(old, new)
        op.create_table("ledger_search", Column("player", identifier))
        grant(connection, "ledger_search", grants_on(connection, "names"))
    if connection.dialect.name == "sqlite":
        # REPLACE deletes the row that is in its way without running the delete trigger.
        op.execute(
            "CREATE TRIGGER events_no_replace BEFORE INSERT ON events "
            "WHEN EXISTS (SELECT 1 FROM events WHERE position = NEW.position) "
            "BEGIN SELECT RAISE(FAIL, 'the log is append-only: record a correction instead'); END"
        )
