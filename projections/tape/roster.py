"""A kit's players by slot, in the order that they were first needed."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from rating_ledger.domain.accounts import Accounts
from rating_ledger.projections.records import Column

_SEARCHES_BEFORE_UNPACKING = 32


def packed(players: Sequence[str]) -> bytes:
    return "\0".join([*players, ""]).encode(errors="surrogatepass")


def in_id_order(players: Sequence[str]) -> Column:
    return np.array(sorted(range(len(players)), key=players.__getitem__), np.intp)


class Roster:
    """`blocks` are `packed` ids. They stay so until needed, since unpacking takes longer than replaying the kit."""

    def __init__(self, size: int = 0, blocks: Sequence[bytes] = ()) -> None:
        self.size, self._blocks, self._searches = size, blocks, 0

    @cached_property
    def _ids(self) -> bytes:
        return b"".join([b"\0", *self._blocks])

    @cached_property
    def _ends(self) -> Column:
        return np.flatnonzero(np.frombuffer(self._ids, np.uint8) == 0)

    @cached_property
    def players(self) -> list[str]:
        return self._ids.decode(errors="replace").split("\0")[1:-1]

    @cached_property
    def slots(self) -> dict[str, int]:
        return dict(zip(self.players, range(self.size), strict=True))

    def players_in(self, slots: Column) -> list[str]:
        if "players" in vars(self) or len(slots) > self.size // 8:
            return list(map(self.players.__getitem__, slots.tolist()))
        ids, ends = self._ids, self._ends
        return [
            ids[start + 1 : stop].decode()
            for start, stop in zip(ends[slots].tolist(), ends[slots + 1].tolist(), strict=True)
        ]

    def slot_of(self, player: str) -> int | None:
        self._searches += 1
        if "players" in vars(self) or self._searches > _SEARCHES_BEFORE_UNPACKING:
            return self.slots.get(player)
        found = -1 if "\0" in player else self._ids.find(b"\0" + packed([player]))
        return None if found < 0 else self._ids.count(b"\0", 0, found)

    def slots_of(self, players: Iterable[str]) -> dict[str, int]:
        """Of those who have one."""
        return {player: slot for player in players if (slot := self.slot_of(player)) is not None}

    def enrol_accounts(self, accounts: Accounts) -> None:
        """An account needs a slot wherever one of its ids has one."""
        self.enrol(accounts.ever_led_to(self.slots_of(accounts.ever_into)))

    def enrol(self, players: Sequence[str]) -> Column:
        """The slot of each of `players`, adding those who are new."""
        if len(players) <= _SEARCHES_BEFORE_UNPACKING and None not in (few := list(map(self.slot_of, players))):
            return np.array(few, np.uint32)
        slots = self.slots
        found = [slots.setdefault(player, len(slots)) for player in players]
        self.players += islice(slots, self.size, None)
        self.size = len(self.players)
        return np.array(found, np.uint32)
