"""What all rulings share: gathering their events, previewing them, and committing what was previewed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, TypedDict
from uuid import uuid4

from rating_ledger.adapters.ledger.core import Snapshot
from rating_ledger.adapters.ledger.writing import LedgerWriter, store
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import TOPIC_OF, TOPICS, encode
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.domain import events as e
from rating_ledger.domain.admission import MATCH, MatchStatus
from rating_ledger.domain.errors import StalePreview
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.seats import Change

_ORDINARY = {TOPIC_OF[model] for model in (e.MatchFinished, e.DecayTick, e.RatingImported)}


class How(TypedDict, total=False):
    """Options of every ruling.

    `dry_run` works out the same effect and writes nothing. `previewed_at` is the `position` that a
    dry run gave: the ruling is refused if that preview no longer holds. With an `event_id`, a delayed retry
    cannot undo a later ruling.
    """

    dry_run: bool
    previewed_at: int | None
    event_id: str | None
    actor: str | None


@dataclass
class Effect:
    """What a ruling did, or would do. `position` is the log's last: for a dry run, the one previewed at."""

    changes: list[Change] = field(default_factory=list)
    matches: list[str] = field(default_factory=list)
    notify: list[str] = field(default_factory=list)
    appended: int = 0
    duplicates: int = 0
    position: int = 0
    dry_run: bool = False


@dataclass
class Draft:
    """A ruling while its events are being gathered."""

    snapshot: Snapshot
    batch: Batch
    actor: str
    effect: Effect
    event_id: str | None
    selected: list[MatchStatus] = field(default_factory=list)

    def offer(self, model: type[e.Event], **fields: Any) -> int:
        if self.event_id is not None and issubclass(model, e.StateChange):
            # One ruling can be many events, and each needs an id of its own.
            parts = self.event_id, model.__name__, *map(fields.get, ("match_id", "player", "ban_position"))
            fields["event_id"] = sha256(repr(parts).encode()).hexdigest()[:32]
        encoded = encode(e.checked(model, fields))
        self.batch.fetch([encoded.subject])
        position, is_duplicate = self.batch.offer(encoded, self.actor)
        self.effect.duplicates += is_duplicate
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


class LedgerDrafts(LedgerWriter):
    def _rule(self, gather: Callable[[Draft], object], how: How, about: str | None = None) -> Effect:
        """A dry run and a commit do the same work; only the commit holds the lock and stores it."""
        if unknown := how.keys() - How.__annotations__:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        effect = Effect(dry_run=how.get("dry_run", False))
        with self._reading() if effect.dry_run else self._writing() as snapshot:
            batch = Batch(snapshot.log, snapshot.calendar)
            draft = Draft(snapshot, batch, self._actor(how.get("actor")), effect, how.get("event_id"))
            gather(draft)
            is_retry = effect.duplicates and not batch.size
            if (previewed_at := how.get("previewed_at")) is not None and not is_retry:
                _check_preview(snapshot, snapshot.position_of(previewed_at, "previewed_at"), draft.selected)
            # A preview may run beside an import, whose tape is then ahead of the read tables.
            is_level = snapshot.tracked == batch.start
            projection = Projection(batch, batch.start, self._sizes, preview=effect.dry_run, can_rewind=is_level)
            if not effect.dry_run:
                store(projection)
        effect.changes = projection.changes()
        opponents = {player for match in draft.selected for player in (match.facts.player_a, match.facts.player_b)}
        if effect.matches:
            effect.notify = sorted((opponents | {change.player for change in effect.changes}) - {about})
        effect.appended = batch.size
        effect.position = batch.start if effect.dry_run else batch.position
        return effect


def _check_preview(snapshot: Snapshot, position: int, selected: Iterable[MatchStatus]) -> None:
    rulings = [topic for topic in TOPICS if topic not in _ORDINARY]
    causes = [
        f"{stored.topic.split('.')[0]} was recorded at position {stored.id}"
        for stored in snapshot.log.recorder.select_notifications(position + 1, 1, topics=rulings)
    ]
    causes += [f"match {m.facts.match_id!r} is now selected too" for m in selected if m.origin > position]
    if causes:
        raise StalePreview(f"The preview at position {position} no longer holds: {causes[0]}. Preview again.")
