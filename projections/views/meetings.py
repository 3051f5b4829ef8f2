"""Who finished ahead of whom, in a kit's rated matches."""

from functools import cached_property

import numpy as np

from rating_ledger.domain import kinds
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.tape.merging import as_merged

MOST_PLAYERS = 32  # In a match that is looked at. Its pairs grow with the square.
_QUICK = 0.2  # Of the kit's usual duration.


class Meetings:
    """`winners`, `losers` and `rows` list each two players of a match who did not tie, within a span of time."""

    def __init__(self, kit: KitTape, timeline: Timeline, since_us: int, until_us: int) -> None:
        self.tape, self.size = as_merged(kit, timeline), kit.roster.size
        tape, rows, (players, _, places, _) = self.tape, self.tape.rows, self.tape.participants
        shortest = tape.by_era(timeline.eras, [era.rules.of(kit.kit).min_duration for era in timeline.eras])
        self.is_rated = tape.known_at(timeline.known_at) & kinds.is_rated(rows.kind, rows.value, shortest)
        self.games = np.bincount(players[tape.for_each_participant(self.is_rated)], minlength=self.size)
        self.in_span = self.is_rated & (since_us <= rows.at_us) & (rows.at_us <= until_us)

        chosen = np.flatnonzero(self.in_span & (rows.headcount <= MOST_PLAYERS))
        starts, headcounts = tape.first_participants().take(chosen), rows.headcount.take(chosen)
        parts = [(players[:0], players[:0], chosen[:0])]
        for later in range(1, int(headcounts.max(initial=0))):
            own, firsts = chosen[headcounts > later], starts[headcounts > later]
            for earlier in range(later):
                is_ahead = places.take(firsts + earlier) < places.take(firsts + later)
                decided = firsts[is_ahead]
                parts.append((players.take(decided + earlier), players.take(decided + later), own[is_ahead]))
        self.winners, self.losers, self.rows = (np.concatenate(column) for column in zip(*parts, strict=True))
        self.keys = self.winners.astype(np.int64) * self.size + self.losers

    @cached_property
    def is_quick(self) -> Column:
        """By row: whether someone left, or it was over in a fraction of the usual time."""
        durations = self.tape.rows.value
        sample = durations[self.is_rated][:: 1 + self.tape.size // 5000]
        sample = sample[~np.isnan(sample)]
        # Not the median: in a small kit, the matches of a ring can be most of them.
        usual = np.quantile(sample, 0.75) if len(sample) else 0
        quick: Column = kinds.was_deserted(self.tape.rows.kind) | (durations < _QUICK * usual)
        return quick

    @cached_property
    def sides_faced(self) -> Column:
        """By slot. Someone who trails a whole field has played all of it, and not only its winner."""
        players, sides = self.tape.participants.player, self.tape.participants.side
        if sides.max(initial=0) < 2:
            return self.games
        others = np.maximum.reduceat(sides, self.tape.first_participants()) * self.is_rated
        return np.bincount(players, self.tape.for_each_participant(others), self.size)

    @cached_property
    def side_size(self) -> float:
        """The mean number of players on a side."""
        sample = self.tape.take(self.rows[:: 1 + len(self.rows) // 500])
        if not sample.size:
            return 1
        sides = np.maximum.reduceat(sample.participants.side, sample.first_participants()) + 1
        return float(sample.rows.headcount.sum() / sides.sum())

    def pairs(self) -> tuple[Column, Column, Column]:
        """Each winner and loser once, and how often."""
        keys, wins = np.unique(self.keys, return_counts=True)
        return keys // self.size, keys % self.size, wins

    def between(self, winners: Column, losers: Column) -> dict[tuple[int, int], Column]:
        """For these pairs and their reverses: the rows, in order, in which the first beat the second."""
        is_named = np.zeros(self.size, bool)
        is_named[winners] = is_named[losers] = True
        wanted = np.concatenate([winners * self.size + losers, losers * self.size + winners])
        near = np.flatnonzero(is_named.take(self.winners) & is_named.take(self.losers))
        near = near[np.isin(self.keys[near], wanted)]
        near = near[np.lexsort((self.rows[near], self.keys[near]))]
        starts, stops = (self.keys[near].searchsorted(wanted, side).tolist() for side in ("left", "right"))
        spans = zip(wanted.tolist(), starts, stops, strict=True)
        return {divmod(key, self.size): self.rows[near[start:stop]] for key, start, stop in spans}
