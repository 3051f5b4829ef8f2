"""A tape as merges make it. The stored one keeps the ids as they were reported."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rating_ledger.domain import kinds
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.chunks import Chunk, KitTape, joined
from rating_ledger.projections.tape.tape import Tape


class WholeKit(NamedTuple):
    """What merging may have to look up beyond the chunks that are replayed."""

    slots_of: Callable[[frozenset[str]], Mapping[str, int]] = lambda _: {}
    chunks: Callable[[], Sequence[Chunk]] = tuple

    @classmethod
    def of(cls, tape: KitTape) -> "WholeKit":
        return cls(tape.roster.slots_of, lambda: tape.chunks)


class Merger:
    def __init__(self, kit: WholeKit, size: int, timeline: Timeline) -> None:
        merged = timeline.calendar.accounts.merged
        slots = kit.slots_of(frozenset([*merged, *merged.values()])) if merged else {}
        pairs = [(slots[old], slots[new]) for old, new in merged.items() if old in slots and new in slots]
        self._kit, self._known_at, self._losers = kit, timeline.known_at, dict[int, list[int]]()
        self._accounts: Column | None = None  # By slot.
        if pairs:
            old, new = np.array(pairs).T
            self._accounts, self._is_merged = np.arange(size, dtype=np.uint32), np.zeros(size, bool)
            self._accounts[old], self._is_merged[old], self._is_merged[new] = new, True, True

    def __call__(self, tape: Tape) -> Tape:
        if self._accounts is None or not len(found := np.flatnonzero(self._is_merged.take(tape.participants.player))):
            return tape
        players, rows = tape.participants.player.copy(), tape.first_participants().searchsorted(found, "right") - 1
        players[found] = self._accounts.take(players[found])

        kind, seats = tape.rows.kind.copy(), np.sort(rows * len(self._accounts) + players[found])
        twice = seats[1:][seats[1:] == seats[:-1]] // len(self._accounts)
        kind[twice[kinds.was_played(kind[twice])]] = kinds.ONE_ACCOUNT

        known_until = tape.rows.known_until
        if instants := set(tape.rows.at_us[rows[kind[rows] == kinds.IMPORT]].tolist()):
            left_out = [origin for at_us in instants for origin in self._lesser_balances(at_us, self._accounts)]
            known_until = np.where(np.isin(tape.rows.origin, left_out), tape.rows.known_from, known_until)
        return Tape(tape.rows._replace(kind=kind, known_until=known_until), tape.participants._replace(player=players))

    def accounts_in(self, tape: Tape) -> Column:
        """The slots that its merged players are rated in."""
        players = tape.participants.player
        return players[:0] if self._accounts is None else self._accounts.take(players[self._is_merged.take(players)])

    def _lesser_balances(self, at_us: int, accounts: Column) -> list[int]:
        """Of an account's balances at one instant, only that with most games counts, and then the later."""
        if at_us not in self._losers:
            tape = joined([chunk for chunk in self._kit.chunks() if chunk.first.at_us <= at_us <= chunk.last.at_us])
            is_balance = tape.known_at(self._known_at) & (tape.rows.kind == kinds.IMPORT) & (tape.rows.at_us == at_us)
            tape = tape.take(np.flatnonzero(is_balance))
            games = tape.rows.details["games"] if len(tape.rows.details) else np.zeros(tape.size)
            owners = accounts.take(tape.participants.player)
            order = np.lexsort((tape.rows.origin, games, owners))
            self._losers[at_us] = tape.rows.origin[order[:-1][owners[order[:-1]] == owners[order[1:]]]].tolist()
        return self._losers[at_us]


def as_merged(tape: KitTape, timeline: Timeline) -> Tape:
    return Merger(WholeKit.of(tape), tape.roster.size, timeline)(joined(tape.chunks))
