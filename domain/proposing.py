"""Asking the model for each player's change, with the rules that hold under every model."""

from collections.abc import Sequence

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.trace import SideTrace, Trace


def weigh(
    rules: Settings, sides: Sequence[SideTrace], players: Sequence[Trace], is_neutral: bool, score_gap: float
) -> None:
    for side in sides:
        total, squares = 0.0, 0.0
        for index in range(side.first, side.first + side.size):
            total += players[index].before
            squares += players[index].deviation_before * players[index].deviation_before
        is_at_home = len(sides) == 2 and players[side.first].side == 0 and not is_neutral
        side.head_start, side.score_gap = rules.advantage if is_at_home else 0.0, score_gap
        side.strength, side.squares = rules.model.strength(total, side.size) + side.head_start, squares


def propose(rules: Settings, sides: Sequence[SideTrace], players: Sequence[Trace]) -> None:
    """For the result as it was reported."""
    rules.model.compare(sides, 0)
    for side in sides:
        for index in range(side.first, side.first + side.size):
            _propose(rules, side, players[index], players[index].is_frozen)


def propose_for_leavers(
    rules: Settings, sides: Sequence[SideTrace], players: Sequence[Trace], room: Sequence[SideTrace]
) -> None:
    """A leaver takes the worse of the reported result, and of their side coming last alone with no scores."""
    for own in range(len(sides)):
        side, is_compared = sides[own], False
        for index in range(side.first, side.first + side.size):
            leaver = players[index]
            if leaver.left:
                if not is_compared:
                    _put_last(sides, own, room)
                    rules.model.compare(room, len(room) - 1)
                    is_compared = True
                as_reported = leaver.change
                _propose(rules, room[-1], leaver, False)
                if as_reported < leaver.change and not leaver.is_frozen:
                    _propose(rules, side, leaver, False)
                leaver.is_frozen = False


def _propose(rules: Settings, side: SideTrace, player: Trace, is_frozen: bool) -> None:
    player.head_start, player.expected = side.head_start, side.expected
    player.score, player.surprise = side.score, side.surprise
    player.deviation_after, player.volatility_after = player.deviation_before, player.volatility_before
    rules.model.propose(side, player)
    if is_frozen:
        player.change = 0.0
        player.deviation_after, player.volatility_after = player.deviation_before, player.volatility_before


def _put_last(sides: Sequence[SideTrace], last: int, room: Sequence[SideTrace]) -> None:
    for index in range(len(sides)):
        side = sides[index if index < last else index + 1 if index + 1 < len(sides) else last]
        copy = room[index]
        copy.size, copy.place, copy.strength, copy.squares = side.size, side.place, side.strength, side.squares
        copy.head_start, copy.score_gap = side.head_start, 0.0
    room[-1].place = sides[-1].place + 1
