"""Deriving everything from the log alone."""

import numpy as np

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.database import Database
from rating_ledger.adapters.database.sql import Session
from rating_ledger.adapters.store import search
from rating_ledger.adapters.store.jobs import Job, long_job
from rating_ledger.adapters.store.log import recorded
from rating_ledger.adapters.store.names import all_names
from rating_ledger.adapters.store.reading_back import read_back
from rating_ledger.adapters.store.rerating import Rerating
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.adapters.work import Work
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import DAWN_US
from rating_ledger.projections.tape.roster import Roster, in_id_order
from rating_ledger.projections.tape.sizes import Sizes


def beside(database: Database, sizes: Sizes, work: Work, unless_after: int | None = None) -> int:
    """It gives the position reached. With `unless_after`, a later edition than that one will do."""
    with long_job(database, sizes, schema.EVERYTHING) as job:
        if unless_after is not None and job.live.number > unless_after:
            return job.live.tracked or 0
        rebuild = _Rebuild(sizes, work)
        job.until_caught_up(lambda: rebuild.catch_up(job))
        job.analyse()
        with database.writing(patient=True) as session:
            return rebuild.finish(job.finishing(session), session)


def in_place(session: Session, sizes: Sizes, work: Work) -> None:
    _Rebuild(sizes, work).finish(Job.in_place(session, sizes), session)


class _Rebuild:
    def __init__(self, sizes: Sizes, work: Work) -> None:
        self._sizes, self._work, self._position, self._ratings = sizes, work, 0, Rerating(sizes)
        self._names: dict[str, str] = {}  # As the search index has them.
        self._searchable: dict[str, int] = {}  # By kit, how many of its players that index has.

    def catch_up(self, job: Job) -> int:
        self._replay(job)
        self._ratings.write(job)
        return self._position

    def finish(self, job: Job, session: Session) -> int:
        self._replay(job)
        self._ratings.finish(job, session)
        job.switch(session, self._position)
        return self._position

    def _replay(self, job: Job) -> None:
        with job.reading() as log:
            head = log.head.position
        self._extend_tape(job, range(self._position + 1, head + 1))
        self._work.progress("Rating", 0, None)
        with job.reading() as log:
            calendar, names = Calendar(list(map(recorded, log.calendar_from(1)))), all_names(log.session)
            if [era.start.at_us for era in calendar.known_at(1).eras] != [DAWN_US]:
                raise StoreError("The log does not open with its rules. Restore it from a backup or an export.")
            self._ratings.replay(log, None, Timeline.of(calendar, head), {})
        self._position = head
        self._extend_search(job, names)

    def _extend_tape(self, job: Job, span: range) -> None:
        def index(subjects: list[str], positions: list[int]) -> None:
            order = in_id_order(subjects)
            rows = zip(np.array(subjects, object)[order].tolist(), np.array(positions)[order].tolist(), strict=True)
            job.fill(schema.subjects, rows, rows_each=0.2)

        rosters: dict[str, Roster] = {}
        for edits in read_back(job.reading, span, self._sizes, self._work, index, trusting=True):
            with job.reading() as log:
                changes = Tapes(log.session, self._sizes).amendments(edits, rosters)
            for change in changes:
                with job.writing() as session:
                    Tapes(session, self._sizes).save_rows([change])

    def _extend_search(self, job: Job, names: dict[str, str]) -> None:
        def rename(session: Session, players: list[str]) -> None:
            search.rename(session, *({p: each[p] for p in players if p in each} for each in (self._names, names)))

        job.in_turns(sorted({player for player, _ in names.items() ^ self._names.items()}), rename)
        self._names, players = names, set[str]()
        for kit in self._ratings.rated:
            players.update(kit.roster.players_in(kit.after.slots[self._searchable.get(kit.tape.kit, 0) :]))
            self._searchable[kit.tape.kit] = kit.tape.first_new_slot
        job.fill(schema.search, search.id_entries(players), rows_each=0.2)
