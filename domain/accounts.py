"""Accounts: the ids that merges have made one player."""

from collections import defaultdict
from collections.abc import Iterable

from rating_ledger.domain.events import PlayersMerged


class Accounts:
    """`merges` are those in force, which have no cycle. `ever` also has the retracted ones."""

    def __init__(self, merges: Iterable[PlayersMerged] = (), ever: Iterable[PlayersMerged] = ()) -> None:
        into = {merge.player: merge.into for merge in merges}
        self.merged: dict[str, str] = {}  # The account of each id that is not its own.
        self._others = defaultdict[str, list[str]](list)
        for player, account in into.items():
            while account in into:
                account = into[account]
            self.merged[player] = account
            self._others[account].append(player)
        self.ever_into = defaultdict[str, list[str]](list)
        for merge in ever:
            self.ever_into[merge.player].append(merge.into)

    def of(self, player: str) -> str:
        return self.merged.get(player, player)

    def ids(self, player: str) -> list[str]:
        """All those of a player's account, its own first."""
        account = self.of(player)
        return [account, *self._others.get(account, ())]

    def was_ever_merged(self, player: str) -> bool:
        return any(player == old or player in new for old, new in self.ever_into.items())

    def ever_led_to(self, players: Iterable[str]) -> list[str]:
        """Every id that some of `players` were rated as, at any position."""
        found, waiting = dict[str, None](), [player for player in players if player in self.ever_into]
        while waiting:
            later = [into for into in self.ever_into.get(waiting.pop(), ()) if into not in found]
            found |= dict.fromkeys(later)
            waiting += later
        return list(found)
