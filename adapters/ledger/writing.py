"""Appending events: lock, read the head, check identity, insert, project, commit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import repeat

from rating_ledger.adapters.ledger.core import Snapshot, When, now, time_of
from rating_ledger.adapters.ledger.reading import LedgerReader
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import Encoded, encode
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.domain.calendar import Moment, rules_at
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import DecayTick, Event, MatchFacts, MatchFinished
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.receipts import Receipt, by_player, player_result, why_unrated
from rating_ledger.projections.rows import Row, match_row
from rating_ledger.projections.visibility import announced


def store(projection: Projection) -> None:
    if projection.batch.size:
        projection.batch.write_log()
        projection.batch.write_subjects()
        projection.write()


class LedgerWriter(LedgerReader):
    def append(self, event: Event, *, actor: str | None = None) -> Receipt:
        """Store and rate one event. It is durable when this returns; sending it again is harmless."""
        return self.append_many([event], actor=actor)[0]

    def append_many(self, events: Iterable[Event], *, actor: str | None = None) -> list[Receipt]:
        """Store and rate events in one transaction: if any is refused, none is stored."""
        signed = list(zip(events, repeat(self._actor(actor))))
        with self._writing() as snapshot:
            answers = self._append(snapshot, signed, all_or_nothing=True)
        return [answer for answer in answers if isinstance(answer, Receipt)]

    def append_each(self, events: Iterable[Event | tuple[Event, str]]) -> list[Receipt | BadInput]:
        """Like `append_many`, but each event is answered with a receipt or a refusal, and may come with its actor."""
        signed = [each if isinstance(each, tuple) and len(each) == 2 else (each, self.actor) for each in events]
        for actor in {actor for _, actor in signed}:
            self._actor(actor)
        with self._writing() as snapshot:
            return self._append(snapshot, signed)

    def tick(self, at: When | None = None, *, actor: str | None = None) -> Receipt:
        """Settle everyone's decay up to `at`, by default now."""
        return self.append(DecayTick(at=self._at(at)), actor=actor)

    def _actor(self, actor: str | None) -> str:
        return self.actor if actor is None else checked_id(actor, "actor")

    @staticmethod
    def _at(at: When | None) -> datetime:
        return now() if at is None else time_of(at, "at")

    def _append(
        self, snapshot: Snapshot, events: Sequence[tuple[Event, str]], all_or_nothing: bool = False
    ) -> list[Receipt | BadInput]:
        encoded = [encode(event) for event, _ in events]
        batch, answers = Batch(snapshot.log, snapshot.calendar), list[Receipt | BadInput]()
        batch.fetch([entry.subject for entry in encoded])
        for (event, actor), entry in zip(events, encoded, strict=True):
            try:
                answers.append(Receipt(*batch.offer(entry, actor), event.type))
            except BadInput as refusal:
                if all_or_nothing:
                    raise
                answers.append(refusal)
        matches = _matches(batch, [event for event, _ in events], encoded, answers)
        watch = defaultdict(set)
        for receipt, facts, _ in matches:
            watch[facts.kit].add(receipt.position)
        projection = Projection(batch, batch.start, self._sizes, watch)
        store(projection)
        _complete(projection, matches)
        return answers


def _complete(projection: Projection, matches: Sequence[tuple[Receipt, MatchFacts, Row]]) -> None:
    """Fill in the receipts of matches from the trace of the fold."""
    sides, timeline = projection.sides(), projection.timeline
    retried: defaultdict[str, list[Moment]] = defaultdict(list)
    for receipt, facts, row in matches:
        receipt.match_id, receipt.kit = facts.match_id, facts.kit
        if receipt.position not in sides:
            rules = rules_at(timeline.eras, (row.at_us, receipt.position))
            receipt.unrated_because = why_unrated(rules, row.kind, row.value)
            if receipt.unrated_because is None:
                retried[facts.kit].append((row.at_us, receipt.position))
        receipt.rated = receipt.unrated_because is None
    # A server that lost the first answer still wants it.
    for kit, moments in retried.items():
        sides |= projection.sides_again(kit, moments)
    for receipt, facts, row in matches:
        if receipt.rated:
            rules, pair = rules_at(timeline.eras, (row.at_us, receipt.position)), sides[receipt.position]
            results = [player_result(rules, *side) for side in by_player(facts, row, pair)]
            receipt.players = [announced(result, timeline.calendar.bans) for result in results]


def _matches(
    batch: Batch, events: Sequence[Event], encoded: Sequence[Encoded], answers: Sequence[Receipt | BadInput]
) -> list[tuple[Receipt, MatchFacts, Row]]:
    """The receipts of the reported matches, with the facts and row that each match now has."""
    only_matches = all(entry.row for entry in encoded)
    matches: list[tuple[Receipt, MatchFacts, Row]] = []
    for event, entry, answer in zip(events, encoded, answers, strict=True):
        if isinstance(answer, Receipt) and isinstance(event, MatchFinished):
            if entry.row and only_matches and not answer.duplicate:
                matches.append((answer, event, entry.row))
            else:
                status = batch.match(event.match_id)
                matches.append((answer, status.facts, match_row(status.facts, bool(status.voids))))
    return matches
