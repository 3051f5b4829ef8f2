"""The ladder's rules: what becomes of the change that a model proposes. Each step reads the earlier ratings."""

import math
from collections.abc import Sequence

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import State, is_active, mark_active, note_result, rounded, tier_of
from rating_ledger.domain.trace import DRAW, LOSS, WIN, SideTrace, Trace

NOBODY_BEATEN = -math.inf


def result_of(place: int, best_place: int, second_place: int) -> int:
    """First alone is a win, a share of first place is a draw, and anything else is a loss."""
    if place > best_place:
        return LOSS
    return WIN if place < second_place else DRAW


def judge(rules: Settings, sides: Sequence[SideTrace], player: Trace) -> None:
    """A leaver is last alone, whatever became of their side."""
    player.result = LOSS if player.left else result_of(player.place, sides[0].place, sides[1].place)
    player.is_last_alone = player.left or player.place > sides[-2].place
    player.is_frozen = sides[0].place == sides[-1].place and not rules.draws_move_ratings


def find_best_beaten(players: Sequence[Trace]) -> None:
    """Give each player the highest rating among those whom they finished ahead of."""
    best_so_far = best_behind = NOBODY_BEATEN
    place = players[-1].place
    for index in range(len(players) - 1, -1, -1):
        if players[index].place < place:
            place, best_behind = players[index].place, best_so_far
        players[index].best_beaten = NOBODY_BEATEN if players[index].left else best_behind
        best_so_far = max(best_so_far, players[index].before)


def shape(rules: Settings, player: Trace) -> None:
    """Work out the change that a player would get if there were no ceiling and no floor, and find their ceiling."""
    own_tier = tier_of(rules, player.before)
    best_tier = own_tier if player.best_beaten == NOBODY_BEATEN else tier_of(rules, player.best_beaten)

    # A gain shrinks with the tiers by which the best player beaten is below.
    player.multiplier = 1.0
    if player.best_beaten != NOBODY_BEATEN and player.change >= 0:
        player.multiplier = rules.win_multipliers[min(max(own_tier - best_tier, 0), len(rules.win_multipliers) - 1)]
    player.multiplied = player.change * player.multiplier

    player.rounded = math.copysign(rounded(rules, abs(player.multiplied)), player.multiplied)

    player.wanted = max(player.rounded, rules.min_gain) if player.result == WIN else player.rounded
    if player.is_last_alone:
        player.wanted = min(player.wanted, -rules.min_loss)

    player.ceiling = rules.ceilings[max(own_tier, best_tier)]
    player.won_title = False


def is_held(player: Trace) -> bool:
    return player.before + player.wanted > player.ceiling


def is_title_challenge(rules: Settings, player: Trace) -> bool:
    """Whether a player who is held beat nobody better than one who stands exactly at the ceiling of their tier."""
    return (
        player.best_beaten == player.ceiling
        and is_held(player)
        and (player.ceiling == rules.ceilings[tier_of(rules, player.before)])
    )


def is_in_reach(rules: Settings, rating: float, ceiling: float) -> bool:
    return ceiling < rating <= ceiling + rules.title_reach


def is_title_rival(rules: Settings, state: State, ceiling: float, at_us: int) -> bool:
    """While any standing in the kit is a rival, promotion takes a win over a higher tier."""
    return state.begun and is_in_reach(rules, state.rating, ceiling) and is_active(rules, state, at_us)


def has_rival_in_match(rules: Settings, players: Sequence[Trace], ceiling: float) -> bool:
    """A match's own players count as active."""
    for player in players:  # noqa: SIM110  # numba compiles no generators.
        if is_in_reach(rules, player.before, ceiling):
            return True
    return False


def award_title(rules: Settings, player: Trace) -> None:
    """With no rival, a challenge is a title match, and the player beaten counts as of the next tier."""
    player.won_title, player.ceiling = True, rules.ceilings[tier_of(rules, player.before) + 1]


def finish(rules: Settings, state: State, player: Trace) -> None:
    """Stop at the ceiling and the floor, and count the game."""
    state.rating = max(min(player.before + player.wanted, player.ceiling), rules.floor)
    state.deviation, state.volatility = player.deviation_after, player.volatility_after
    if player.result == WIN:
        state.wins += 1
    elif player.result == LOSS:
        state.losses += 1
    else:
        state.draws += 1
    note_result(state, player.result)
    state.games += 1
    state.season_games += 1
    state.returning_left = max(player.returning_left - 1, 0)
    mark_active(state, player.at_us)
