"""The ladder's rules: what becomes of the change that a model proposes. Each step reads the earlier ratings."""

import math
from collections.abc import Sequence

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import State, is_active, mark_active, rounded, tier_of
from rating_ledger.domain.trace import NOBODY_ABOVE, NOT_ASKED, TITLE_WON, Side, Trace

WIN, DRAW, LOSS = 1, 0, -1
NOBODY_BEATEN = -math.inf


def result_of(place: int, best_place: int, second_place: int) -> int:
    """First alone is a win, a share of first place is a draw, and anything else is a loss."""
    if place > best_place:
        return LOSS
    return WIN if place < second_place else DRAW


def find_best_beaten(players: Sequence[Trace]) -> None:
    """Give each player the highest rating among those whom they finished ahead of."""
    best_so_far = best_behind = NOBODY_BEATEN
    place = players[-1].place
    for index in range(len(players) - 1, -1, -1):
        if players[index].place < place:
            place, best_behind = players[index].place, best_so_far
        players[index].best_beaten = best_behind
        best_so_far = max(best_so_far, players[index].before)


def shape(rules: Settings, sides: Sequence[Side], player: Trace) -> None:
    """Work out the change that a player would get if there were no ceiling and no floor, and find their ceiling."""
    own_tier = tier_of(rules, player.before)
    best_tier = own_tier if player.best_beaten == NOBODY_BEATEN else tier_of(rules, player.best_beaten)

    # A gain shrinks with the tiers by which the best player beaten is below.
    player.multiplier = 1.0
    if player.best_beaten != NOBODY_BEATEN and player.change >= 0:
        player.multiplier = rules.win_multipliers[min(max(own_tier - best_tier, 0), len(rules.win_multipliers) - 1)]
    is_frozen_draw = sides[0].place == sides[-1].place and not rules.draws_move_ratings
    player.multiplied = 0.0 if is_frozen_draw else player.change * player.multiplier

    player.rounded = math.copysign(rounded(rules, abs(player.multiplied)), player.multiplied)

    is_win = result_of(player.place, sides[0].place, sides[1].place) == WIN
    player.wanted = max(player.rounded, rules.min_gain) if is_win else player.rounded

    player.ceiling = rules.ceilings[max(own_tier, best_tier)]
    player.title = NOT_ASKED


def could_use_a_title(rules: Settings, player: Trace) -> bool:
    """Whether the ceiling holds back a player who beat someone, under rules in which a title match can lift it."""
    return (
        rules.title_matches and player.best_beaten != NOBODY_BEATEN and player.before + player.wanted > player.ceiling
    )


def is_title_challenge(rules: Settings, player: Trace) -> bool:
    """Whether the best player beaten stands exactly at the ceiling of this player's tier."""
    return player.best_beaten == rules.ceilings[tier_of(rules, player.before)]


def is_title_rival(rules: Settings, state: State, ceiling: float, at_us: int) -> bool:
    """While any standing in the kit is a rival, promotion takes a win over a higher tier."""
    return state.begun and state.rating > ceiling and is_active(rules, state, at_us)


def finish(rules: Settings, player: Trace) -> None:
    """Stop at the ceiling and the floor. With no rival above, a challenge is a title match, and lifts the ceiling."""
    if player.title == NOBODY_ABOVE and is_title_challenge(rules, player):
        player.title = TITLE_WON
        player.ceiling = rules.ceilings[tier_of(rules, player.before) + 1]
    player.after = max(min(player.before + player.wanted, player.ceiling), rules.floor)


def record(state: State, sides: Sequence[Side], player: Trace) -> None:
    result = result_of(player.place, sides[0].place, sides[1].place)
    if result == WIN:
        state.wins += 1
    elif result == LOSS:
        state.losses += 1
    else:
        state.draws += 1
    state.rating = player.after
    state.games += 1
    state.season_games += 1
    mark_active(state, player.at_us)
