"""Carrying out a ruling: as a preview, for real, or again with its first answer."""

from dataclasses import dataclass, field, replace
from itertools import chain

from rating_ledger.adapters.engines import each_kit
from rating_ledger.adapters.ledger.arguments import position_of
from rating_ledger.adapters.ledger.drafts import Draft, Gather
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.store.store import Store, Transaction
from rating_ledger.domain.admission import differences
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import PlayerRuling
from rating_ledger.domain.rulings import SPOIL_A_PREVIEW, check_preview
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.replay.difference import difference
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.standings import Change, changes_between


@dataclass
class Effect:
    """What a ruling did, or would do. `position` is where the log then ended: for a dry run, the one previewed at."""

    changes: list[Change] = field(default_factory=list)
    matches: list[str] = field(default_factory=list)
    notify: list[str] = field(default_factory=list)
    appended: int = 0
    duplicates: int = 0
    position: int = 0
    dry_run: bool = False


def carry_out(
    store: Store,
    gather: Gather,
    actor: str,
    dry_run: bool = False,
    previewed_at: int | None = None,
    event_id: str | None = None,
) -> Effect:
    """A dry run and a commit do the same work; only the commit holds the lock and stores it."""
    with store.reading() if dry_run else store.writing() as transaction:
        draft = Draft(transaction, transaction.batch(), actor, event_id, now())
        original = _gather_unless_retried(draft, gather)
        if not original:
            projection = _project(draft, previewed_at, dry_run)
    if not original:
        position = draft.batch.start if dry_run else draft.batch.position
        return replace(_effect_of(draft, projection.changes()), position=position, dry_run=dry_run)
    duplicates = original.duplicates + original.batch.size
    if dry_run:
        return Effect(duplicates=duplicates, position=draft.batch.start, dry_run=True)
    with store.reading() as transaction:
        return replace(
            _effect_of(original, _changes_made_by(transaction, original.batch)), appended=0, duplicates=duplicates
        )


def _project(draft: Draft, previewed_at: int | None, dry_run: bool) -> Projection:
    transaction, batch = draft.transaction, draft.batch
    is_already_so = draft.duplicates and not batch.size
    if previewed_at is not None and not is_already_so:
        position = position_of(transaction, previewed_at, "previewed_at")
        check_preview(position, transaction.log.first_after(position, SPOIL_A_PREVIEW), draft.selected)
    projection = Projection(batch, batch.start, transaction.tracked, transaction.sizes, preview=dry_run)
    if batch.size and not dry_run:
        projection.write()
    return projection


def _effect_of(draft: Draft, changes: list[Change]) -> Effect:
    concerned = {player for match in draft.selected for player in match.facts.players}
    notify = sorted((concerned | {change.player for change in changes}) - {draft.about}) if draft.ruled_on else []
    return Effect(changes, draft.ruled_on, notify, draft.batch.size, draft.duplicates, draft.batch.position)


def _changes_made_by(transaction: Transaction, batch: Batch) -> list[Change]:
    """Of events that were stored long ago or just now: the tape replays what was known at any position."""
    old, new = (Timeline.of(transaction.calendar, position) for position in (batch.start, batch.position))

    def pairs(engine: Engine, tape: KitTape) -> list[tuple[StandingRow, StandingRow]]:
        found = difference(engine, Window.whole(tape), old, new)
        return list(found.pairs(tape.kit, tape.roster.players_in(found.after.slots)))

    reaches_every_kit = any(not isinstance(record.event, PlayerRuling) for record in batch.past.new_in_calendar)
    tapes = transaction.load() if reaches_every_kit else list(map(transaction.tapes.load, batch.editor.by_kit()))
    return changes_between(chain.from_iterable(each_kit(tapes, pairs, passes=2)))


def _gather_unless_retried(draft: Draft, gather: Gather) -> Draft | None:
    """Fill in the draft; but if the ruling has been made before, give that one instead."""
    try:
        gather(draft)
    except BadInput:
        # What has happened since can make a retry look wrong.
        if draft.event_id is not None and (original := _as_first_made(draft, gather)):
            return original
        raise
    # Without an id, a ruling that finds more to do is a new one.
    return _as_first_made(draft, gather) if draft.event_id is not None or not draft.batch.size else None


def _as_first_made(draft: Draft, gather: Gather) -> Draft | None:
    """The ruling gathered again from the log as it then stood, if that gives the very events that were stored."""
    if not draft.seen_before:
        return None
    last_time = max(record.recorded_at for record in draft.seen_before)
    first = min((r for r in draft.seen_before if r.recorded_at == last_time), key=lambda record: record.position)
    if first.position == 1:
        return None
    batch, then = draft.transaction.batch(first.position - 1), getattr(first.event, "at", None) or draft.now
    original = Draft(draft.transaction, batch, draft.actor, draft.event_id, then)
    try:
        gather(original)
    except BadInput:
        return None
    stored = draft.transaction.log.records(range(first.position, batch.position + 1))
    alike = [r for r in stored if (mine := batch.past.at(r.position)) and not differences(mine.event, r.event)]
    return original if batch.size and len(alike) == batch.size else None
