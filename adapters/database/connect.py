"""From what `--db` names to its database."""

from os import PathLike, fspath

from rating_ledger.adapters.database.address import is_server
from rating_ledger.adapters.database.database import Database
from rating_ledger.adapters.database.postgres import PostgresDatabase
from rating_ledger.adapters.database.sqlite import SqliteDatabase


def database_at(target: str | PathLike[str], lock_timeout: float = 60) -> Database:
    if isinstance(target, str) and is_server(target):
        return PostgresDatabase(target, lock_timeout)
    return SqliteDatabase(fspath(target), lock_timeout)
