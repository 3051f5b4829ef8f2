"""Importing files: check everything first, then commit in batches that let live results in between."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Unpack

from eventsourcing.persistence import Tracking

from rating_ledger.adapters.database.lock import let_others_in
from rating_ledger.adapters.database.schema import TAPE_AHEAD
from rating_ledger.adapters.files.balances import stage_balances
from rating_ledger.adapters.files.match_files import stage
from rating_ledger.adapters.files.options import RatingsOptions, ReadOptions
from rating_ledger.adapters.files.rejects import write_rejects
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.spellings import Spellings, check_not_rounded, settle_twins
from rating_ledger.adapters.files.staging import Staged
from rating_ledger.adapters.ledger.arguments import File, ImportOptions
from rating_ledger.adapters.ledger.forgetting import set_names_unless_forgotten
from rating_ledger.adapters.ledger.import_check import (
    Guard,
    ImportReport,
    RetractedBelow,
    RowsRefused,
    before_first_match,
    check,
)
from rating_ledger.adapters.ledger.repeats import check_not_a_repeat
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.blocks import Block
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.search import spelt_like
from rating_ledger.adapters.store.spool import in_temporary_folder
from rating_ledger.adapters.store.store import Store
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.errors import BadInput, Conflict
from rating_ledger.projections.tape.roster import Roster

Read = Callable[..., Staged]
"""It takes a source and the options, and then by name the spellings, the spool and the work."""
Piece = tuple[Block, dict[int, Container[int] | None]]
"""Events; and by index those that the check offered, each with its later retractions, or None if it was refused."""


def import_ratings(
    store: Store,
    files: Sequence[File],
    actor: str,
    at: datetime,
    how: RatingsOptions | None,
    **options: Unpack[ImportOptions],
) -> ImportReport:
    how, names = how or RatingsOptions(), dict[str, str]()
    with store.reading() as transaction:
        read = partial(stage_balances, how, at, transaction.calendar.rules, names)
    report = import_files(store, files, actor, read, None if how.overwrite else before_first_match, **options)
    if names and not report.dry_run:
        with store.writing(catch_up=False) as transaction:
            set_names_unless_forgotten(transaction, names)
    return report


def import_files(
    store: Store,
    files: Sequence[File],
    actor: str,
    read: Read = stage,
    guard: Guard | None = None,
    options: ReadOptions | None = None,
    skip_invalid: bool = False,
    rejects: File = ".",
    dry_run: bool = False,
    work: Work = QUIET,
) -> ImportReport:
    options = options or ReadOptions()
    with ExitStack() as stack:
        with in_temporary_folder():
            spool = stack.enter_context(TemporaryFile())
            staged: list[Staged] = []
            for source in (stack.enter_context(Source.open(file, options.encoding)) for file in files):
                staged.append(_staged(store, staged, partial(read, source, options, spool=spool, work=work), options))
            spool.flush()
        with store.reading() as transaction:
            for file in staged:
                if file.table and file.reading.layout:
                    check_not_a_repeat(transaction.batch().past, transaction.tables.kits(), file, options)
            report = check(transaction, staged, dry_run, work, guard)
        if report.problems and not skip_invalid:
            raise RowsRefused(report.problems)
        if not dry_run:
            _keep_rejects(staged, Path(rejects))
            _commit(store, staged, report, actor, work)
            del staged[:]  # Rating needs the memory.
            work.progress("Rating", 0, None)
            with store.reading():
                pass  # Whoever reads first brings the read tables up to date.
    return report


def _staged(store: Store, earlier: Sequence[Staged], read: Read, options: ReadOptions) -> Staged:
    """A table is read a second time if its names have to be spelt another way. A file of events is taken exactly."""
    file = read(spellings=Spellings())
    if file.table is None:
        return file
    check_not_rounded(file.source.name, file.players)
    if options.twins == "distinct":
        return file
    with store.reading() as transaction:
        known = spelt_like(transaction.session, file.players).union(*(each.players for each in earlier))
    spellings = settle_twins(file.source.name, file.players, known, options.twins == "same")
    needs_it = spellings and (file.problems or any(spellings.of(name) != name for name in file.players))
    return read(spellings=spellings) if needs_it else file


def _commit(store: Store, staged: Sequence[Staged], report: ImportReport, actor: str, work: Work) -> None:
    if not report.appended:
        return
    total, rosters, is_alone = report.appended + report.duplicates, dict[str, Roster](), True
    is_large = total > store.sizes.batch_events
    report.appended = report.duplicates = 0
    for pieces in _in_batches(staged, store.sizes.batch_events):
        with store.writing(catch_up=not is_large) as transaction:
            batch = transaction.batch()
            # Until someone else writes, what the check found plainly new still is.
            is_alone = is_alone and batch.start == report.position
            if transaction.log.recorder.max_tracking_id(TAPE_AHEAD) != batch.start:
                rosters.clear()  # A rebuild may have given the players other slots.
            try:
                report.duplicates += sum(_take(batch, piece, actor, is_alone) for piece in pieces)
            except BadInput as error:
                raise Conflict(
                    f"Another writer changed the ledger during the import: {error} "
                    f"{report.appended:,} events were stored. Run the import again."
                ) from None
            if batch.size and is_large:
                # Rewriting the standings after every batch would cost more than all the rest.
                batch.write()
                transaction.tapes.save(transaction.tapes.amendments(batch.editor.by_kit(), rosters))
                transaction.log.recorder.insert_tracking(Tracking(TAPE_AHEAD, batch.position))
            elif batch.size:
                Projection(batch, batch.start, transaction.tracked, store.sizes).write()
        report.appended += batch.size
        report.position = batch.position
        work.progress("Storing", report.appended + report.duplicates, total)
        if is_large:
            let_others_in()


def _keep_rejects(staged: Sequence[Staged], folder: Path) -> None:
    for file in staged:
        if file.problems:
            file.reading.rejects_file = str(write_rejects(file, folder))


def _take(batch: Batch, piece: Piece, actor: str, is_as_checked: bool) -> int:
    """Add a piece's events to the batch, and count the duplicates."""
    block, offered = piece
    batch.past.fetch([block.subjects[index] for index in offered] if is_as_checked else block.subjects)
    duplicates = 0
    for index in batch.add_all_but(block, offered if is_as_checked else batch.to_offer(block, also=offered), actor):
        if (retracted_later := offered.get(index, ())) is not None:
            _, is_duplicate = batch.offer(block[index], block.rule_changes[index], actor, retracted_later)
            duplicates += is_duplicate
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
                indexes = part.offered[bisect_left(part.offered, start) : bisect_left(part.offered, stop)]
                offered: dict[int, Container[int] | None] = {
                    i - start: None if lines[i] in refused else RetractedBelow(retractions, lines[i]) for i in indexes
                }
                pieces.append((block.part(start, stop), offered))
                start, room = stop, room - (stop - start)
                if not room:
                    yield pieces
                    pieces, room = [], size
    if pieces:
        yield pieces
