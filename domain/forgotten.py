"""Who has been forgotten. Their ids are gone, but one that turns up again is known by its mark."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256

from rating_ledger.domain.events import Event, PlayersForgotten, RatingImported
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.domain.values import to_us


def mark_of(player: str, salt: str) -> str:
    return sha256(f"{salt}\0{player}".encode()).hexdigest()[:32]


class Forgotten:
    def __init__(self, events: Iterable[PlayersForgotten] = ()) -> None:
        self.stand_ins: set[str] = set()
        self.by_salt = defaultdict[str, dict[str, int]](dict)  # When each mark was last made.
        for event in events:
            self.stand_ins.update(event.stand_ins)
            self.by_salt[event.salt] |= dict.fromkeys(event.marks, to_us(event.at))

    def when(self, player: str) -> int | None:
        found = (marks.get(mark_of(player, salt)) for salt, marks in self.by_salt.items())
        return max(filter(None, found), default=None)

    def brought_back_by(self, event: Event, is_from_a_file: bool) -> str | None:
        """A forgotten id that an event from before then names. One who plays again afterwards is a newcomer."""
        is_a_balance = isinstance(event, RatingImported)  # It sums up earlier play, whatever its date.
        at = None if is_a_balance else getattr(event, "at", None)
        if self.by_salt and (at or is_from_a_file or is_a_balance):
            named = event.players if isinstance(event, MatchFacts) else map(vars(event).get, ("player", "into"))
            for player in filter(None, named):
                if (when := self.when(player)) and (at is None or to_us(at) <= when):
                    return player
        return None
