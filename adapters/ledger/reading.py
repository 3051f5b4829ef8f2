"""Reads that need no replay: seasons, the history of the rules, names and search."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from rating_ledger.adapters.database.sql import Session
from rating_ledger.adapters.store import search
from rating_ledger.adapters.store.names import names_of, players_named
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import BadInput, Conflict, NotFound, quoted, suggest
from rating_ledger.domain.events import EVENT_TYPES, Recorded, RulesChanged
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAWN_US, checked_id, from_us
from rating_ledger.projections.views.boards import Entry, Profile, View


@dataclass(frozen=True)
class Season:
    season: str
    ended_at: datetime
    position: int


@dataclass(frozen=True)
class ScheduledSeason:
    season: str
    ends_at: datetime


@dataclass(frozen=True)
class Profiles:
    """Both go by the id or name that was asked for. `missing` says why there is no profile."""

    players: dict[str, Profile]
    missing: dict[str, str]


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


def player_id(transaction: Transaction, text: str, field: str = "player") -> str:
    """An id always wins, and a name that two accounts share is refused."""
    try:
        transaction.tables.known(checked_id(text, field))
    except NotFound:
        accounts = sorted(set(map(transaction.calendar.accounts.of, players_named(transaction.session, text))))
        if len(accounts) > 1:
            ids = ", ".join(map(quoted, accounts[:5]))
            raise Conflict(f"{len(accounts):,} players are named {quoted(text)}. Give an id, such as {ids}.") from None
        if not accounts:
            raise
        return accounts[0]
    return text


def id_or_newcomer(transaction: Transaction, text: str) -> str:
    return player_id(transaction, text) if players_named(transaction.session, checked_id(text, "player")) else text


def id_even_if_new(transaction: Transaction, text: str, field: str = "player") -> str:
    """It also knows one who has joined, and so been given a name, but has not played yet."""
    return text if transaction.names.get(checked_id(text, field)) else player_id(transaction, text, field)


def profile(transaction: Transaction, view: View, player: str) -> Profile:
    found = view.player(player_id(transaction, player))
    found.name = transaction.names.get(found.player)
    return found


def profiles(transaction: Transaction, players: Iterable[str]) -> Profiles:
    found, view = Profiles({}, {}), transaction.tables
    for player in players:
        try:
            found.players[player] = profile(transaction, view, player)
        except (NotFound, Conflict) as error:
            found.missing[player] = str(error)
    return found


def find_events(
    transaction: Transaction,
    types: Collection[str],
    actor: str | None,
    text: str | None,
    after: int,
    before: int | None,
    limit: int,
) -> list[Recorded]:
    for name in set(types) - EVENT_TYPES.keys():
        raise BadInput(f"types: {quoted(name)} is not an event type.{suggest(name, EVENT_TYPES)}")
    for field, value in (("actor", actor), ("text", text)):
        if value is not None:
            checked_id(value, field)
    texts = [
        to_json(each).decode()[1:-1] for each in (text and [text, *players_named(transaction.session, text)]) or ()
    ]
    last = transaction.head if before is None else min(before - 1, transaction.head)
    return transaction.log.latest(
        [EVENT_TYPES[name] for name in types], actor, texts[:10], range(after + 1, last + 1), limit
    )


def find_players(transaction: Transaction, text: str, limit: int, offset: int) -> dict[str, str | None]:
    players = search.find(transaction.session, text, offset + limit)
    # Of ids that differ only in case, the one that was typed comes first.
    if transaction.tables.rows_of(text):
        players = [text, *players]
    players = list(dict.fromkeys(map(transaction.calendar.accounts.of, players)))
    page = players[offset : offset + limit]
    known = names_of(transaction.session, page)
    return {player: known.get(player) for player in page}
