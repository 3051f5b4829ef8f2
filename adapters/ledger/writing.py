"""Appending events: admit them, project them, store both, and answer with receipts."""

from collections import defaultdict
from collections.abc import Sequence

from rating_ledger.adapters.ledger.replays import traces_at
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.codec import encode
from rating_ledger.adapters.store.names import names_of
from rating_ledger.adapters.store.store import Store
from rating_ledger.adapters.store.tokens import Revoked, live_names
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.calendar import Moment, rules_at
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import Event, MatchFinished
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import Trace
from rating_ledger.domain.values import to_us
from rating_ledger.projections.views.receipts import Receipt, player_result, why_unrated
from rating_ledger.projections.views.visibility import announced


def append(
    store: Store,
    events: Sequence[tuple[Event, str]],
    all_or_nothing: bool = False,
    with_players: bool = True,
    by_token: bool = False,
) -> list[Receipt | BadInput]:
    """Each event comes with its actor, or `by_token` with the hash of a token."""
    encoded, answers = [encode(event) for event, _ in events], list[Receipt | BadInput]()
    matches: list[tuple[Receipt, MatchFacts]] = []

    def admit(transaction: Transaction) -> Batch:
        batch, reported = transaction.batch(), list[tuple[Receipt, str]]()
        actors = live_names(transaction.session, (signer for _, signer in events)) if by_token else None
        batch.past.fetch(entry.subject for entry in encoded)
        answers.clear()
        for (event, signer), entry in zip(events, encoded, strict=True):
            try:
                if actors is not None and signer not in actors:
                    raise Revoked("The token has been revoked.")
                receipt = Receipt(*batch.offer(entry, event, actors[signer] if actors else signer), event.type)
            except BadInput as refusal:
                if all_or_nothing:
                    raise
                answers.append(refusal)
            else:
                answers.append(receipt)
                if with_players and isinstance(event, MatchFinished):
                    reported.append((receipt, event.match_id))
        batch.watched = [receipt.position for receipt, _ in reported]
        matches[:] = [(receipt, batch.past.match(match_id).facts) for receipt, match_id in reported]
        return batch

    with store.storing(admit) as (transaction, rated):
        _complete(transaction, rated.traces(), rated.timeline, matches)
    return answers


def _complete(
    transaction: Transaction,
    traces: dict[int, list[Trace]],
    timeline: Timeline,
    matches: Sequence[tuple[Receipt, MatchFacts]],
) -> None:
    """Fill in the receipts of matches, given the facts that each now has."""
    names = names_of(transaction.session, {p for _, facts in matches for p in facts.players}) if matches else {}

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
            results = (player_result(rules, p, own, names.get(p)) for p, own in zip(facts.players, step, strict=True))
            receipt.players = [announced(result, timeline.calendar.bans) for result in results]
            for result in receipt.players:
                result.account = timeline.calendar.accounts.merged.get(result.player)
        else:
            receipt.unrated_because = why_unrated(rules, step[0].kind, step[0].value)
