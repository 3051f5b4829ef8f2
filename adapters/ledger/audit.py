"""Answering disputes: explanations and statements."""

from bisect import bisect_left
from functools import cache

from rating_ledger.adapters.engines import each_kit, engine_for
from rating_ledger.adapters.ledger.arguments import KnownAt, When, position_of, time_of
from rating_ledger.adapters.ledger.reading import player_id
from rating_ledger.adapters.ledger.replays import traces_at
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.admission import MATCH, MatchStatus, is_refused
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import BadInput, NotFound, quoted
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import Trace
from rating_ledger.domain.values import checked_id, iso, plain, to_us
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.attribution import Ratings, attribute, corrections, reaching_back
from rating_ledger.projections.views.explanation import Explanation, MatchVersion, version_of
from rating_ledger.projections.views.statement import Cause, Since, Statement, Steps


def explain(transaction: Transaction, match_id: str, at: When | None, known_at: KnownAt | None) -> Explanation:
    position, past = position_of(transaction, known_at), transaction.batch().past
    origin = past.match(checked_id(match_id, "match_id")).origin
    history = [record for record in past.about(MATCH + match_id) if record.position <= position]
    if not history:
        raise NotFound(f"Match {quoted(match_id)} was not known then: it came at position {origin}.")
    match = MatchStatus.of(history)
    if at is not None and match.facts.at > time_of(at, "at"):
        raise NotFound(f"Match {quoted(match_id)} had not been played then: it ended {iso(match.facts.at)}.")
    first, now = (_version(transaction, history, known) for known in (origin, position))
    return Explanation(match_id, first, now, bool(match.voids), history)


def what_changed(transaction: Transaction, match_id: str, most: int) -> list[Recorded]:
    """It searches by halves among the events that reach back to the match, for those at which its numbers differ."""

    @cache
    def outcome(position: int) -> object:
        return _version(transaction, history, position).outcome

    past = transaction.batch().past
    match, history = past.match(checked_id(match_id, "match_id")), past.about(MATCH + match_id)
    moment, tapes = Moment(to_us(match.facts.at), match.origin), transaction.tapes
    chunks = tapes.since(tapes.roster_sizes([match.facts.kit]))[match.facts.kit]
    suspects = sorted({*reaching_back(chunks, transaction.calendar, moment), *(record.position for record in history)})
    causes, last = list[int](), len(suspects) - 1
    while len(causes) < most and outcome(suspects[last]) != outcome(match.origin):
        later = outcome(suspects[last])
        last = bisect_left(suspects, True, 1, last, key=lambda position: outcome(position) == later) - 1
        causes.append(suspects[last + 1])
    return transaction.log.records(causes)


def _version(transaction: Transaction, history: list[Recorded], known_at: int) -> MatchVersion:
    def trace(kit: str, timeline: Timeline, moment: Moment) -> list[Trace]:
        return traces_at(transaction, kit, [moment], timeline, transaction.stored_timeline)[match.origin]

    match = MatchStatus.of([record for record in history if record.position <= known_at])
    return version_of(match, transaction.calendar, known_at, trace, transaction.names)


def statements(
    transaction: Transaction,
    timeline: Timeline,
    player: str,
    kit: str | None,
    vs: str | None,
    since: KnownAt | None,
    most_lines: int | None,
) -> list[Statement]:
    if most_lines is not None and (most_lines < 1 or vs is not None or since is not None):
        raise BadInput("most_lines: give 1 or more, and neither vs nor since, which need every line.")
    if not isinstance(since, int | None) and is_refused(to_us(time_of(since, "since")), now_us()):
        raise BadInput("since: that is in the future, so nothing has been shown then. Give an earlier time.")
    vs = None if vs is None else timeline.calendar.accounts.of(player_id(transaction, vs, "vs"))
    found = []
    for steps in steps_of(transaction, timeline, player, kit):
        found.append(statement := steps.statement(most_lines))
        add_ids_and_reasons(transaction, statement)
        statement.head_to_head = None if vs is None else statement.against(vs)
        if since is not None:
            then = min(position_of(transaction, since, "since"), timeline.known_at)
            statement.since = _since(transaction, steps.tape, steps.slot, statement, then, timeline.known_at)
    return found


def steps_of(transaction: Transaction, timeline: Timeline, player: str, kit: str | None) -> list[Steps]:
    """For one kit, or each, in which anything has happened to the player."""
    player = timeline.calendar.accounts.of(player_id(transaction, player))
    if kit is not None:
        transaction.tables.check_kit(kit)
    tapes = [transaction.tapes.load(row.kit) for row in transaction.tables.rows_of(player) if kit in (None, row.kit)]
    found = each_kit(tapes, lambda engine, tape: Steps(engine, tape, timeline, player))
    return [steps for steps in found if len(steps.own)]


def add_ids_and_reasons(transaction: Transaction, statement: Statement) -> None:
    lines = {line.position: line for line in statement.lines if line.position}
    for record in transaction.log.records(lines):
        line, fields = lines[record.position], vars(record.event)
        line.match_id, line.reason = fields.get("match_id"), fields.get("reason")


def _since(transaction: Transaction, tape: KitTape, slot: int, statement: Statement, then: int, now: int) -> Since:
    is_own = corrections(tape, statement.player, transaction.calendar, then, now)
    engine = engine_for(tape.effort + 2 * len(is_own) * min(tape.size, transaction.sizes.chunk_rows))
    ratings = Ratings(engine, tape, slot, transaction.calendar, transaction.stored_timeline)
    deltas = attribute(ratings, transaction.log.records(is_own), {position for position in is_own if is_own[position]})
    for line in statement.lines:
        if line.kind == "adjustment" and line.position and line.position > then:
            deltas[line.position], is_own[line.position] = line.delta, True
    causes = [
        Cause(r, plain(deltas[r.position]), is_own.get(r.position, False)) for r in transaction.log.records(deltas)
    ]
    shown, corrected = ratings.at(then), sum(cause.delta for cause in causes)
    was_rated = shown != Timeline.of(transaction.calendar, then).rules.of(tape.kit).start or ratings.has_begun(then)
    return Since(then, plain(shown), plain(corrected), plain(statement.rating - shown - corrected), causes, was_rated)
