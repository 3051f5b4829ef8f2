"""What to call players, and numbers of things, in a sentence."""

from collections.abc import Callable, Iterable, Mapping

Name = Callable[[str], str]
"""From an id to a display name, or else the id."""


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
        return f"{name} ({player})" if (name := self.get(player)) else player

    def load(self, players: Iterable[str]) -> "Names":
        if new := [player for player in set(players) if player not in self._known]:
            self._known |= dict.fromkeys(new) | dict(self._look_up(new))
        return self


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
