"""Deriving everything from the log alone."""

from collections.abc import Iterator
from itertools import chain

from sqlalchemy import delete

from rating_ledger.adapters.store import schema
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.blocks import decoded
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.projector import project, write_tape
from rating_ledger.adapters.work import Work
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.values import DAWN_US
from rating_ledger.projections.roster import Roster
from rating_ledger.projections.sizes import Sizes


def read_back(log: Log, sizes: Sizes, work: Work) -> Iterator[Batch]:
    """The whole log, as batches. Each looks back through the subject index, as it stands by then."""
    calendar, position = Calendar([]), 0
    for block, others in work.map(decoded, _without_gaps(log, sizes), log.head.position):
        batch = Batch(log, calendar, position)
        batch.fetch(block.subjects[index] for index in others)
        for index in batch.around(block, others, ""):
            batch.add(block[index], "")
        yield batch
        calendar, position = calendar.plus(batch.calendar_records), batch.position
        work.progress("Reading the log", position, log.head.position)


def _without_gaps(log: Log, sizes: Sizes) -> Iterator[tuple[int, list[str], list[str]]]:
    expected = 1
    for rows in log.blocks(sizes.batch_events, "topic", "payload"):
        cells = list(chain.from_iterable(rows))
        if (rows[0][0], rows[-1][0]) != (expected, expected + len(rows) - 1):
            missing = next(right for right, found in enumerate(cells[::3], expected) if found != right)
            raise StoreError(f"The log has no position {missing}. Restore it from a backup or an export.")
        yield expected, cells[1::3], cells[2::3]
        expected += len(rows)


def rebuild(log: Log, sizes: Sizes, work: Work) -> None:
    """Runs in one write transaction, so readers see the old state until it commits."""
    _reset(log)
    rosters: dict[str, Roster] = {}
    for batch in read_back(log, sizes, work):
        batch.write_subjects()
        write_tape(batch, sizes, rosters)
    rosters.clear()
    calendar = Calendar(log.calendar_after(0))
    if not calendar.eras or calendar.eras[0].start[0] != DAWN_US:
        raise StoreError("The log does not open with its rules. Restore it from a backup or an export.")
    work.progress("Rating", 0, None)
    project(Batch(log, calendar), 0, sizes).write()


def _reset(log: Log) -> None:
    session, connection = log.session, log.session.connection
    if session.is_postgres and log.tracked() is not None:
        # Dropping a table there would block its readers.
        schema.derived.create_all(connection)
        for table in schema.derived.sorted_tables:
            session.rows(delete(table))
    else:
        session.send("DROP VIEW IF EXISTS standings")
        schema.derived.drop_all(connection)
        schema.derived.create_all(connection)
    if not (session.is_postgres and session.send("SELECT to_regclass('standings')")[0][0]):
        view = schema.standings_view.compile(connection, compile_kwargs={"literal_binds": True})
        session.send(f"CREATE VIEW standings AS {view}")
    family = schema.PROJECTION.split(".")[0] + "."
    session.rows(delete(schema.tracking).where(schema.tracking.c.application_name.startswith(family)))
