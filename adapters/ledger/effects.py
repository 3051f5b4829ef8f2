"""Carrying out a ruling: as a preview, for real, or again with its first answer."""

from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from rating_ledger.adapters.engines import each_kit
from rating_ledger.adapters.ledger.arguments import position_of
from rating_ledger.adapters.ledger.drafts import Draft, Gather
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.store.store import Store, Transaction
from rating_ledger.domain.admission import differences, subject_of
from rating_ledger.domain.errors import BadInput, NotFound
from rating_ledger.domain.events import (
    DecayTick,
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
    # Who most needs to know. Anyone else in `notify` only moved.
    opponents: list[str] = field(default_factory=list)  # Those who played in `matches`, teammates too.
    changed_tier: list[str] = field(default_factory=list)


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


def recorded_effect(transaction: Transaction, position: int) -> Effect:
    """Of the ruling that stored the event at `position`."""
    records = _one_ruling(transaction.log, position_of(transaction, position, "position"))
    draft = Draft(transaction, transaction.batch(records[0].position - 1), records[0].actor, None, now())
    past = draft.batch.past
    past.fetch(subject_of(record.event) for record in records)
    for record in records:
        event = record.event
        if isinstance(event, MatchRuling | MatchCorrected):
            draft.selected.append(past.match(event.match_id))
            draft.ruled_on.append(event.match_id)
        draft.about = event.player if isinstance(event, PlayerRuling) else draft.about
        draft.batch.add(encode(event), event, record.actor)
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
    knows = set(draft.accounts.ids(draft.about) if draft.about else ())
    effect.changed_tier = sorted({change.player for change in changes if change.moves_tier} - knows)
    if draft.ruled_on:
        played = {draft.accounts.of(player) for match in draft.selected for player in match.facts.players}
        effect.opponents = sorted(played - knows)
        effect.notify = sorted((played | {change.player for change in changes}) - knows)
    return effect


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
