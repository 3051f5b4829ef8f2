"""The eventsourcing library's own contract tests, on both databases."""

import pytest
from eventsourcing.tests import persistence as contract

from rating_ledger.adapters.database.connect import database_at
from rating_ledger.adapters.store.recorder import Recorder


class WithoutIds(Recorder):
    """The aggregate contract wants no notification ids back, where the application contract wants them."""

    def insert_events(self, stored_events, **kwargs):
        super().insert_events(stored_events, **kwargs)


class OnEmptyTables:
    @pytest.fixture(autouse=True)
    def _tables(self, request, tmp_path):
        is_postgres = "Postgres" in type(self).__name__
        self.database = database_at(request.getfixturevalue("postgres_url") if is_postgres else tmp_path / "log.db")
        with self.database.migrating():
            pass
        yield
        self.database.close()

    def create_recorder(self):
        kind = WithoutIds if "Aggregate" in type(self).__name__ else Recorder
        return kind(self.database.reading, self.database.writing)


for _name in ("AggregateRecorder", "ApplicationRecorder", "TrackingRecorder", "ProcessRecorder"):
    for _database in ("Sqlite", "Postgres"):
        _test = f"Test{_name}On{_database}"
        globals()[_test] = type(_test, (OnEmptyTables, getattr(contract, f"{_name}TestCase")), {})
