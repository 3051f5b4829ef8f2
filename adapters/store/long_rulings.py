"""Storing events as a long job, when they reach too much of the ledger to be rated under the write lock."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import Protocol

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.database import Database
from rating_ledger.adapters.store.batch import Batch, TooLong
from rating_ledger.adapters.store.jobs import Job, long_job
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.rerating import Rerating
from rating_ledger.adapters.store.search import id_entries
from rating_ledger.adapters.store.transaction import Gather, Transaction
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.tape.sizes import Sizes

_ATTEMPTS = 3  # Another ruling can send the job back to gather its events again. The last time, it keeps the lock.


class Transactions(Protocol):
    database: Database
    sizes: Sizes

    def reading(self) -> AbstractContextManager[Transaction]: ...

    def writing(self, *, patient: bool) -> AbstractContextManager[Transaction]: ...


@contextmanager
def storing(store: Transactions, gather: Gather) -> Iterator[tuple[Transaction, Projection | Rerating]]:
    """Each round rates the events as if they came next. They enter the log only at the switch."""
    with long_job(store.database, store.sizes, schema.SNAPSHOTS) as job:
        ratings = Rerating(store.sizes)

        def catch_up() -> int:
            nonlocal job
            with store.reading() as transaction:
                _replay(ratings, transaction, gather(transaction))
            if ratings.moves_many():
                job = replace(job, groups=job.groups | schema.RATINGS)
            ratings.write(job)
            return transaction.head

        with store.reading() as transaction:
            batch = gather(transaction)
            if not batch.size:  # It is a retry, or someone else has just done it.
                yield transaction, Projection(batch, batch.start, transaction.tracked, store.sizes, preview=True)
                return
        for attempt in range(1, _ATTEMPTS + 1):
            job.until_caught_up(catch_up)
            job.analyse()
            with suppress(TooLong), store.writing(patient=True) as transaction:
                batch = gather(replace(transaction, is_hurried=attempt < _ATTEMPTS))
                _replay(ratings, transaction, batch)
                if batch.size:
                    _switch(job.finishing(transaction.session), transaction, batch, ratings)
                yield transaction, ratings
                return


def _replay(ratings: Rerating, transaction: Transaction, batch: Batch) -> None:
    calendar = batch.past.calendar.plus(batch.past.new_in_calendar)
    old, new = Timeline.of(calendar, batch.start), Timeline.of(calendar, batch.position)
    ratings.replay(transaction.log, old, new, batch.editor.by_kit())


def _switch(job: Job, transaction: Transaction, batch: Batch, ratings: Rerating) -> None:
    session = transaction.session
    batch.write()
    session.upsert(schema.search, id_entries({player for kit in ratings.rated for player in kit.tape.newcomers}))
    ratings.finish(job, session)
    job.switch(session, batch.position)
    session.copies = job.edition.copies
