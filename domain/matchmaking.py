"""Forming matches of the players who wait. The caller holds the queue; this holds no state."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from itertools import takewhile
from math import inf
from operator import attrgetter
from typing import NamedTuple

from rating_ledger.domain.balancing import can_be_filled
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DEFAULT_KIT, SECOND_US, Frozen, Id, Time

MAX_QUEUE = 100_000


class Waiting(Frozen):
    """A place in the queue. A player may hold one in each of several kits.

    Those with the same `party` in a kit go on one side.
    """

    player: Id
    kit: Id = DEFAULT_KIT
    since: Time
    party: Id | None = None


class Seeker(NamedTuple):
    """A player, or a party at its mean rating. In this order, seekers sort by rating and then by longest wait."""

    rating: float
    since_us: int
    player: str
    kit: str
    search_range: float
    mates: tuple[str, ...] = ()  # The rest of the party.
    lifted_by: float = inf  # For one who is held at a ceiling, the least rating that they could beat to pass it.

    @property
    def players(self) -> tuple[str, ...]:
        return self.player, *self.mates


Meetings = Mapping[frozenset[str], int]
"""How many matches each set of players has had in the last hour."""


def search_range(rules: RuleSet, waited_us: int) -> float:
    steps = max(waited_us, 0) // round(rules.search_step_seconds * SECOND_US)
    return min(rules.search_max, rules.search_range + rules.search_step * steps)


def pair_up(rules: RuleSet, seekers: Sequence[Seeker], meetings: Meetings) -> list[tuple[Seeker, ...]]:
    """The seekers of each match. The longest wait is served first, with the closest ratings that all accept.

    Before that, those who are held at a ceiling are offered an opponent who can lift it, who then comes second.
    """
    # Within a pool everyone has the same range and size, so the nearest either fits or none does.
    pools: defaultdict[str, _Pools] = defaultdict(dict)
    places = defaultdict(list)
    for seeker in sorted(seekers):
        pools[seeker.kit].setdefault((seeker.search_range, len(seeker.players)), []).append(seeker)
        for player in seeker.players:
            places[player].append(seeker)

    by_wait = sorted(seekers, key=attrgetter("since_us", "player", "kit"))
    turns = [(seeker, True) for seeker in by_wait if seeker.lifted_by < inf] + [(seeker, False) for seeker in by_wait]
    matches, gone = [], set[Seeker]()
    for seeker, to_lift in turns:
        if seeker in gone:
            continue
        lobby = _Lobby(rules.of(seeker.kit), seeker, meetings, to_lift)
        if lobby.fill_from(pools[seeker.kit]):
            matches.append(tuple(lobby.members))
            for place in {place for player in lobby.players for place in places[player]} - gone:
                gone.add(place)
                pool = pools[place.kit][place.search_range, len(place.players)]
                del pool[bisect_left(pool, place)]
    return matches


_Pools = dict[tuple[float, int], list[Seeker]]


class _Lobby:
    """One match, while it is being filled."""

    def __init__(self, rules: RuleSet, seeker: Seeker, meetings: Meetings, to_lift: bool) -> None:
        self._rules, self._meetings, self._to_lift = rules, meetings, to_lift
        self.members, self.players = list[Seeker](), set[str]()
        self._lowest, self._highest = inf, -inf  # Of the members' ratings,
        self._least, self._most = -inf, inf  # and of those that they all accept.
        self._spare = Counter[int]()  # By size, the seekers in reach who are not members.
        self._add(seeker)

    def fill_from(self, pools: _Pools) -> bool:
        seeker, wanted = self.members[0], self._rules.sides * self._rules.side_size
        spans = [(pool, _within_reach(pool, seeker, reach)) for (reach, _), pool in pools.items()]
        for pool, span in spans:
            self._spare[len(pool[0].players) if span else 0] += len(span)
        if len(seeker.players) > self._rules.side_size or not self._can_be_filled([]):
            return False
        if self._to_lift:
            above = [
                (pool, span[bisect_left(pool, (seeker.lifted_by,), span.start, span.stop) - span.start :])
                for pool, span in spans
            ]
            if not self._take_nearest(above, len(self.players) + 1):
                return False
        return self._take_nearest(spans, wanted)

    def _take_nearest(self, spans: list[tuple[list[Seeker], range]], enough: int) -> bool:
        rating = self.members[0].rating
        streams = (takewhile(self._fits, each) for pool, span in spans for each in _outwards(pool, span, rating))
        nearest = merge(*streams, key=lambda other: (abs(other.rating - rating), other.since_us, other.player))
        while len(self.players) < enough and (other := next(nearest, None)):
            if self._fits(other) and other.player not in self.players and not self._is_a_rematch(other):
                self._add(other)
        return len(self.players) >= enough

    def _fits(self, other: Seeker) -> bool:
        if other.player in self.players:
            return True  # It is passed over, and says nothing about those beyond it.
        is_accepted = self._least <= other.rating <= self._most
        accepts = max(self._highest - other.rating, other.rating - self._lowest) <= other.search_range
        return is_accepted and accepts and self._can_be_filled([len(other.players)])

    def _can_be_filled(self, joining: list[int]) -> bool:
        """Taking the nearest is not enough: one single player among parties of two would leave a gap for ever."""
        sides, side_size = self._rules.sides, self._rules.side_size
        room = sides * side_size - len(self.players) - sum(joining)
        if (
            len(self.players) == len(self.members)
            and joining in ([], [1])
            and 0 <= room <= self._spare[1] - len(joining)
        ):
            return True
        sizes = [len(member.players) for member in self.members] + joining
        apart = min(len(sizes), 2) if self._to_lift else 0
        spare = (min(self._spare[size] - joining.count(size), room // size) for size in range(1, side_size + 1))
        return room >= 0 and can_be_filled((*sizes[:apart], *sorted(sizes[apart:])), tuple(spare), sides, apart)

    def _is_a_rematch(self, other: Seeker) -> bool:
        rules, is_last = (
            self._rules,
            len(self.players) + len(other.players) == self._rules.sides * self._rules.side_size,
        )
        return is_last and self._meetings.get(frozenset([*self.players, *other.players]), 0) >= rules.rematches_per_hour

    def _add(self, seeker: Seeker) -> None:
        self.members.append(seeker)
        self.players.update(seeker.players)
        self._spare[len(seeker.players)] -= 1
        self._lowest, self._highest = min(self._lowest, seeker.rating), max(self._highest, seeker.rating)
        self._least = max(self._least, seeker.rating - seeker.search_range)
        self._most = min(self._most, seeker.rating + seeker.search_range)


def _within_reach(pool: list[Seeker], seeker: Seeker, reach: float) -> range:
    reach = min(reach, seeker.search_range)
    return range(bisect_left(pool, (seeker.rating - reach,)), bisect_left(pool, (seeker.rating + reach, inf)))


def _outwards(pool: list[Seeker], span: range, rating: float) -> list[Iterator[Seeker]]:
    """Those of a span who are above a rating, and those below: each nearest first, then by longest wait."""
    middle = bisect_left(pool, (rating,), span.start, span.stop)

    def below() -> Iterator[Seeker]:
        stop = middle
        while stop > span.start:
            start = bisect_left(pool, (pool[stop - 1].rating,), span.start)
            yield from map(pool.__getitem__, range(start, stop))
            stop = start

    return [map(pool.__getitem__, range(middle, span.stop)), below()] if span else []
