"""What all rulings share: gathering their events, previewing them, and committing what was previewed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import sha256
from typing import Any, TypedDict
from uuid import uuid4

from rating_ledger.adapters.kits import world_of
from rating_ledger.adapters.ledger.core import Snapshot, now
from rating_ledger.adapters.ledger.writing import LedgerWriter, store
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import TOPIC_OF, TOPICS, encode
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.domain import events as e
from rating_ledger.domain.admission import EVENT_ID, MATCH, Clash, MatchStatus, differences
from rating_ledger.domain.errors import BadInput, Conflict, StalePreview, quoted
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.seats import Change

_ORDINARY = {TOPIC_OF[model] for model in (e.MatchFinished, e.DecayTick, e.RatingImported)}


class How(TypedDict, total=False):
    """Options of every ruling.

    `dry_run` works out the same effect and writes nothing. `previewed_at` is the `position` that a
    dry run gave: the ruling is refused if that preview no longer holds. With an `event_id`, a delayed retry
    cannot undo a later ruling. A retry appends nothing, and gives the first answer again.
    """

    dry_run: bool
    previewed_at: int | None
    event_id: str | None
    actor: str | None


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


@dataclass
class Draft:
    """A ruling while its events are being gathered. `now` is the time of those that were given none."""

    snapshot: Snapshot
    batch: Batch
    actor: str
    event_id: str | None
    now: datetime
    effect: Effect = field(default_factory=Effect)
    selected: list[MatchStatus] = field(default_factory=list)
    seen_before: list[Recorded] = field(default_factory=list)  # Stored events that may be this ruling's own.
    first_id: str | None = None

    def id_for(self, *parts: object) -> str:
        """The same on every retry if the ruling has an `event_id`."""
        return uuid4().hex if self.event_id is None else sha256(repr((self.event_id, *parts)).encode()).hexdigest()[:32]

    def mark(self, *parts: object) -> None:
        """Make the ruling findable by its id alone, for one whose matches may not be the same on a retry."""
        if self.event_id is not None:
            self.first_id = self.id_for(*parts)
            self.seen_before += self.batch.about(EVENT_ID + self.first_id)

    def offer(self, model: type[e.Event], **fields: Any) -> int:
        if self.event_id is not None:
            # A ruling that sets states can be many events, and each needs an id of its own.
            about = map(fields.get, ("match_id", "player", "ban_position")) if issubclass(model, e.StateChange) else ()
            fields["event_id"] = self.id_for(model.__name__, *about)
            self.seen_before += (earlier := self.batch.about(EVENT_ID + fields["event_id"]))
            if self.first_id and not (earlier or self.batch.size):
                fields["event_id"] = self.first_id
        encoded = encode(e.checked(model, fields))
        self.batch.fetch([encoded.subject])
        try:
            position, is_duplicate = self.batch.offer(encoded, self.actor)
        except Clash as clash:
            raise Conflict(str(clash).replace(quoted(fields.get("event_id", "\0")), quoted(self.event_id))) from None
        if is_duplicate:
            self.effect.duplicates += 1
            if self.event_id is None:
                alike = [record for record in self.batch.about(encoded.subject) if type(record.event) is model]
                self.seen_before += [record for record in alike[-1:] if record.actor == self.actor]
        return position

    def rule_on(self, match: MatchStatus, model: type[e.Event], **fields: Any) -> None:
        self.selected.append(match)
        if self.offer(model, **fields | {"match_id": match.facts.match_id}) > self.batch.start:
            self.effect.matches.append(match.facts.match_id)

    def void(self, match: MatchStatus, reason: str, ban: int | None = None) -> None:
        # A void on other grounds is recorded although it moves nothing, so that an unban spares the match.
        is_further = match.voids and all(void.ban_position != ban for void in match.voids)
        event_id = uuid4().hex if is_further else None
        self.rule_on(match, e.MatchVoided, reason=reason, ban_position=ban, event_id=event_id)

    def named(self, match_ids: Sequence[str]) -> list[MatchStatus]:
        self.batch.fetch(MATCH + checked_id(match_id, "match_id") for match_id in match_ids)
        return [self.batch.match(match_id) for match_id in dict.fromkeys(match_ids)]


Gather = Callable[[Draft], object]


class LedgerDrafts(LedgerWriter):
    def _rule(self, gather: Gather, how: How, about: str | None = None) -> Effect:
        """A dry run and a commit do the same work; only the commit holds the lock and stores it."""
        if unknown := how.keys() - How.__annotations__:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        actor, event_id, dry_run = self._actor(how.get("actor")), how.get("event_id"), how.get("dry_run", False)
        with self._reading() if dry_run else self._writing() as snapshot:
            draft = Draft(snapshot, Batch(snapshot.log, snapshot.calendar), actor, event_id, now())
            original = _gather_unless_retried(draft, gather)
            if not original:
                projection = self._carry_out(draft, how)
        if not original:
            draft.effect.appended = draft.batch.size
            position = draft.batch.start if dry_run else draft.batch.position
            return _effect_of(draft, projection.changes(), position, about, dry_run)
        original.effect.duplicates += original.batch.size
        if dry_run:
            return Effect(duplicates=original.effect.duplicates, position=draft.batch.start, dry_run=True)
        return _effect_of(original, self._changes_made_by(original.batch), original.batch.position, about, False)

    def _carry_out(self, draft: Draft, how: How) -> Projection:
        snapshot, batch, dry_run = draft.snapshot, draft.batch, how.get("dry_run", False)
        is_already_so = draft.effect.duplicates and not batch.size
        if (previewed_at := how.get("previewed_at")) is not None and not is_already_so:
            _check_preview(snapshot, snapshot.position_of(previewed_at, "previewed_at"), draft.selected)
        # A preview may run beside an import, whose tape is then ahead of the read tables.
        is_level = snapshot.tracked == batch.start
        projection = Projection(batch, batch.start, self._sizes, preview=dry_run, can_rewind=is_level)
        if not dry_run:
            store(projection)
        return projection

    def _changes_made_by(self, batch: Batch) -> list[Change]:
        """Of events that were stored long ago or just now: the tape replays what was known at any position."""
        reach_every_kit = any(not isinstance(record.event, e.PlayerRuling) for record in batch.calendar_records)
        with self._reading() as snapshot:
            tapes = self._tapes(snapshot, None if reach_every_kit else batch.editor.by_kit())
            before, after = (world_of(tapes, Timeline.of(snapshot.calendar, p)) for p in (batch.start, batch.position))
        return before.changes_to(after)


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
    log, calendar = draft.batch.log, draft.snapshot.calendar.known_at(first.position - 1)
    batch, then = Batch(log, calendar, first.position - 1), getattr(first.event, "at", None) or draft.now
    original = Draft(replace(draft.snapshot, calendar=calendar), batch, draft.actor, draft.event_id, then)
    try:
        gather(original)
    except BadInput:
        return None
    stored = log.records(range(first.position, batch.position + 1))
    alike = [(mine := batch.at(r.position)) and not differences(mine.event, r.event) for r in stored]
    return original if batch.size and sum(map(bool, alike)) == batch.size else None


def _effect_of(draft: Draft, changes: list[Change], position: int, about: str | None, dry_run: bool) -> Effect:
    opponents = {player for match in draft.selected for player in (match.facts.player_a, match.facts.player_b)}
    notify = sorted((opponents | {change.player for change in changes}) - {about}) if draft.effect.matches else []
    return replace(draft.effect, changes=changes, notify=notify, position=position, dry_run=dry_run)


def _check_preview(snapshot: Snapshot, position: int, selected: Iterable[MatchStatus]) -> None:
    rulings = [topic for topic in TOPICS if topic not in _ORDINARY]
    causes = [
        f"{stored.topic.split('.')[0]} was recorded at position {stored.id}"
        for stored in snapshot.log.recorder.select_notifications(position + 1, 1, topics=rulings)
    ]
    causes += [f"match {m.facts.match_id!r} is now selected too" for m in selected if m.origin > position]
    if causes:
        raise StalePreview(f"The preview at position {position} no longer holds: {causes[0]}. Preview again.")
