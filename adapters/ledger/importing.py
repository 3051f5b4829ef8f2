"""Importing files: check everything first, then commit in batches that let live results in between."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO, TypedDict, Unpack

from eventsourcing.persistence import Tracking

from rating_ledger.adapters.files.balances import stage_balances
from rating_ledger.adapters.files.options import RatingsOptions, ReadOptions
from rating_ledger.adapters.files.rejects import write_rejects
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.staging import Staged, stage
from rating_ledger.adapters.ledger.core import When, time_of
from rating_ledger.adapters.ledger.import_check import (
    Guard,
    ImportReport,
    RetractedBelow,
    RowsRefused,
    before_first_match,
    check,
)
from rating_ledger.adapters.ledger.writing import LedgerWriter, store
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.blocks import Block
from rating_ledger.adapters.store.lock import POLL_SECONDS
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.schema import TAPE_AHEAD
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.errors import BadInput, Conflict, StoreError
from rating_ledger.projections.roster import Roster

File = str | PathLike[str]
Piece = tuple[Block, dict[int, Container[int] | None]]
"""Events; and by index those that the check doubted, each with its later retractions, or None if it was refused."""


class ImportHow(TypedDict, total=False):
    """Options of every import.

    Any bad line raises `RowsRefused`, unless `skip_invalid` sends it to a file in the folder `rejects`.
    """

    options: ReadOptions
    skip_invalid: bool
    rejects: File
    dry_run: bool
    actor: str | None
    work: Work


class LedgerImports(LedgerWriter):
    def import_files(self, *files: File, **settings: Unpack[ImportHow]) -> ImportReport:
        """Import events, or matches from tables; "-" is standard input. Running it again adds only what is new."""
        return self._import(files, stage, None, **settings)

    def import_ratings(
        self, *files: File, at: When, how: RatingsOptions | None = None, **settings: Unpack[ImportHow]
    ) -> ImportReport:
        """Import opening balances, dated `at`, and any display names beside them."""
        how, names = how or RatingsOptions(), dict[str, str]()
        read = partial(stage_balances, how, time_of(at, "at"), self.rules().start, names)
        report = self._import(files, read, None if how.overwrite else before_first_match, **settings)
        if names and not report.dry_run:
            self.set_names(names)
        return report

    def _import(
        self,
        files: Sequence[File],
        read: Callable[[Source, ReadOptions, IO[bytes], Work], Staged],
        guard: Guard | None,
        options: ReadOptions | None = None,
        skip_invalid: bool = False,
        rejects: File = ".",
        dry_run: bool = False,
        actor: str | None = None,
        work: Work = QUIET,
    ) -> ImportReport:
        actor, options = self._actor(actor), options or ReadOptions()
        with ExitStack() as stack:
            try:
                spool = stack.enter_context(TemporaryFile())
                staged = [
                    read(stack.enter_context(Source.open(f, options.encoding)), options, spool, work) for f in files
                ]
                spool.flush()
            except OSError as error:
                raise StoreError(f"The temporary folder: {error.strerror}. Free some space, or set TMPDIR.") from None
            with self._reading() as snapshot:
                report = check(snapshot, staged, self._sizes, dry_run, work, guard)
            if report.problems and not skip_invalid:
                raise RowsRefused(report.problems)
            if not dry_run:
                _keep_rejects(staged, Path(rejects), options)
                self._commit(staged, report, actor, work)
                del staged[:]  # Rating needs the memory.
                work.progress("Rating", 0, None)
                with self._reading():
                    pass  # Whoever reads first brings the read tables up to date.
        return report

    def _commit(self, staged: Sequence[Staged], report: ImportReport, actor: str, work: Work) -> None:
        if not report.appended:
            return
        total, rosters, is_alone = report.appended + report.duplicates, dict[str, Roster](), True
        is_large = total > self._sizes.batch_events
        report.appended = report.duplicates = 0
        for pieces in _in_batches(staged, self._sizes.batch_events):
            with self._writing(catch_up=not is_large) as snapshot:
                batch = Batch(snapshot.log, snapshot.calendar)
                # Until someone else writes, what the check found plainly new still is.
                is_alone = is_alone and batch.start == report.position
                try:
                    report.duplicates += sum(_take(batch, piece, actor, is_alone) for piece in pieces)
                except BadInput as error:
                    raise Conflict(
                        f"Another writer changed the ledger during the import: {error} "
                        f"{report.appended:,} events were stored. Run the import again."
                    ) from None
                if not is_large:
                    store(Projection(batch, batch.start, self._sizes))
                elif batch.size:
                    # Rewriting the standings after every batch would cost more than all the rest.
                    batch.write_log()
                    batch.write_subjects()
                    Tapes(snapshot.log.session, self._sizes).amend(batch.editor.by_kit(), rosters)
                    snapshot.log.recorder.insert_tracking(Tracking(TAPE_AHEAD, batch.position))
            report.appended += batch.size
            report.position = batch.position
            work.progress("Storing", report.appended + report.duplicates, total)
            Event().wait(2.5 * POLL_SECONDS * is_large)  # Long enough for a waiting writer to take the lock.


def _keep_rejects(staged: Sequence[Staged], folder: Path, options: ReadOptions) -> None:
    for file in staged:
        if file.problems:
            file.reading.rejects_file = str(write_rejects(file, folder, options))


def _take(batch: Batch, piece: Piece, actor: str, is_as_checked: bool) -> int:
    """Add a piece's events to the batch, and count the duplicates."""
    block, doubts = piece
    batch.fetch([block.subjects[index] for index in doubts] if is_as_checked else block.subjects)
    duplicates = 0
    for index in batch.around(block, doubts if is_as_checked else batch.doubts(block, doubts), actor):
        if (retracted_later := doubts.get(index, ())) is not None:
            duplicates += batch.offer(block[index], actor, retracted_later)[1]
    return duplicates


def _in_batches(staged: Sequence[Staged], size: int) -> Iterator[list[Piece]]:
    pieces: list[Piece] = []
    room = size
    for file in staged:
        refused, retractions = {problem.line for problem in file.problems}, file.retractions()
        for part, lines, block in file.in_play_order():
            start = 0
            while start < len(block):
                stop = min(start + room, len(block))
                doubted = part.doubted[bisect_left(part.doubted, start) : bisect_left(part.doubted, stop)]
                doubts: dict[int, Container[int] | None] = {
                    i - start: None if lines[i] in refused else RetractedBelow(retractions, lines[i]) for i in doubted
                }
                pieces.append((block.take(slice(start, stop)), doubts))
                start, room = stop, room - (stop - start)
                if not room:
                    yield pieces
                    pieces, room = [], size
    if pieces:
        yield pieces
