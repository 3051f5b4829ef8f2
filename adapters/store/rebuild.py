"""Deriving everything from the log alone."""

from collections.abc import Iterator

from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.layout import reset
from rating_ledger.adapters.engines import engine_for
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.blocks import decoded
from rating_ledger.adapters.store.codec import decode
from rating_ledger.adapters.store.log import Log, recorded
from rating_ledger.adapters.store.names import all_names
from rating_ledger.adapters.store.past import Past
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.search import name_entries
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.adapters.work import Work
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import StoreError
from rating_ledger.domain.values import DAWN_US
from rating_ledger.projections.tape.edits import Editor, Edits
from rating_ledger.projections.tape.roster import Roster
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS, Sizes


def read_back(log: Log, sizes: Sizes, work: Work) -> Iterator[tuple[Batch, dict[str, Edits]]]:
    """The whole log as small batches. Every so often, one comes with the edits of all those since the last that did.

    Each batch looks back through the subject index, as it stands by then.
    """
    position, editor, head = 0, Editor(), log.head.position
    gather = 5 * sizes.batch_events
    for block, others in work.map(decoded, log.stretches(min(sizes.batch_events, BLOCK_EVENTS)), head):
        batch = Batch(Past(log, Calendar([]), position), editor)  # Nothing is judged again, so no rules are needed.
        batch.past.fetch(block.subjects[index] for index in others)
        for index in batch.add_all_but(block, others, ""):
            batch.add(block[index], decode(batch.position + 1, block.topics[index], block.payloads[index]), "")
        is_due = batch.position == head or batch.position // gather > position // gather
        yield batch, editor.by_kit() if is_due else {}
        position = batch.position
        editor = Editor() if is_due else editor
        work.progress("Reading the log", position, head)


def rebuild(log: Log, sizes: Sizes, work: Work) -> None:
    """Runs in one write transaction, so readers see the old state until it commits."""
    reset(log.session)
    log.session.insert(schema.search, name_entries(all_names(log.session)))
    rosters: dict[str, Roster] = {}
    for batch, edits in read_back(log, sizes, work):
        if not batch.start:
            engine_for(log.head.position)  # So that numba loads while the workers are busy, not after.
        log.session.insert(schema.subjects, batch.subjects())
        Tapes(log.session, sizes).amend(edits, rosters)
    rosters.clear()
    calendar = Calendar(list(map(recorded, log.calendar_from(1))))
    if [era.start.at_us for era in calendar.known_at(1).eras] != [DAWN_US]:
        raise StoreError("The log does not open with its rules. Restore it from a backup or an export.")
    work.progress("Rating", 0, None)
    Projection(Batch(Past(log, calendar)), since=1, tracked=0, sizes=sizes).write()
