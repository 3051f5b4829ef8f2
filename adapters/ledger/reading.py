"""Reads that need no replay: seasons, the history of the rules, names and search."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rating_ledger.adapters.database.sql import Session
from rating_ledger.adapters.store import search
from rating_ledger.adapters.store.names import names_of
from rating_ledger.adapters.store.store import Transaction
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.events import Recorded, RulesChanged
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAWN_US, from_us
from rating_ledger.projections.views.boards import Entry


@dataclass(frozen=True)
class Season:
    season: str
    ended_at: datetime
    position: int


@dataclass(frozen=True)
class RulesEntry:
    """A recorded rule set. One that a later change superseded applies nowhere."""

    record: Recorded
    rules: RuleSet
    applies: bool
    applies_from: datetime | None
    applies_until: datetime | None
    changed: dict[str, tuple[Any, Any]]


def seasons(calendar: Calendar) -> list[Season]:
    return [Season(name, from_us(end.at_us), end.position) for end, name in calendar.seasons.items()]


def rules_history(calendar: Calendar) -> list[RulesEntry]:
    starts = [None if era.start.at_us == DAWN_US else from_us(era.start.at_us) for era in calendar.eras]
    spans = {era.start.position: span for era, *span in zip(calendar.eras, starts, [*starts[1:], None], strict=True)}
    entries, previous = [], None
    for record in calendar.records:
        if isinstance(record.event, RulesChanged):
            changed = (previous or record.event.rules).differences(record.event.rules)
            start, end = spans.get(record.position, (None, None))
            entries.append(RulesEntry(record, record.event.rules, record.position in spans, start, end, changed))
            previous = record.event.rules
    return entries


def named(session: Session, entries: list[Entry]) -> list[Entry]:
    known = names_of(session, [entry.player for entry in entries])
    for entry in entries:
        entry.name = known.get(entry.player)
    return entries


def find_players(transaction: Transaction, text: str, limit: int, offset: int) -> dict[str, str | None]:
    players = search.find(transaction.session, text, offset + limit)
    # Of ids that differ only in case, the one that was typed comes first.
    if transaction.tables.rows_of(text):
        players = [text, *players]
    players = list(dict.fromkeys(map(transaction.calendar.accounts.of, players)))
    page = players[offset : offset + limit]
    known = names_of(transaction.session, page)
    return {player: known.get(player) for player in page}
