"""Answering disputes: explanations and statements."""

from rating_ledger.adapters.engines import each_kit, engine_for
from rating_ledger.adapters.ledger.arguments import KnownAt, When, position_of, time_of
from rating_ledger.adapters.ledger.replays import traces_at
from rating_ledger.adapters.store.store import Transaction
from rating_ledger.domain.admission import MATCH, MatchStatus
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import BadInput, NotFound, quoted
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import Trace
from rating_ledger.domain.values import checked_id, iso, plain
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.attribution import Ratings, attribute, corrections
from rating_ledger.projections.views.explanation import Explanation, version_of
from rating_ledger.projections.views.statement import Cause, Since, Statement, statement_of


def explain(transaction: Transaction, match_id: str, at: When | None, known_at: KnownAt | None) -> Explanation:
    position, past = position_of(transaction, known_at), transaction.batch().past
    origin = past.match(checked_id(match_id, "match_id")).origin
    history = [record for record in past.about(MATCH + match_id) if record.position <= position]
    if not history:
        raise NotFound(f"Match {quoted(match_id)} was not known then: it came at position {origin}.")
    match = MatchStatus.of(history)
    if at is not None and match.facts.at > time_of(at, "at"):
        raise NotFound(f"Match {quoted(match_id)} had not been played then: it ended {iso(match.facts.at)}.")
    stored = transaction.stored_timeline

    def trace(kit: str, timeline: Timeline, moment: Moment) -> list[Trace]:
        return traces_at(transaction, kit, [moment], timeline, stored)[origin]

    first = version_of(MatchStatus.of(history[:1]), transaction.calendar, origin, trace)
    now = version_of(match, transaction.calendar, position, trace)
    return Explanation(match_id, first, now, bool(match.voids), history)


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
    transaction.tables.known(checked_id(player, "player"))
    player = timeline.calendar.accounts.of(player)
    slots = {row.kit: row.slot for row in transaction.tables.rows_of(player)}
    if kit is not None:
        transaction.tables.check_kit(kit)
    if vs is not None:
        transaction.tables.known(checked_id(vs, "vs"))
        vs = timeline.calendar.accounts.of(vs)
    tapes = [transaction.tapes.load(each) for each in slots if kit in (None, each)]
    found = each_kit(tapes, lambda engine, tape: statement_of(engine, tape, timeline, player, most_lines))
    for tape, statement in zip(tapes, found, strict=True):
        if statement:
            _add_ids_and_reasons(transaction, statement)
            statement.head_to_head = None if vs is None else statement.against(vs)
            if since is not None:
                then = min(position_of(transaction, since, "since"), timeline.known_at)
                statement.since = _since(transaction, tape, slots[tape.kit], statement, then, timeline.known_at)
    return [statement for statement in found if statement]


def _add_ids_and_reasons(transaction: Transaction, statement: Statement) -> None:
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
    return Since(then, plain(shown), plain(corrected), plain(statement.rating - shown - corrected), causes)
