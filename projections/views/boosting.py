"""The signs of boosting. Each asks how often honest play would give a record, and speaks if that is very seldom."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log
from typing import Literal, NamedTuple

import numpy as np

from rating_ledger.projections.records import Column
from rating_ledger.projections.views.chance import at_least, at_least_given_doubt, logistic
from rating_ledger.projections.views.meetings import Meetings

Sign = Literal["forfeits", "alts", "feeding", "trading"]
_FEWEST_WINS = 5  # Over one partner.
_SELDOM = 1e-5
_TELLING = 4.5  # The natural logarithm of the odds against.
_MOST_QUITS = 0.15  # Of losses. Where there are more, a ring is likely to be the cause.
_PRIOR = 2.0  # How far strengths spread, in log-odds,
_SLACK = 0.6  # and how far a lead may be out, however many games it rests on.
_STRETCH = 1.6  # Ratings bunch up when they are young, so a lead may be about this many times what it seems.


class Finding(NamedTuple):
    player: int
    partner: int
    sign: Sign


class Records:
    """The pairs that met often enough to tell anything."""

    def __init__(self, meetings: Meetings) -> None:
        self.meetings, games = meetings, meetings.games
        self._winners, self._losers, self._wins = winners, losers, wins = meetings.pairs()
        self._is_quick = meetings.is_quick.take(meetings.rows)
        self._losses = np.bincount(meetings.losers, minlength=meetings.size)
        self._quick_losses = np.bincount(meetings.losers[self._is_quick], minlength=meetings.size)

        often = np.flatnonzero(wins >= _FEWEST_WINS)
        # The busiest players meet often by chance alone.
        by_chance = games[winners[often]] * games[losers[often]] / max(games.sum(), 1)
        often = often[(wins[often] > 2 * by_chance) | (wins[often] > 0.1 * games[winners[often]])]
        self.often = list(zip(winners[often].tolist(), losers[often].tolist(), strict=True))
        self.rows = meetings.between(winners[often], losers[often])

    def forfeits(self) -> Iterator[Finding]:
        """Partners who give up to this player far more readily than they, or anyone, do to others."""
        quick_losses, losses = self._quick_losses, self._losses
        for player, partner in self.often:
            rows = self.rows[player, partner]
            if (quick := int(self.meetings.is_quick[rows].sum())) >= max(_FEWEST_WINS, 0.7 * len(rows)):
                anyone = min((self._is_quick.sum() - quick + 1) / (len(self._is_quick) - len(rows) + 20), _MOST_QUITS)
                own = (quick_losses[partner] - quick + 10 * anyone) / (losses[partner] - len(rows) + 10)
                if at_least(quick, len(rows), max(anyone, own))[0] < 10 * _SELDOM:
                    yield Finding(player, partner, "forfeits")

    def alts(self) -> Iterator[Finding]:
        """Partners who do little but lose to this player. Those who lose as one side count as one."""
        games, size, side = self.meetings.sides_faced, self.meetings.size, self.meetings.side_size
        devoted = np.flatnonzero(self._wins >= 0.8 * games.take(self._losers))
        all_wins = np.bincount(self._winners, self._wins, size) / side
        fed = np.bincount(self._winners[devoted], self._wins[devoted], size) / side
        usual = fed.sum() / max(all_wins.sum(), 1)
        for player in np.flatnonzero(fed >= 10).tolist():
            own = devoted[self._winners[devoted] == player]
            partners, wins = self._losers[own], self._wins[own]
            is_alt = (wins >= 3) & (wins >= 0.9 * games[partners])
            # One such partner may be a friend who is simply worse. And anyone meets newcomers who lose and leave.
            is_hopeless = (wins >= 30) & self._never_beat(partners, player)
            is_several = is_alt.sum() >= 1.5 * side and wins[is_alt].sum() >= 20 * side
            others, chance = int(fed[player] - wins.max()), np.clip(2 * usual, 0.02, 0.5)
            is_many = others >= 8 and at_least(others, int(all_wins[player] - wins.max()), chance)[0] < _SELDOM
            # Those who lost only once are named if they are the bulk of it. Otherwise they may well be passers-by.
            is_part = (wins > 1) | (2 * wins[wins > 1].sum() < wins.sum())
            for partner in partners[(is_many & is_part) | (is_alt & is_several) | is_hopeless].tolist():
                yield Finding(player, partner, "alts")

    def _never_beat(self, partners: Column, player: int) -> Column:
        return np.isin(partners, self._winners[self._losers == player], invert=True)

    def trading(self) -> Iterator[Finding]:
        """Two who take turns to win. Even between equals, the winner changes only every other match."""
        for player, partner in self.often:
            wins, losses = self.rows[player, partner], self.rows[partner, player]
            if min(len(wins), len(losses)) >= _FEWEST_WINS:
                has_won = np.concatenate([wins, losses]).argsort() < len(wins)
                if at_least(int((has_won[1:] != has_won[:-1]).sum()), len(has_won) - 1, 0.5)[0] < 5 * _SELDOM:
                    yield Finding(player, partner, "trading")

    def one_way(self) -> list[tuple[int, int]]:
        """The pairs that could be feeding."""
        games, rows = self.meetings.games, self.rows
        return [(a, b) for a, b in self.often if len(rows[a, b]) >= max(6, 4 * len(rows[b, a]), 0.02 * games[a])]


class Results(NamedTuple):
    """An entry for each of some players, in each of their matches."""

    players: Column
    rows: Column
    scores: Column  # The share of their opponents that they beat.
    shares: Column  # Their part in their side's strength.
    sides: Column  # The same for teammates in one match.
    strengths: Column  # In log-odds, by their rating.
    handicaps: Column  # In log-odds: their opponents' strength, less their teammates' part in their own.


def feeding(records: Records, pairs: list[tuple[int, int]], results: Results) -> Iterator[Finding]:
    """A partner who loses far more than the results of both against everyone else would have it."""
    keys = _keys(results.players, results.rows)
    together = [_keys(each, records.rows[way]) for a, b in pairs for each in (a, b) for way in ((a, b), (b, a))]
    is_apart = ~np.isin(keys, np.concatenate(together))
    fitted, variances = _fit(Results(*(column[is_apart] for column in results)), records.meetings.size)

    is_fitted = np.isin(results.players, pairs)
    strengths = np.bincount(
        results.sides, results.shares * np.where(is_fitted, fitted[results.players], results.strengths)
    )
    doubts = np.bincount(results.sides, results.shares**2 * np.where(is_fitted, variances[results.players], 1))
    surprises, order = defaultdict[int, dict[int, float]](dict), keys.argsort()
    for player, partner in pairs:
        wins, losses = records.rows[player, partner], records.rows[partner, player]
        ours, theirs = (
            results.sides[order[keys.searchsorted(_keys(each, wins), sorter=order)]] for each in (player, partner)
        )
        lead = max(float((strengths[ours] - strengths[theirs]).mean()), 0)
        doubt = ((doubts[ours] + doubts[theirs]).mean() + _SLACK**2 + (lead / 2) ** 2) ** 0.5
        chance = at_least_given_doubt(len(wins), len(wins) + len(losses), _STRETCH * lead, doubt)
        surprises[player][partner] = -log(max(chance, 1e-300))

    regulars, side = Counter(player for pair in records.often for player in pair), records.meetings.side_size
    for player, by_partner in surprises.items():
        # A player with many regular opponents has a lucky run against some of them.
        luck = 1 + log(max(regulars[player] / side, 1))
        telling = {partner: surprise - luck for partner, surprise in by_partner.items() if surprise > luck}
        if telling and max(*telling.values(), sum(telling.values()) / side) > _TELLING:
            yield from (Finding(player, partner, "feeding") for partner in telling)


def _keys(players: Column | int, rows: Column) -> Column:
    return players * 2**32 + rows


def _fit(results: Results, size: int) -> tuple[Column, Column]:
    """By slot, the strength that best explains these results, and its variance. This is Newton's method."""
    players, shares, strengths = results.players, results.shares, np.zeros(size)
    for _ in range(8):
        expected = logistic(shares * strengths[players] - results.handicaps)
        slope = np.bincount(players, shares * (results.scores - expected), size) - strengths / _PRIOR**2
        certainty = np.bincount(players, shares**2 * expected * (1 - expected), size) + 1 / _PRIOR**2
        strengths += np.clip(slope / certainty, -1, 1)
    return strengths, 1 / certainty
