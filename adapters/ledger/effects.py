"""Carrying out a ruling: as a preview, for real, or again with its first answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from rating_ledger.adapters.engines import each_kit
from rating_ledger.adapters.ledger.arguments import position_of
from rating_ledger.adapters.ledger.drafts import MOST_LISTED, Draft, Gather
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.store.store import Store
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.admission import differences, subject_of
from rating_ledger.domain.errors import BadInput, NotFound
from rating_ledger.domain.events import (
    DecayTick,
    Event,
    MatchCorrected,
    MatchFinished,
    MatchRuling,
    PlayerRuling,
    RatingImported,
    Recorded,
)
from rating_ledger.domain.rulings import SPOIL_A_PREVIEW, check_preview
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import to_us
from rating_ledger.projections.replay.difference import difference
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.standings import Change, changes_in, in_order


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
    # Who most needs to know. Anyone else in `notify` only moved.
    opponents: list[str] = field(default_factory=list)  # Those who played in `matches`, teammates too.
    changed_tier: list[str] = field(default_factory=list)
    already_void: list[str] = field(default_factory=list)  # Not in `matches`: it only gives further grounds for these.
    events: list[Event] = field(default_factory=list)  # The first hundred that it appends.
    already: list[Recorded] = field(default_factory=list)  # The first hundred earlier events that made a part of it so.


def carry_out(
    store: Store,
    gather: Gather,
    actor: str,
    dry_run: bool = False,
    previewed_at: int | None = None,
    event_id: str | None = None,
) -> Effect:
    """A dry run and a commit do the same work; only the commit takes the lock and stores it."""
    drafting = _Drafting(gather, actor, event_id, previewed_at)
    with _previewing(store, drafting.batch) if dry_run else store.storing(drafting.batch) as (transaction, rated):
        draft, original = drafting.draft, drafting.original
        already = transaction.log.records(set(draft.already) - {1}) if draft.already else []
    if not original:
        position = draft.batch.start if dry_run else draft.batch.position
        return replace(_effect_of(draft, rated.changes()), position=position, dry_run=dry_run, already=already)
    duplicates = original.duplicates + original.batch.size
    if dry_run:
        return Effect(duplicates=duplicates, position=draft.batch.start, dry_run=True, already=already)
    with store.reading() as transaction:
        changes = _changes_made_by(transaction, original.batch)
    return replace(_effect_of(original, changes), appended=0, duplicates=duplicates)


class _Drafting:
    """A long job asks for the events again each time that it catches up."""

    draft: Draft

    def __init__(self, gather: Gather, actor: str, event_id: str | None, previewed_at: int | None) -> None:
        self._gather, self._actor, self._event_id, self._previewed_at = gather, actor, event_id, previewed_at
        self._now = now()
        self._last: Draft | None = None
        self.original: Draft | None = None  # The same ruling, if it has been made before.

    def batch(self, transaction: Transaction) -> Batch:
        if self._last and (draft := self._last.brought_up_to(transaction)):
            self._gather(draft)
        else:
            draft = Draft(transaction, transaction.batch(), self._actor, self._event_id, self._now)
            self.original = _gather_unless_retried(draft, self._gather)
        self.draft, self._last = draft, None if self.original else draft
        if self.original:
            return transaction.batch()
        is_already_so = draft.duplicates and not draft.batch.size
        if self._previewed_at is not None and not is_already_so:
            position = position_of(transaction, self._previewed_at, "previewed_at")
            check_preview(position, transaction.log.first_after(position, SPOIL_A_PREVIEW), draft.newest)
        return draft.batch


@contextmanager
def _previewing(store: Store, gather: Callable[[Transaction], Batch]) -> Iterator[tuple[Transaction, Projection]]:
    with store.reading() as transaction:
        batch = gather(transaction)
        yield transaction, Projection(batch, batch.start, transaction.tracked, store.sizes, preview=True)


def recorded_effect(transaction: Transaction, position: int) -> Effect:
    """Of the ruling that stored the event at `position`."""
    records = _one_ruling(transaction.log, position_of(transaction, position, "position"))
    draft = Draft(transaction, transaction.batch(records[0].position - 1), records[0].actor, None, now())
    past = draft.batch.past
    past.fetch(subject_of(record.event) for record in records)
    for record in records:
        event = record.event
        if isinstance(event, MatchRuling | MatchCorrected):
            draft.note_ruling(past.match(event.match_id), event)
        draft.about = event.player if isinstance(event, PlayerRuling) else draft.about
        draft.batch.add(encode(event), event, record.actor)
    draft.offered = [record.event for record in records[:MOST_LISTED]]
    return _effect_of(draft, _changes_made_by(transaction, draft.batch))


def _one_ruling(log: Log, position: int) -> list[Recorded]:
    """The events that were stored with the one at `position`, by the same actor for the same reason."""

    def grounds(record: Recorded) -> object:
        return record.actor, vars(record.event).get("reason", record.position)

    (own,) = log.records([position])
    if position == 1 or isinstance(own.event, MatchFinished | RatingImported | DecayTick):
        raise NotFound(f"Position {position} holds a {own.event.type} that is no ruling. `log` shows the positions.")
    first, last = (log.position_at(to_us(own.recorded_at) + shift) for shift in (-1, 0))
    runs = (list(run) for _, run in groupby(log.records(range(max(first, 1) + 1, last + 1)), grounds))
    return next(run for run in runs if run[-1].position >= position)


def _effect_of(draft: Draft, changes: list[Change]) -> Effect:
    effect = Effect(changes, draft.ruled_on, [], draft.batch.size, draft.duplicates, draft.batch.position)
    effect.already_void, effect.events = draft.already_void, draft.offered
    knows = set(draft.accounts.ids(draft.about) if draft.about else ())
    effect.changed_tier = sorted({change.player for change in changes if change.moves_tier} - knows)
    if draft.ruled_on:
        played = set(map(draft.accounts.of, draft.players))
        effect.opponents = sorted(played - knows)
        effect.notify = sorted((played | {change.player for change in changes}) - knows)
    return effect


def _changes_made_by(transaction: Transaction, batch: Batch) -> list[Change]:
    """Of events that were stored long ago or just now: the tape replays what was known at any position."""
    old, new = (Timeline.of(transaction.calendar, position) for position in (batch.start, batch.position))

    def of_kit(engine: Engine, tape: KitTape) -> list[Change]:
        found = difference(engine, Window.whole(tape), old, new)
        return list(changes_in(tape.kit, tape.roster.players_in(found.after.slots), found.before, found.after))

    reaches_every_kit = any(not isinstance(record.event, PlayerRuling) for record in batch.past.new_in_calendar)
    tapes = transaction.load() if reaches_every_kit else list(map(transaction.tapes.load, batch.editor.by_kit()))
    return in_order(chain.from_iterable(each_kit(tapes, of_kit, passes=2)))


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
    original.offered = [record.event for record in stored[:MOST_LISTED]]  # With the ids that they were given then.
    return original if batch.size and len(alike) == batch.size else None
