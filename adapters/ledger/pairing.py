"""Matchmaking: the ledger supplies ratings, bans and the last hour's meetings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

import numpy as np

from rating_ledger.adapters.store.store import Transaction
from rating_ledger.domain import kinds
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.matchmaking import MAX_QUEUE, Seeker, Waiting, pair_up, search_range
from rating_ledger.domain.values import HOUR_US, plain, to_us
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.tape.chunks import joined


@dataclass(frozen=True)
class Pairing:
    match_id: str
    kit: str
    player_a: str
    player_b: str
    starts_at: datetime


@dataclass(frozen=True)
class Unpaired:
    player: str
    kit: str
    search_range: float


@dataclass(frozen=True)
class Pairings:
    pairings: list[Pairing]
    waiting: list[Unpaired]
    banned: list[str]


def matchmake(transaction: Transaction, queue: Sequence[Waiting], when: datetime) -> Pairings:
    if len(queue) > MAX_QUEUE:
        raise BadInput(f"A queue holds at most {MAX_QUEUE:,} places.")
    if when.year == datetime.max.year:  # noqa: DTZ901
        raise BadInput("at: too far in the future")
    at_us = to_us(when)
    since = {(w.player, w.kit): to_us(w.since) for w in sorted(queue, key=lambda w: w.since, reverse=True)}
    rules, bans = transaction.calendar.rules, transaction.calendar.bans
    rows = transaction.tables.rows_of(*{player for player, _ in since})
    meetings = _meetings(transaction, rows, at_us)
    ratings = {(row.player, row.kit): row.shown_rating for row in rows if row.begun}
    seekers = [
        Seeker(ratings.get((player, kit), rules.start), us, player, kit, search_range(rules, at_us - us))
        for (player, kit), us in since.items()
        if player not in bans
    ]
    starts_at = when + timedelta(seconds=rules.countdown_seconds)
    pairings = [
        Pairing(uuid4().hex, a.kit, a.player, b.player, starts_at) for a, b in pair_up(rules, seekers, meetings)
    ]
    paired = {player for pairing in pairings for player in (pairing.player_a, pairing.player_b)}
    waiting = [Unpaired(s.player, s.kit, plain(s.search_range)) for s in seekers[::-1] if s.player not in paired]
    return Pairings(pairings, waiting, sorted({player for player, _ in since if player in bans}))


def _meetings(transaction: Transaction, rows: Sequence[StandingRow], at_us: int) -> Counter[frozenset[str]]:
    players: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for row in rows:
        players[row.kit][row.slot] = row.player
    tapes, meetings = transaction.tapes, Counter[frozenset[str]]()
    for kit, chunks in tapes.since(tapes.roster_sizes(players), Moment(at_us - HOUR_US, 0)).items():
        tape = joined([chunk for chunk in chunks if chunk.first.at_us <= at_us])
        is_recent = (tape.rows.at_us > at_us - HOUR_US) & (tape.rows.at_us <= at_us)
        recent = tape.take(
            np.flatnonzero(is_recent & tape.known_at(transaction.tracked) & kinds.was_played(tape.rows.kind))
        )
        waiting = players[kit]
        met = (slots for slots in recent.players_by_row() if all(slot in waiting for slot in slots))
        meetings.update(frozenset(waiting[slot] for slot in slots) for slots in met)
    return meetings
