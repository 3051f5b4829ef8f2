"""Importing files: check everything first, then commit in batches that let live results in between."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO

import numpy as np

from rating_ledger.adapters.files.balances import stage_balances
from rating_ledger.adapters.files.options import RatingsOptions, ReadOptions
from rating_ledger.adapters.files.parsing import Problem
from rating_ledger.adapters.files.rejects import write_rejects
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.staging import Reading, Staged, stage
from rating_ledger.adapters.ledger.core import Snapshot, When, time_of
from rating_ledger.adapters.ledger.writing import LedgerWriter, store
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import Encoded, decode
from rating_ledger.adapters.store.projector import project, world_of, write_tape
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.admission import Clash
from rating_ledger.domain.errors import BadInput, Conflict, StoreError, quoted
from rating_ledger.domain.events import RatingImported
from rating_ledger.domain.match import ABORTED
from rating_ledger.domain.values import DUSK_US, from_us, iso, to_us
from rating_ledger.projections.boards import Entry
from rating_ledger.projections.chunks import KitTape, Roster
from rating_ledger.projections.replay import Timeline

File = str | PathLike[str]
Guard = Callable[[Snapshot], Callable[[Encoded], None]]
"""Gives a further check, for events that would be new."""

_PROBLEMS_SHOWN = 1000
_YIELD_SECONDS = 0.005  # Longer than a waiting writer's poll of the lock.


@dataclass
class ImportReport:
    """`skipped` counts unplayed fixtures and, with `skip_invalid`, the `problems`."""

    appended: int = 0
    duplicates: int = 0
    skipped: int = 0
    position: int = 0
    dry_run: bool = False
    readings: list[Reading] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    top_ten: list[Entry] | None = None


class RowsRefused(BadInput):
    """Some lines are bad, so nothing was stored. `problems` has them all."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        lines = [str(problem) for problem in problems[:_PROBLEMS_SHOWN]]
        more = f" The first {len(lines):,} are shown." * (len(lines) < len(problems))
        summary = f"{len(problems):,} bad line{'s' * (len(problems) > 1)}, so nothing was stored.{more}"
        super().__init__("\n".join([*lines, f"{summary} Mend the file, or import the rest with --skip-invalid."]))


