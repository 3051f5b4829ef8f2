"""An import's first pass: every event is put to the rules, and nothing is written."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from rating_ledger.adapters.files.parsing import Problem
from rating_ledger.adapters.files.staging import Reading, Staged
from rating_ledger.adapters.kits import world_of
from rating_ledger.adapters.ledger.core import Snapshot
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import Encoded, decode
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.adapters.work import Work
from rating_ledger.domain.admission import Clash
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import RatingImported
from rating_ledger.domain.match import ABORTED
from rating_ledger.domain.values import DUSK_US, from_us, iso, to_us
from rating_ledger.projections.boards import Entry
from rating_ledger.projections.chunks import KitTape
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.roster import Roster
from rating_ledger.projections.sizes import Sizes
from rating_ledger.projections.tape import Column

Guard = Callable[[Tapes, int], Callable[[Encoded], None]]
"""Given the tapes and their position: a further check, for events that would be new."""

_PROBLEMS_SHOWN = 1000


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


@dataclass(slots=True)
class RetractedBelow:
    """The positions that a file retracts further down than a line."""

    last_lines: dict[int, int]
    line: int

    def __contains__(self, position: object) -> bool:
        return isinstance(position, int) and self.last_lines.get(position, 0) > self.line


def check(
    snapshot: Snapshot, staged: Sequence[Staged], sizes: Sizes, dry_run: bool, work: Work, guard: Guard | None
) -> ImportReport:
    """Offer every event to a batch that is never written, adding to each file's problems."""
    report, total, done = ImportReport(dry_run=dry_run), sum(file.size for file in staged), 0
    batch, stored, repeated = (
        Batch(snapshot.log, snapshot.calendar),
        Tapes(snapshot.log.session, sizes),
        _repeated(staged),
    )
    vet = guard and guard(stored, snapshot.tracked)
    tapes = {kit: stored.load(kit) for kit in snapshot.tables.kits()} if dry_run else {}
    for file in staged:
        retractions, step = file.retractions(), -1 if file.reading.newest_first else 1
        for part, lines, block in file.in_play_order():
            batch.fetch(block.subjects)
            prints = np.asarray(part.fingerprints)[::step]
            again = np.flatnonzero(repeated[repeated.searchsorted(prints)] == prints).tolist()
            part.doubted = array("i", batch.doubts(block, again))
            actor = "" if dry_run else None  # Only a dry run's top ten needs the matches' rows.
            for index in batch.around(block, part.doubted, actor):
                entry, line = block[index], lines[index]
                try:
                    if vet and not batch.holds(entry):
                        vet(entry)
                    report.duplicates += batch.offer(entry, "", RetractedBelow(retractions, line))[1]
                except BadInput as error:
                    identity = (entry.subject[1:], iso(from_us(entry.row.at_us))) if file.table and entry.row else ()
                    file.problems.append(Problem(file.source.name, line, _worded(error, batch), *identity))
            for kit, edits in batch.editor.by_kit().items() if dry_run else ():
                tapes[kit] = tapes.get(kit, KitTape(kit, Roster(), [])).amended(edits, sizes)
            batch.carry_on({block.subjects[index] for index in again})
            work.progress("Checking", done := done + len(block), total)
        report.readings.append(file.reading)
        report.problems += sorted(file.problems, key=lambda problem: problem.line)
        report.skipped += len(file.problems) + sum(part.unplayed for part in file.parts)
    report.appended, report.position = batch.size, batch.start
    if dry_run:
        timeline = Timeline.of(snapshot.calendar.plus(batch.calendar_records), batch.position)
        report.top_ten = world_of(list(tapes.values()), timeline).leaderboard(limit=10).entries
    return report


def before_first_match(tapes: Tapes, position: int) -> Callable[[Encoded], None]:
    """The guard of opening balances."""

    @cache
    def first_matches(kit: str) -> dict[str, int]:
        tape = tapes.load(kit)
        first = np.full(tape.roster.size, DUSK_US)
        for chunk in tape.chunks:
            rows = chunk.read()
            rows = rows.take(rows.standing_at(position) & (rows.kind < ABORTED))
            for side in (rows.a, rows.b):
                np.minimum.at(first, side, rows.at_us)
        return dict(zip(tape.roster.players, first.tolist(), strict=True))

    def vet(entry: Encoded) -> None:
        event = decode(0, entry.topic, entry.payload)
        assert isinstance(event, RatingImported)
        if (first_us := first_matches(event.kit).get(event.player, DUSK_US)) <= to_us(event.at):
            raise BadInput(
                f"{quoted(event.player)} has played {quoted(event.kit)} since {iso(from_us(first_us))}, and this "
                "balance would replace the rating earned. Give an earlier --at, or --overwrite."
            )

    return vet


def _worded(error: BadInput, batch: Batch) -> str:
    if isinstance(error, Clash) and error.position > batch.start:
        return (
            f"{error.name} came earlier in this import with a different {error.details}. Remove one, or change its id."
        )
    return str(error)


def _repeated(staged: Sequence[Staged]) -> Column:
    """The fingerprints that occur more than once, in order, and then one above them all.

    Only those events need remembering from block to block.
    """
    prints = np.concatenate([np.empty(0, np.uint32), *(part.fingerprints for file in staged for part in file.parts)])
    prints.sort()
    return np.append(prints[1:][prints[1:] == prints[:-1]].astype(np.int64), 2**32)
