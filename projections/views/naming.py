"""What to call players, and numbers of things, in a sentence."""

import re
from collections.abc import Callable, Iterable, Mapping

Name = Callable[[str], str]
"""From an id to a display name, or else the id."""


# Control codes, and the marks that reorder or break a line.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def for_chat(name: str) -> str:
    """A name must not be able to forge a second line."""
    return name if name.isprintable() else UNSAFE.sub(" ", name)


class Names:
    """A `Name` that looks each player up once. `load` looks up many together."""

    def __init__(self, look_up: Callable[[list[str]], Mapping[str, str]]) -> None:
        self._look_up, self._known = look_up, dict[str, str | None]()

    def __call__(self, player: str) -> str:
        return self.get(player) or player

    def get(self, player: str) -> str | None:
        return self.load([player])._known[player]

    def with_id(self, player: str) -> str:
        """For moderators, whose rulings take ids."""
        return f"{self(player)} ({player})" if self.get(player) else self(player)

    def load(self, players: Iterable[str]) -> "Names":
        if new := [player for player in set(players) if player not in self._known]:
            self._known |= dict.fromkeys(new) | dict(self._look_up(new))
        return self


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