class LedgerImports(LedgerWriter):
    def import_files(
        self,
        *files: File,
        options: ReadOptions | None = None,
        skip_invalid: bool = False,
        rejects: File = ".",
        dry_run: bool = False,
        actor: str | None = None,
        work: Work = QUIET,
    ) -> ImportReport:
        """Import events, or matches from tables; "-" is standard input. Running it again adds only what is new.

        Any bad line raises `RowsRefused`, unless `skip_invalid` sends it to a file in the folder `rejects`.
        """
        read = options or ReadOptions()
        folder = Path(rejects) if skip_invalid else None
        return self._import(files, lambda s, spool: stage(s, read, spool, work), read, folder, dry_run, actor, work)

    def import_ratings(
        self,
        *files: File,
        at: When,
        how: RatingsOptions | None = None,
        options: ReadOptions | None = None,
        skip_invalid: bool = False,
        rejects: File = ".",
        dry_run: bool = False,
        actor: str | None = None,
        work: Work = QUIET,
    ) -> ImportReport:
        """Import opening balances, dated `at`, and any display names beside them."""
        read, ratings, when = options or ReadOptions(), how or RatingsOptions(), time_of(at, "at")
        start, names = self.rules().start, dict[str, str]()

        def read_file(source: Source, spool: IO[bytes]) -> Staged:
            return stage_balances(source, read, ratings, when, start, names, spool, work)

        guard = None if ratings.overwrite else self._before_first_match
        report = self._import(
            files, read_file, read, Path(rejects) if skip_invalid else None, dry_run, actor, work, guard
        )
        if names and not dry_run:
            self.set_names(names)
        return report

    def _import(
        self,
        files: Sequence[File],
        read_file: Callable[[Source, IO[bytes]], Staged],
        options: ReadOptions,
        rejects: Path | None,
        dry_run: bool,
        actor: str | None,
        work: Work,
        guard: Guard | None = None,
    ) -> ImportReport:
        actor = self._actor(actor)
        with ExitStack() as stack:
            try:
                spool = stack.enter_context(TemporaryFile())
                staged = [read_file(stack.enter_context(Source.open(f, options.encoding)), spool) for f in files]
                spool.flush()
            except OSError as error:
                raise StoreError(f"The temporary folder: {error.strerror}. Free some space, or set TMPDIR.") from None
            report = self._check(staged, dry_run, work, guard)
            if report.problems and rejects is None:
                raise RowsRefused(report.problems)
            if not dry_run:
                for file in staged:
                    if file.problems and rejects:
                        file.reading.rejects_file = str(write_rejects(file, rejects, options))
                self._commit(staged, report, actor, work)
        return report

    def _check(self, staged: Sequence[Staged], dry_run: bool, work: Work, guard: Guard | None) -> ImportReport:
        """Offer every event to a batch that is never written, adding to each file's problems."""
        report, total = ImportReport(dry_run=dry_run), sum(file.size for file in staged)
        repeated, done = _repeated(staged), 0
        with self._reading() as snapshot:
            batch, vet = Batch(snapshot.log, snapshot.calendar), guard and guard(snapshot)
            tapes = {tape.kit: tape for tape in self._tapes(snapshot)} if dry_run else {}
            for file in staged:
                retractions = file.retractions()
                for block, lines, entries in file.in_play_order():
                    batch.fetch([entry[2] for entry in entries])
                    step = -1 if file.reading.newest_first else 1
                    again = {e[2] for e, p in zip(entries, block.fingerprints[::step], strict=True) if p in repeated}
                    for index in batch.around(entries, batch.doubts(entries, again), "" if dry_run else None):
                        entry, line = entries[index], lines[index]
                        block.doubted.append(line)
                        try:
                            if vet and not batch.holds(entry):
                                vet(entry)
                            report.duplicates += batch.offer(entry, "", _RetractedBelow(retractions, line))[1]
                        except BadInput as error:
                            row = entry[4] if file.table else None
                            identity = (entry[2][1:], iso(from_us(row[0]))) if row else ()
                            file.problems.append(Problem(file.source.name, line, _worded(error, batch), *identity))
                    for kit, edits in batch.edits.items() if dry_run else ():
                        tapes[kit] = tapes.get(kit, KitTape(kit, Roster(), [])).amended(edits, self._sizes)
                    batch.carry_on(again)
                    work.progress("Checking", done := done + len(entries), total)
                report.readings.append(file.reading)
                report.problems += sorted(file.problems, key=lambda problem: problem.line)
                report.skipped += len(file.problems) + sum(block.unplayed for block in file.blocks)
            report.appended, report.position = batch.position - batch.start, batch.start
            if dry_run:
                timeline = Timeline.of(snapshot.calendar.plus(batch.calendar_records), batch.position)
                report.top_ten = world_of(list(tapes.values()), timeline).leaderboard(limit=10).entries
        return report

    def _commit(self, staged: Sequence[Staged], report: ImportReport, actor: str, work: Work) -> None:
        if not report.appended:
            return
        total, rosters, is_alone = report.appended + report.duplicates, dict[str, Roster](), True
        is_large = total > self._sizes.batch_events
        report.appended = report.duplicates = 0
        for events, doubts in _in_batches(staged, self._sizes.batch_events):
            with self._writing(catch_up=not is_large) as snapshot:
                batch = Batch(snapshot.log, snapshot.calendar)
                # Until someone else writes, what the check found plainly new still is.
                if is_alone := is_alone and batch.start == report.position:
                    batch.fetch([events[index][2] for index in doubts])
                else:
                    batch.fetch([entry[2] for entry in events])
                    doubts = {index: doubts.get(index, ()) for index in (*batch.doubts(events), *doubts)}
                try:
                    for index in batch.around(events, sorted(doubts), actor):
                        batch.offer(events[index], actor, doubts[index])
                except BadInput as error:
                    raise Conflict(
                        f"Another writer changed the ledger during the import: {error} "
                        f"{report.appended:,} events were stored. Run the import again."
                    ) from None
                if not is_large:
                    store(project(batch, batch.start, self._sizes))
                elif batch.entries:
                    # Rewriting the standings after every batch would cost more than all the rest.
                    batch.write_log()
                    batch.write_subjects()
                    write_tape(batch, self._sizes, rosters)
            report.appended += len(batch.entries)
            report.duplicates += len(events) - len(batch.entries)
            report.position = batch.position
            work.progress("Storing", report.appended + report.duplicates, total)
            Event().wait(_YIELD_SECONDS * is_large)
        rosters.clear()
        work.progress("Rating", 0, None)
        with self._reading():
            pass

    def _before_first_match(self, snapshot: Snapshot) -> Callable[[Encoded], None]:
        @cache
        def first_matches(kit: str) -> dict[str, int]:
            (tape,) = self._tapes(snapshot, [kit])
            first = np.full(tape.roster.size, DUSK_US)
            for chunk in tape.chunks:
                rows = chunk.read()
                rows = rows.take(rows.standing_at(snapshot.tracked) & (rows.kind < ABORTED))
                for side in (rows.a, rows.b):
                    np.minimum.at(first, side, rows.at_us)
            return dict(zip(tape.roster.players, first.tolist(), strict=True))

        def vet(entry: Encoded) -> None:
            event = decode(0, entry[0], entry[1])
            assert isinstance(event, RatingImported)
            if (first_us := first_matches(event.kit).get(event.player, DUSK_US)) <= to_us(event.at):
                raise BadInput(
                    f"{quoted(event.player)} has played {quoted(event.kit)} since {iso(from_us(first_us))}, and this "
                    "balance would replace the rating earned. Give an earlier --at, or --overwrite."
                )

        return vet


