"""Long jobs. Each fills the spare copies of the derived tables, catches up with the log, and switches to them.

Results are taken all the while. Nobody else uses a spare copy, so a job that is killed has changed nothing, and the
next one begins by emptying them.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import inf
from secrets import randbits
from typing import Any, TypeVar

from sqlalchemy import Table, delete, select, tuple_

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.database import Begin, Database, within
from rating_ledger.adapters.database.layout import lay_out, tables_in
from rating_ledger.adapters.database.schema import EVERYTHING
from rating_ledger.adapters.database.sql import Session
from rating_ledger.adapters.store.editions import Edition, edition_of, switch_to
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.recorder import head_of
from rating_ledger.domain.errors import StoreError
from rating_ledger.projections.tape.sizes import Sizes

T = TypeVar("T")
_BLOBS_IN_A_TURN = 100


@dataclass(frozen=True)
class Job:
    """Its transactions see the spare copies of some `groups` of tables, and the live ones of the rest."""

    live: Edition
    groups: int
    sizes: Sizes
    begin_reading: Begin
    begin_writing: Begin
    carries_stamps: bool  # Whether the live entries can be read, so that the feed can go on from them.

    @classmethod
    def in_place(cls, session: Session, sizes: Sizes) -> "Job":
        """For a transaction that has made or rewritten the log, and so holds the lock throughout in any case."""
        tables = [*tables_in(0), *tables_in(EVERYTHING)]
        lay_out(session, tables)
        for table in tables:
            session.using(0).rows(delete(table))
        live, begin = edition_of(session)._replace(copies=EVERYTHING), within(session)
        return cls(live, EVERYTHING, sizes, begin, begin, carries_stamps=False)

    @property
    def edition(self) -> Edition:
        return self.live.next(self.groups)

    @contextmanager
    def reading(self) -> Iterator[Log]:
        with self.begin_reading() as session:
            yield Log(session, self.edition.copies)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self.begin_writing() as session:
            yield session.using(self.edition.copies)

    def in_turns(self, items: Iterable[T], write: Callable[[Session, list[T]], object], rows_each: float = 1) -> None:
        items = iter(items)
        while some := list(islice(items, max(1, int(self.sizes.rows_in_a_turn / rows_each)))):
            with self.writing() as session:
                write(session, some)

    def fill(self, table: Table, rows: Iterable[Any], rows_each: float = 1) -> None:
        self.in_turns(rows, lambda session, some: session.upsert(table, some), rows_each)

    def until_caught_up(self, catch_up: Callable[[], int]) -> None:
        """`catch_up` gives the position that it reached. This ends when little is left, or no ground is gained."""
        last: float = inf
        while True:
            reached = catch_up()
            with self.begin_reading() as session:
                behind = head_of(session).position - reached
            if not self.sizes.rows_in_a_turn / 25 < behind < last:
                return
            last = behind

    def analyse(self) -> None:
        """Or PostgreSQL would go on with the plans that it made while these tables were empty."""
        with self.writing() as session:
            for table, group in schema.GROUPS.items() if session.is_postgres else ():
                if group & self.groups:
                    session.send(schema.in_copies(f"ANALYZE {table.name}", session.copies))

    def finishing(self, session: Session) -> "Job":
        """The same job within the transaction that will switch, which holds the write lock."""
        if session.is_postgres:
            with self.writing():
                pass  # This fails if the job has lost its own lock.
        return replace(self, begin_reading=within(session), begin_writing=within(session))

    def switch(self, session: Session, position: int) -> None:
        lineage = self.live.lineage if self.carries_stamps else randbits(62)
        switch_to(session, self.edition._replace(lineage=lineage), position)


@contextmanager
def long_job(database: Database, sizes: Sizes, groups: int) -> Iterator[Job]:
    with database.long_job() as begin_writing:
        live, usable = _empty_spares(database, begin_writing)
        entries = schema.in_copies(schema.entries.name, live.copies)
        yield Job(live, groups, sizes, database.reading, begin_writing, bool(live.lineage) and entries in usable)
        with suppress(StoreError):  # The job is done, and the next one would empty them.
            _empty_spares(database, begin_writing)


def _empty_spares(database: Database, begin_writing: Begin) -> tuple[Edition, set[str]]:
    with database.writing() as session:
        live = edition_of(session)
        spares = tables_in(live.copies ^ EVERYTHING)
        usable = lay_out(session, spares)
        used = [table for table in spares if session.send(f"SELECT 1 FROM {table.name} LIMIT 1")]
    for table in used:
        _empty(table, begin_writing)
    return live, usable


def _empty(table: Table, begin_writing: Begin) -> None:
    """SQLite reads every page of a blob to free it, so those go in turns. Other rows go far quicker all at once."""
    statement: Any = delete(table)
    if table.info["blobs"]:
        key = list(table.primary_key)
        statement = statement.where(tuple_(*key).in_(select(*key).limit(_BLOBS_IN_A_TURN))).returning(*key)
    while True:
        with begin_writing() as session:
            if not session.rows(statement):
                return
