"""Matchmaking: the ledger supplies ratings, bans and the last hour's meetings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from math import inf
from uuid import uuid4

import numpy as np

from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain import kinds
from rating_ledger.domain.balancing import Group, fair_enough
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.matchmaking import MAX_QUEUE, Seeker, Waiting, pair_up, search_range
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.values import HOUR_US, plain, to_us
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.tape.chunks import joined
from rating_ledger.projections.views.boards import View


@dataclass(frozen=True)
class Pairing:
    """Only a duel has `player_a` and `player_b`."""

    match_id: str
    kit: str
    player_a: str | None
    player_b: str | None
    starts_at: datetime
    sides: list[list[str]]


@dataclass(frozen=True)
class Unpaired:
    player: str
    kit: str
    search_range: float
    problem: str | None = None  # Why no wait would be long enough.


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
    at_us, rules, bans = to_us(when), transaction.calendar.rules, transaction.calendar.bans
    # An account waits under one id, the one that has waited longest, so that it never meets itself.
    accounts, newest_first = transaction.calendar.accounts, sorted(queue, key=lambda w: w.since, reverse=True)
    waits_as = {accounts.of(w.player): w.player for w in newest_first}
    places = {(w.player, w.kit): w for w in newest_first if waits_as[accounts.of(w.player)] == w.player}
    rows = transaction.tables.rows_of(*{each for account in waits_as for each in accounts.ids(account)})
    rows = [replace(row, player=waits_as[accounts.of(row.player)]) for row in rows] if accounts.merged else rows
    ratings = {(player, kit): rules.of(kit).start for player, kit in places}
    ratings |= {(row.player, row.kit): row.shown_rating for row in rows if row.begun}
    seekers = _seekers(transaction.tables, [w for w in places.values() if w.player not in bans], ratings, at_us)
    lobbies = pair_up(rules, seekers, _meetings(transaction, rows, at_us))
    pairings = [_pairing(rules.of(lobby[0].kit), lobby, when) for lobby in lobbies]
    paired = {player for lobby in lobbies for seeker in lobby for player in seeker.players}
    waiting = [
        Unpaired(player, seeker.kit, plain(seeker.search_range), _problem(rules.of(seeker.kit), seeker))
        for seeker in seekers[::-1]
        for player in seeker.players
        if player not in paired
    ]
    return Pairings(pairings, waiting, sorted({player for player, _ in places if player in bans}))


def _seekers(
    view: View, places: Sequence[Waiting], ratings: Mapping[tuple[str, str], float], at_us: int
) -> list[Seeker]:
    """`places` are newest first. A party has waited only as long as its newest member."""
    parties = defaultdict(list)
    for place in places:
        parties[place.kit, place.party, None if place.party else place.player].append(place)

    @cache
    def lifted_by(kit: str, rating: float) -> float:
        if rating not in settings_of(view.rules.of(kit)).ceilings:
            return inf
        return rating if view.is_title_open(kit, rating, at_us) else rating + 1

    seekers = []
    for (kit, _, _), members in parties.items():
        since_us, players = to_us(members[0].since), sorted(member.player for member in members)
        own = [ratings[player, kit] for player in players]
        reach, lift = search_range(view.rules.of(kit), at_us - since_us), min(lifted_by(kit, each) for each in own)
        seekers.append(Seeker(sum(own) / len(own), since_us, players[0], kit, reach, tuple(players[1:]), lift))
    return seekers


def _pairing(rules: RuleSet, lobby: Sequence[Seeker], when: datetime) -> Pairing:
    sides = [list(seeker.players) for seeker in lobby]
    if len(lobby) > rules.sides:
        groups = [Group(len(seeker.players), seeker.rating * len(seeker.players)) for seeker in lobby]
        split_up = partial(fair_enough, settings_of(rules).model, groups, rules.sides, rules.head_start(rules.sides))
        split = (lobby[1].rating >= lobby[0].lifted_by and split_up(apart=2)) or split_up(apart=0)
        assert split, "the lobby took only parties that fit"
        sides = [[player for index in sorted(side) for player in lobby[index].players] for side in split]
    a, b = (sides[0][0], sides[1][0]) if rules.sides * rules.side_size == 2 else (None, None)
    return Pairing(uuid4().hex, lobby[0].kit, a, b, when + timedelta(seconds=rules.countdown_seconds), sides)


def _problem(rules: RuleSet, seeker: Seeker) -> str | None:
    size = len(seeker.players)
    return f"a party of {size} is too large for sides of {rules.side_size}" if size > rules.side_size else None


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
