"""Splitting groups of players into the fairest sides: those whose strongest and weakest are closest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from math import inf
from random import Random
from typing import NamedTuple

from rating_ledger.domain.models.model import Model

EXACT_PLAYERS = 16
_GROUPS_MOVED = 5  # From each of two sides, in one round of mending.
_MOST_DEAD_ENDS = 5_000
_MOST_CHOICES = 100
_NO_BETTER = 1e-9

Split = list[list[int]]
"""For each side, the indexes of its groups."""


class Group(NamedTuple):
    """A party, or one player."""

    size: int
    total: float  # Of their ratings.


class Room(NamedTuple):
    """Places to fill on a side. Its strength will be `base` plus `share` of the total that goes in."""

    size: int
    base: float
    share: float


def fairest(model: Model, groups: Sequence[Group], sides: int, head_start: float) -> Split | None:
    """Sizes differ by one at most. It is exact up to `EXACT_PLAYERS`, and None if the parties cannot fit."""
    players = sum(group.size for group in groups)
    sizes = [players // sides + (side < players % sides) for side in range(sides)]
    found = []
    for order in [sizes, sizes[::-1]] if head_start and players % sides else [sizes]:
        rooms = _rooms(model, order, head_start)
        if split := _mended(groups, rooms, rounds=40 * sides):
            if players <= EXACT_PLAYERS:
                split = _best_split(groups, rooms, _gap(groups, rooms, split)) or split
            found.append((_gap(groups, rooms, split), split))
    return min(found)[1] if found else None


def fair_enough(model: Model, groups: Sequence[Group], sides: int, head_start: float, apart: int) -> Split | None:
    """For the matchmaker, which has many to split. The first `apart` groups go on different sides."""
    rooms = _rooms(model, [sum(group.size for group in groups) // sides] * sides, head_start)
    return _mended(groups, rooms, 2 * sides, apart)


@lru_cache(maxsize=4096)
def packing(sizes: tuple[int, ...], rooms: tuple[int, ...], apart: int = 0) -> tuple[int, ...] | None:
    """A side for each party, or None if no way was found. The first `apart` go on the first sides."""
    free, chosen, dead_ends = list(rooms), list[int](), set[tuple[int, ...]]()

    def place_the_rest() -> bool:
        index = len(chosen)
        if index == len(sizes):
            return True
        if (state := (index, *sorted(free))) in dead_ends or len(dead_ends) > _MOST_DEAD_ENDS:
            return False
        for side in [index] if index < apart else [free.index(room) for room in sorted(set(free), reverse=True)]:
            if free[side] >= sizes[index]:
                free[side] -= sizes[index]
                chosen.append(side)
                if place_the_rest():
                    return True
                free[chosen.pop()] += sizes[index]
        dead_ends.add(state)
        return False

    return tuple(chosen) if place_the_rest() else None


@lru_cache(maxsize=4096)
def can_be_filled(sizes: tuple[int, ...], spare: tuple[int, ...], sides: int, apart: int) -> bool:
    """Whether groups of these sizes, with some spare ones, fill the sides exactly.

    `spare` counts the groups of each size from 1 up to that of a side. The first `apart` go on different sides.
    """

    def extras(size: int, room: int) -> Iterator[list[int]]:
        """Each choice of spare parties that single players can top up."""
        if size == 1:
            yield from [[]] if room <= spare[0] else []
        elif room <= sum(each * count for each, count in enumerate(spare[:size], 1)):
            for count in range(min(spare[size - 1], room // size) + 1):
                yield from ([size] * count + rest for rest in extras(size - 1, room - size * count))

    for extra in islice(extras(len(spare), sides * len(spare) - sum(sizes)), _MOST_CHOICES):
        parties = sorted([*(size for size in sizes[apart:] if size > 1), *extra], reverse=True)
        if packing((*sizes[:apart], *parties), (len(spare),) * sides, apart) is not None:
            return True
    return False


def _rooms(model: Model, sizes: Sequence[int], head_start: float) -> list[Room]:
    return [Room(size, 0.0 if side else head_start, model.strength(1.0, size)) for side, size in enumerate(sizes)]


def _strength(groups: Sequence[Group], room: Room, members: Sequence[int]) -> float:
    return room.base + room.share * sum([groups[index].total for index in members])


def _gap(groups: Sequence[Group], rooms: Sequence[Room], split: Split) -> float:
    strengths = [_strength(groups, room, members) for room, members in zip(rooms, split, strict=True)]
    return max(strengths) - min(strengths)


def _first_split(groups: Sequence[Group], rooms: Sequence[Room], apart: int) -> Split | None:
    """Parties go wherever they fit. Then each single player, strongest first, joins the weakest side with room."""
    rest = sorted(range(apart, len(groups)), key=groups.__getitem__, reverse=True)
    parties = [*range(apart), *(index for index in rest if groups[index].size > 1)]
    sides = packing(tuple(groups[index].size for index in parties), tuple(room.size for room in rooms), apart)
    if sides is None:
        return None
    split: Split = [[] for _ in rooms]
    free, strengths = [room.size for room in rooms], [room.base for room in rooms]
    for turn, index in enumerate([*range(apart), *rest]):
        with_room = (side for side in range(len(rooms)) if free[side])
        side = sides[turn] if turn < len(sides) else min(with_room, key=strengths.__getitem__)
        split[side].append(index)
        free[side] -= groups[index].size
        strengths[side] += rooms[side].share * groups[index].total
    return split


def _mended(groups: Sequence[Group], rooms: Sequence[Room], rounds: int, apart: int = 0) -> Split | None:
    """Each round takes a few groups from the strongest or weakest side and from another, and puts them back best."""
    split, random = _first_split(groups, rooms, apart), Random(0)
    if split is None or len(groups) == len(rooms):
        return split
    strengths = [_strength(groups, room, members) for room, members in zip(rooms, split, strict=True)]
    is_solved_at_once = len(rooms) == 2 and max(map(len, split)) <= _GROUPS_MOVED
    for turn in range(1 if is_solved_at_once else rounds):
        one = strengths.index(max(strengths) if turn % 2 else min(strengths))
        pair = one, (one + random.randrange(1, len(rooms))) % len(rooms)
        moved, stayed, left = list[int](), list[list[int]](), list[Room]()
        for side in pair:
            movable = [index for index in split[side] if index >= apart]
            taken = random.sample(movable, min(len(movable), _GROUPS_MOVED))
            moved += taken
            stayed.append([index for index in split[side] if index not in taken])
            size = sum(groups[index].size for index in taken)
            left.append(Room(size, _strength(groups, rooms[side], stayed[-1]), rooms[side].share))
        if better := _best_split([groups[i] for i in moved], left, abs(strengths[pair[0]] - strengths[pair[1]])):
            for side, kept, added in zip(pair, stayed, better, strict=True):
                split[side] = kept + [moved[index] for index in added]
                strengths[side] = _strength(groups, rooms[side], split[side])
    return split


def _best_split(groups: Sequence[Group], rooms: Sequence[Room], to_beat: float) -> Split | None:
    """Search every split, a side at a time, for the best with a gap under `to_beat`. Sets of groups are bit masks."""
    sizes, totals = [0], [0.0]
    for group in groups:
        sizes += [size + group.size for size in sizes]
        totals += [total + group.total for total in totals]
    wanted, sets = {room.size for room in rooms}, defaultdict(list)  # By size and first group.
    for mask, size in enumerate(sizes):
        if size in wanted:
            sets[size, mask & -mask].append(mask)
    best: dict[int, int] = {}

    def fill(chosen: dict[int, int], left: int, low: float, high: float) -> None:
        nonlocal best, to_beat
        empty = {side: room for side, room in enumerate(rooms) if side not in chosen}
        for room, side in {room: side for side, room in empty.items()}.items():
            # The other sides cannot all be above, or all below, the strength that they would share if even.
            others = [each for other, each in empty.items() if other != side]
            bases, weights = sum(each.base / each.share for each in others), sum(1 / each.share for each in others)
            for mask in sets[room.size, left & -left]:
                if mask & left == mask:
                    strength, even = room.base + room.share * totals[mask], (totals[left ^ mask] + bases) / weights
                    gap = max(high, strength, even) - min(low, strength, even)
                    if gap < to_beat - _NO_BETTER and len(others) > 1:
                        fill(chosen | {side: mask}, left ^ mask, min(low, strength), max(high, strength))
                    elif gap < to_beat - _NO_BETTER:
                        best, to_beat = dict.fromkeys(empty, left ^ mask) | chosen | {side: mask}, gap

    fill({}, len(sizes) - 1, inf, -inf)
    return [[i for i in range(len(groups)) if best[side] >> i & 1] for side in range(len(rooms))] if best else None
