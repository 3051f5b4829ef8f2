"""Matchmaking: the ledger supplies ratings, bans and the last hour's meetings."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

from rating_ledger.adapters.ledger.core import Snapshot, When, now, time_of
from rating_ledger.adapters.ledger.reading import LedgerReader
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.match import ABORTED
from rating_ledger.domain.matchmaking import MAX_QUEUE, Seeker, Waiting, pair_up, search_range
from rating_ledger.domain.values import HOUR_US, plain, to_us
from rating_ledger.projections.seats import Seat
from rating_ledger.projections.tape import Tape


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


class LedgerPairing(LedgerReader):
    def matchmake(self, queue: Iterable[Waiting], *, at: When | None = None) -> Pairings:
        """Pair those who wait, as of `at` (by default now). It records nothing."""
        when, queue = now() if at is None else time_of(at, "at"), list(queue)
        if len(queue) > MAX_QUEUE:
            raise BadInput(f"A queue holds at most {MAX_QUEUE:,} places.")
        if when.year == datetime.max.year:  # noqa: DTZ901
            raise BadInput("at: too far in the future")
        at_us = to_us(when)
        since = {(w.player, w.kit): to_us(w.since) for w in sorted(queue, key=lambda w: w.since, reverse=True)}
        with self._reading() as snapshot:
            rules, bans = snapshot.calendar.rules, snapshot.calendar.bans
            seats = snapshot.tables.seats_of(*{player for player, _ in since})
            meetings = self._meetings(snapshot, seats, at_us)
        ratings = {seat[:2]: seat.rating for seat in seats if seat.begun}
        seekers = [
            Seeker(ratings.get(place, rules.start), us, *place, search_range(rules, at_us - us))
            for place, us in since.items()
            if place[0] not in bans
        ]
        starts_at = when + timedelta(seconds=rules.countdown_seconds)
        pairings = [
            Pairing(uuid4().hex, a.kit, a.player, b.player, starts_at) for a, b in pair_up(rules, seekers, meetings)
        ]
        paired = {player for pairing in pairings for player in (pairing.player_a, pairing.player_b)}
        waiting = [Unpaired(s.player, s.kit, plain(s.search_range)) for s in seekers[::-1] if s.player not in paired]
        return Pairings(pairings, waiting, sorted({player for player, _ in since if player in bans}))

    def _meetings(self, snapshot: Snapshot, seats: list[Seat], at_us: int) -> Counter[frozenset[str]]:
        players: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for seat in seats:
            players[seat.kit][seat.slot] = seat.player
        tapes, meetings = Tapes(snapshot.log.session, self._sizes), Counter[frozenset[str]]()
        for kit, by_slot in players.items():
            chunks = tapes.since(kit, (at_us - HOUR_US, 0))
            rows = Tape.joined([chunk.read() for chunk in chunks if chunk.first[0] <= at_us])
            recent = (rows.at_us > at_us - HOUR_US) & (rows.at_us <= at_us)
            rows = rows.take(recent & rows.standing_at(snapshot.tracked) & (rows.kind < ABORTED))
            pairs = zip(rows.a.tolist(), rows.b.tolist(), strict=True)
            meetings.update(frozenset((by_slot[a], by_slot[b])) for a, b in pairs if a in by_slot and b in by_slot)
        return meetings