@dataclass(slots=True)
class _RetractedBelow:
    """The positions that a file retracts further down than a line."""

    last_lines: dict[int, int]
    line: int

    def __contains__(self, position: object) -> bool:
        return isinstance(position, int) and self.last_lines.get(position, 0) > self.line


def _worded(error: BadInput, batch: Batch) -> str:
    if isinstance(error, Clash) and error.position > batch.start:
        return (
            f"{error.name} came earlier in this import with a different {error.details}. Remove one, or change its id."
        )
    return str(error)


def _repeated(staged: Sequence[Staged]) -> set[int]:
    """The fingerprints that occur more than once. Only those events need remembering from block to block."""
    prints = np.concatenate([np.empty(0, np.int64), *(block.fingerprints for f in staged for block in f.blocks)])
    prints.sort()
    return set(prints[1:][prints[1:] == prints[:-1]].tolist())


def _in_batches(staged: Sequence[Staged], size: int) -> Iterator[tuple[list[Encoded], dict[int, Container[int]]]]:
    """The events that passed the check; and by index those that it doubted, each with its later retractions."""
    events: list[Encoded] = []
    doubts: dict[int, Container[int]] = {}
    for file in staged:
        refused, retractions = {problem.line for problem in file.problems}, file.retractions()
        for block, lines, entries in file.in_play_order():
            doubted = set(block.doubted)
            for line, entry in zip(lines, entries, strict=True):
                if line in doubted:
                    if line in refused:
                        continue
                    doubts[len(events)] = _RetractedBelow(retractions, line)
                events.append(entry)
                if len(events) == size:
                    yield events, doubts
                    events, doubts = [], {}
    if events:
        yield events, doubts
