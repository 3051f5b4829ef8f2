"""Format 1: the log, tracking, display names and tokens."""

from alembic import op
from sqlalchemy import BigInteger, CheckConstraint, Column, Integer, LargeBinary, Text, text

revision = "1"
down_revision = None

_REFUSAL = "the log is append-only: record a correction instead"


def upgrade() -> None:
    identifier = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table(
        "events",
        Column("position", Integer, primary_key=True, autoincrement=False),
        Column("originator_id", identifier, nullable=False),
        Column("originator_version", Integer, nullable=False),
        Column("topic", Text, nullable=False),
        Column("recorded_us", BigInteger, nullable=False),
        Column("actor", Text, nullable=False),
        Column("hash", LargeBinary, nullable=False),
        Column("payload", Text, nullable=False),
        CheckConstraint("originator_id <> 'ledger' OR originator_version = position", name="version_is_position"),
    )
    # The primary key already keeps the ledger's own versions unique, so they need not be indexed twice.
    others = text("originator_id <> 'ledger'")
    columns = ["originator_id", "originator_version"]
    op.create_index("events_by_stream", "events", columns, unique=True, sqlite_where=others, postgresql_where=others)
    op.create_table(
        "tracking",
        Column("application_name", identifier, primary_key=True),
        Column("notification_id", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "names",
        Column("player", identifier, primary_key=True),
        Column("name", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tokens",
        Column("name", identifier, primary_key=True),
        Column("hash", Text, nullable=False, unique=True),
        Column("scope", Text, nullable=False),
        Column("created_us", BigInteger, nullable=False),
        Column("revoked_us", BigInteger),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE OR REPLACE FUNCTION refuse_log_change() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"
        )
        op.execute(
            "CREATE TRIGGER events_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events "
            "FOR EACH STATEMENT EXECUTE FUNCTION refuse_log_change()"
        )
    else:
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER events_no_{change} BEFORE {change} ON events "
                f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
            )
