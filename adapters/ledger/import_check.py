"""An import's first pass: every event is put to the rules, and nothing is written."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from rating_ledger.adapters.engines import world_of
from rating_ledger.adapters.files.parsing import Problem
from rating_ledger.adapters.files.staging import Reading, Staged
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import Encoded, decode
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.adapters.work import Work
from rating_ledger.domain import kinds
from rating_ledger.domain.admission import Clash
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import RatingImported
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import DUSK_US, from_us, iso, to_us
from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.tape.roster import Roster
from rating_ledger.projections.views.boards import Entry
from rating_ledger.projections.views.standings import NO_STANDING, Change, change_of, in_order, look_of

Guard = Callable[[Transaction], Callable[[Encoded], None]]
"""It makes a further check, for events that would be new."""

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
    # A dry run of opening balances also says how the ladder would differ.
    top_ten_before: list[Entry] | None = None
    changes: list[Change] | None = None


class RowsRefused(BadInput):
    """Some lines are bad, so nothing was stored. `problems` has them all."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        lines = [str(problem) for problem in problems[:_PROBLEMS_SHOWN]]
        summary = f"{len(problems):,} bad {'line' if len(problems) == 1 else 'lines'}, so nothing was stored."
        if len(lines) < len(problems):
            summary += f" The first {len(lines):,} are shown."
        super().__init__("\n".join([*lines, f"{summary} Mend the file, or import the rest with --skip-invalid."]))


@dataclass(slots=True)
class RetractedBelow:
    """The positions that a file retracts further down than a line."""

    last_lines: dict[int, int]
    line: int

    def __contains__(self, position: object) -> bool:
        return isinstance(position, int) and self.last_lines.get(position, 0) > self.line


def check(
    transaction: Transaction, staged: Sequence[Staged], dry_run: bool, work: Work, guard: Guard | None
) -> ImportReport:
    """Offer every event to batches that are never written, adding to each file's problems."""
    report, total, done = ImportReport(dry_run=dry_run), sum(file.size for file in staged), 0
    past, repeated, vet = transaction.batch().past, _repeated(staged), guard and guard(transaction)
    tapes = {tape.kit: tape for tape in transaction.load()} if dry_run else {}
    for file in staged:
        retractions, step = file.retractions(), -1 if file.reading.newest_first else 1
        for part, lines, block in file.in_play_order():
            past.fetch(block.subjects)
            batch, prints = Batch(past), np.asarray(part.fingerprints)[::step]
            again = np.flatnonzero(repeated[repeated.searchsorted(prints)] == prints).tolist()
            part.offered = array("i", batch.to_offer(block, also=again))
            for index in batch.add_all_but(block, part.offered, ""):
                entry, line = block[index], lines[index]
                try:
                    if vet and not past.is_on_record(entry.subject):
                        vet(entry)
                    _, is_duplicate = batch.offer(
                        entry, block.rule_changes[index], "", RetractedBelow(retractions, line)
                    )
                    report.duplicates += is_duplicate
                except BadInput as error:
                    problem = Problem(file.source.name, line, _worded(error, past.start))
                    if file.table and block.is_new_match[index]:
                        problem.match_id, problem.at = (
                            block.match_id(index),
                            iso(from_us(block.tape.moment(index).at_us)),
                        )
                    file.problems.append(problem)
            for kit, edits in batch.editor.by_kit().items() if dry_run else ():
                tapes[kit] = tapes.get(kit, KitTape(kit, Roster(), [])).amended(edits, transaction.sizes)
            past.forget_matches(but_not={block.subjects[index] for index in again})
            work.progress("Checking", done := done + len(block), total)
        report.readings.append(file.reading)
        report.problems += sorted(file.problems, key=lambda problem: problem.line)
        report.skipped += len(file.problems) + sum(part.unplayed for part in file.parts)
    report.appended, report.position = past.position - past.start, past.start
    if dry_run:
        timeline = Timeline.of(past.calendar.plus(past.new_in_calendar), past.position)
        for tape in tapes.values():
            tape.roster.enrol_accounts(timeline.calendar.accounts)
        world = world_of(list(tapes.values()), timeline)
        report.top_ten = world.leaderboard(limit=10).entries
        if all(file.table and not file.reading.layout for file in staged):
            old = {(row.player, row.kit): look_of(row) for row in transaction.tables.all_rows()}
            looks = ((r.player, r.kit, old.get((r.player, r.kit), NO_STANDING), look_of(r)) for r in world.all_rows())
            report.changes = in_order(change_of(player, kit, a, b) for player, kit, a, b in looks if a != b)
            report.top_ten_before = transaction.tables.leaderboard(limit=10).entries
    return report


def before_first_match(transaction: Transaction) -> Callable[[Encoded], None]:
    """The guard of opening balances."""

    @cache
    def first_matches(kit: str) -> dict[str, int]:
        tape = transaction.tapes.load(kit)
        first = np.full(tape.roster.size, DUSK_US)
        for chunk in tape.chunks:
            part = chunk.read()
            part = part.take(np.flatnonzero(part.known_at(transaction.tracked) & kinds.was_played(part.rows.kind)))
            np.minimum.at(first, part.participants.player, part.for_each_participant(part.rows.at_us))
        return dict(zip(tape.roster.players, first.tolist(), strict=True))

    def vet(entry: Encoded) -> None:
        event = decode(0, entry.topic, entry.payload)
        assert isinstance(event, RatingImported)
        ids = transaction.calendar.accounts.ids(event.player)
        if (first_us := min(first_matches(event.kit).get(each, DUSK_US) for each in ids)) <= to_us(event.at):
            raise BadInput(
                f"{quoted(event.player)} has played {quoted(event.kit)} since {iso(from_us(first_us))}, and this "
                "balance would replace the rating earned. Give an earlier --at, or --overwrite."
            )

    return vet


def _worded(error: BadInput, head: int) -> str:
    if isinstance(error, Clash) and error.position > head:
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
