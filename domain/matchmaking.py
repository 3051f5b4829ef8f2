"""Pairing the players who wait. The caller holds the queue; this holds no state."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from typing import NamedTuple

from rating_ledger.domain.events import DEFAULT_KIT
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import SECOND_US, Frozen, Id, Time

MAX_QUEUE = 100_000


class Waiting(Frozen):
    """A place in the queue. A player may hold one in each of several kits."""

    player: Id
    kit: Id = DEFAULT_KIT
    since: Time


class Seeker(NamedTuple):
    """In this order, seekers sort by rating and then by longest wait."""

    rating: float
    since_us: int
    player: str
    kit: str
    search_range: float


def search_range(rules: RuleSet, waited_us: int) -> float:
    steps = max(waited_us, 0) // round(rules.search_step_seconds * SECOND_US)
    return min(rules.search_max, rules.search_range + rules.search_step * steps)


def pair_up(
    rules: RuleSet, seekers: Sequence[Seeker], meetings: Mapping[frozenset[str], int]
) -> list[tuple[Seeker, Seeker]]:
    """Serve the longest wait first, with the closest rating that both accept.

    `meetings` counts the last hour's matches of each two players.
    """
    # Within a pool everyone has the same range, so the nearest either accepts or none does.
    pools: defaultdict[str, dict[float, list[Seeker]]] = defaultdict(dict)
    places = defaultdict(list)
    for seeker in sorted(seekers):
        pools[seeker.kit].setdefault(seeker.search_range, []).append(seeker)
        places[seeker.player].append(seeker)

    pairs = []
    for seeker in sorted(seekers, key=lambda seeker: seeker[1:]):
        if seeker.player not in places:
            continue
        streams = [s for reach, pool in pools[seeker.kit].items() for s in _outwards(pool, seeker, reach)]
        for _, _, _, other in merge(*streams):
            met = meetings.get(frozenset((seeker.player, other.player)), 0)
            if other.player != seeker.player and met < rules.rematches_per_hour:
                pairs.append((seeker, other))
                for place in places.pop(seeker.player) + places.pop(other.player):
                    pool = pools[place.kit][place.search_range]
                    del pool[bisect_left(pool, place)]
                break
    return pairs


def _outwards(pool: list[Seeker], seeker: Seeker, reach: float) -> list[Iterator[tuple[float, int, str, Seeker]]]:
    """Those in reach above and below the seeker: each nearest first, then by longest wait."""
    reach, middle = min(reach, seeker.search_range), bisect_left(pool, (seeker.rating,))

    def between(start: int, stop: int) -> Iterator[tuple[float, int, str, Seeker]]:
        for other in map(pool.__getitem__, range(start, stop)):
            if (gap := abs(other.rating - seeker.rating)) > reach:
                return
            yield gap, other.since_us, other.player, other

    def below() -> Iterator[tuple[float, int, str, Seeker]]:
        stop = middle
        while stop and seeker.rating - pool[stop - 1].rating <= reach:
            start = bisect_left(pool, (pool[stop - 1].rating,))
            yield from between(start, stop)
            stop = start

    return [between(middle, len(pool)), below()]
