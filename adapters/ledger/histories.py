"""A player's history a page at a time, newest first, for moderators or as the public sees it."""

from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from rating_ledger.adapters.ledger.arguments import When, check_counts, span_of, timeline_of
from rating_ledger.adapters.ledger.audit import add_ids_and_reasons, steps_of
from rating_ledger.adapters.ledger.reading import id_even_if_new, player_id
from rating_ledger.adapters.store.names import names_of
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.values import DAWN_US, DUSK_US
from rating_ledger.projections.records import Column
from rating_ledger.projections.views.public import PublicLine, public_lines
from rating_ledger.projections.views.statement import Line, Statement, Steps
from rating_ledger.projections.views.visibility import Visibility

Lines = list[Line | PublicLine]


@dataclass(frozen=True)
class History:
    """`total` counts steps, as `limit` does: a match and the decay that it settled are one."""

    lines: Lines
    total: int
    outline: Lines  # The whole history, oldest first, thinned for a chart.


@dataclass(frozen=True)
class RecentMatches:
    player: str
    matches: list[PublicLine]
    total: int
    names: dict[str, str]  # Of everyone in them who has one.


def history(
    transaction: Transaction,
    player: str,
    kit: str,
    since: When | None,
    until: When | None,
    vs: str | None,
    limit: int,
    offset: int,
    outline: int,
    public: bool,
) -> History:
    check_counts(limit=limit, offset=offset, outline=outline)
    span, vs = span_of(since, until), vs and transaction.calendar.accounts.of(player_id(transaction, vs, "vs"))
    for steps in steps_of(transaction, timeline_of(transaction), player, kit):
        indexes = steps.newest_first(*span, vs, matches_only=vs is not None)
        lines = _excerpt(transaction, steps, indexes[offset:][:limit], public)
        # That a hidden rating decayed, or was adjusted, says something of it.
        lines = [
            x for x in lines if x.opponents or (not vs and (x.rating is not None or x.kind in ("season", "rules")))
        ]
        return History(lines, len(indexes), _shown(transaction, steps.statement(outline), public) if outline else [])
    return History([], 0, [])


def recent_matches(transaction: Transaction, player: str, kit: str | None, limit: int, offset: int) -> RecentMatches:
    check_counts(limit=limit, offset=offset)
    player = transaction.calendar.accounts.of(id_even_if_new(transaction, player))
    kits = steps_of(transaction, timeline_of(transaction), player, kit) if transaction.tables.rows_of(player) else []
    by_kit = [(steps, steps.newest_first(DAWN_US, DUSK_US, None, matches_only=True)) for steps in kits]
    moments = (steps.own[["at_us", "origin"]][indexes[: offset + limit]].tolist() for steps, indexes in by_kit)
    page = [origin for _, origin in sorted(chain.from_iterable(moments), reverse=True)[offset:][:limit]]
    found: dict[int, PublicLine] = {}
    for steps, indexes in by_kit:
        chosen = indexes[np.isin(steps.own["origin"][indexes], page)]
        lines = [x for x in _excerpt(transaction, steps, chosen, True) if x.opponents and isinstance(x, PublicLine)]
        found |= dict(zip(steps.own["origin"][chosen].tolist(), lines, strict=True))
    matches = [found[origin] for origin in page]
    names = names_of(transaction.session, {player, *(p for x in matches for p in (*x.teammates, *x.opponents))})
    return RecentMatches(player, matches, sum(len(indexes) for _, indexes in by_kit), names)


def _excerpt(transaction: Transaction, steps: Steps, indexes: Column, public: bool) -> Lines:
    statement, is_chosen = steps.excerpt(indexes)
    return list(compress(_shown(transaction, statement, public), is_chosen))[::-1]


def _shown(transaction: Transaction, statement: Statement, public: bool) -> Lines:
    add_ids_and_reasons(transaction, statement)
    if not public:
        return list(statement.lines)
    players = {statement.player, *(other for line in statement.lines for other in (*line.teammates, *line.opponents))}
    visibility = Visibility.of(transaction.calendar, transaction.tables.rows_in(statement.kit, players))
    return list(public_lines(statement, transaction.calendar.rules, visibility))
