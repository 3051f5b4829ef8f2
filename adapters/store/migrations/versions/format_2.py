"""Format 2: sign-in sessions, and a log that refuses REPLACE. Its events may also retract ticks, and carry more ids."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    identifier = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table(
        "ledger_sessions",
        Column("hash", identifier, primary_key=True),
        Column("token", identifier, nullable=False),
        Column("expires_us", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    if op.get_bind().dialect.name == "sqlite":
        # REPLACE deletes the row that is in its way without running the delete trigger.
        op.execute(
            "CREATE TRIGGER events_no_replace BEFORE INSERT ON events "
            "WHEN EXISTS (SELECT 1 FROM events WHERE position = NEW.position) "
            "BEGIN SELECT RAISE(FAIL, 'the log is append-only: record a correction instead'); END"
        )
