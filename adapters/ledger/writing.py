"""Appending events: admit them, project them, store both, and answer with receipts."""

from collections import defaultdict
from collections.abc import Sequence

from rating_ledger.adapters.ledger.replays import traces_at
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.projector import Projection
from rating_ledger.adapters.store.store import Transaction
from rating_ledger.domain.calendar import Moment, rules_at
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import Event, MatchFinished
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.domain.values import to_us
from rating_ledger.projections.views.receipts import Receipt, player_result, why_unrated
from rating_ledger.projections.views.visibility import announced


def append(
    transaction: Transaction, events: Sequence[tuple[Event, str]], all_or_nothing: bool = False
) -> list[Receipt | BadInput]:
    """Each event comes with its actor."""
    encoded = [encode(event) for event, _ in events]
    batch, answers, reported = transaction.batch(), list[Receipt | BadInput](), list[tuple[Receipt, str]]()
    batch.past.fetch(entry.subject for entry in encoded)
    for (event, actor), entry in zip(events, encoded, strict=True):
        try:
            receipt = Receipt(*batch.offer(entry, event, actor), event.type)
        except BadInput as refusal:
            if all_or_nothing:
                raise
            answers.append(refusal)
        else:
            answers.append(receipt)
            if isinstance(event, MatchFinished):
                reported.append((receipt, event.match_id))
    projection = Projection(
        batch, batch.start, transaction.tracked, transaction.sizes, [r.position for r, _ in reported]
    )
    if batch.size:
        projection.write()
    _complete(transaction, projection, [(receipt, batch.past.match(match_id).facts) for receipt, match_id in reported])
    return answers


def _complete(transaction: Transaction, projection: Projection, matches: Sequence[tuple[Receipt, MatchFacts]]) -> None:
    """Fill in the receipts of matches, given the facts that each now has."""
    traces, timeline = projection.traces(), projection.timeline
    # A server that lost the first answer still wants it.
    retried = defaultdict(list)
    for receipt, facts in matches:
        if receipt.position not in traces:
            retried[facts.kit].append(Moment(to_us(facts.at), receipt.position))
    for kit, moments in retried.items():
        traces |= traces_at(transaction, kit, moments, timeline, stored=timeline)
    for receipt, facts in matches:
        step = traces[receipt.position]
        rules = rules_at(timeline.eras, Moment(step[0].at_us, receipt.position)).of(facts.kit)
        receipt.match_id, receipt.kit, receipt.rated = facts.match_id, facts.kit, step[0].took_effect
        if receipt.rated:
            results = (player_result(rules, *each) for each in zip(facts.players, step, strict=True))
            receipt.players = [announced(result, timeline.calendar.bans) for result in results]
            for result in receipt.players:
                result.account = timeline.calendar.accounts.merged.get(result.player)
        else:
            receipt.unrated_because = why_unrated(rules, step[0].kind, step[0].value)
