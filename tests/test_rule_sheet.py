"""One test for each rule: given some standings, when a match is played, then these are the ratings.

The rules are `tiered`: Bronze from 0, Silver from 800, Gold from 1000, Platinum from 1200 and Diamond from 1400.
With 200 games K is 16, so a win between equals is worth 8. No database is used.
"""

from dataclasses import replace

import numpy as np
import pytest

from rating_ledger import Rules
from rating_ledger.adapters import engines
from rating_ledger.domain import kinds, standing
from rating_ledger.domain.calendar import DAWN
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import State
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import DAY_US
from rating_ledger.projections.records import to_array, to_objects
from rating_ledger.projections.replay.replay import replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import Chunk
from rating_ledger.projections.tape.rows import Row, tape_of
from rating_ledger.projections.tape.snapshots import Snapshot

TIERED = Rules.preset("tiered")


def rated(rating, games=200, idle_days=0):
    return State(rating=rating, games=games, last_played_us=-idle_days * DAY_US, begun=True)


def play(*states, sides=(0, 1), places=(1, 2), kind=kinds.FINISHED, duration=60, **settings):
    """The states after one match. The first are its players, best first, and any others only share the kit."""
    tape = tape_of([Row("kit", 0, kind, duration, range(len(sides)), sides, places)], [2], [2])
    slots = np.arange(len(states), dtype=np.uint32)
    chunks = [Chunk.of(tape.with_players(slots[: len(sides)]))]
    window = Window("kit", chunks, len(states), DAWN, Snapshot(slots, to_array(State, states)))
    timeline = Timeline.under(TIERED.changed(**settings))
    plain, compiled = (replay(e, window, timeline).standings.states for e in (engines.UNCOMPILED, engines.compiled()))
    assert plain.tolist() == compiled.tolist()
    return to_objects(State, plain)


def after(*states, **match):
    return [state.rating for state in play(*states, **match)]


def test_newcomers_start_at_1000_with_a_k_of_40():
    assert after(State(), State()) == [1020, 980]


@pytest.mark.parametrize(("games", "k"), [(30, 40), (31, 24), (100, 24), (101, 16)])
def test_k_falls_with_each_players_own_games(games, k):
    assert after(rated(1100, games), rated(1100)) == [1100 + k / 2, 1092]


def test_change_is_k_times_the_surprise():
    # At 120 points behind, E is 1 / (1 + 10 ** 0.3) = 0.334, and 16 * 0.666 rounds to 11.
    assert after(rated(1030), rated(1150)) == [1041, 1139]


def test_without_whole_points_nothing_is_rounded():
    change = 16 / (1 + 10 ** (0.5 / 400))
    found = after(rated(1100.5), rated(1100), whole_points=False, promotion="free")
    assert found == pytest.approx([1100.5 + change, 1100 - change], abs=1e-9)


def test_half_a_point_rounds_away_from_zero():
    assert after(rated(1100), rated(1100), k=17) == [1109, 1091]


def test_draw_counts_as_a_game_and_moves_nothing():
    first, second = play(rated(1030), rated(1150), places=(1, 1))
    assert (first.rating, second.rating, first.draws, first.games) == (1030, 1150, 1, 201)


def test_draw_moves_ratings_where_the_rules_say_so():
    assert after(rated(1030), rated(1150), places=(1, 1), draws_move_ratings=True) == [1033, 1147]


def test_win_over_a_lower_tier_is_multiplied_and_the_loss_is_not():
    # Two points apart, both changes round to 8 before any multiplier.
    assert after(rated(1201), rated(1199), win_multipliers=[1, 0.5]) == [1205, 1191]


def test_win_gains_at_least_the_minimum():
    assert after(rated(1900), rated(300)) == [1901, 300]


def test_loss_stops_at_the_floor():
    assert after(rated(103), rated(103)) == [111, 100]


def test_gain_stops_at_the_tiers_ceiling():
    assert after(rated(1195), rated(1195)) == [1199, 1187]


def test_win_over_a_higher_tier_promotes():
    assert after(rated(1199), rated(1201)) == [1207, 1193]


def test_beating_a_player_at_the_ceiling_promotes_while_nobody_active_is_above():
    assert after(rated(1199), rated(1199), rated(1300, idle_days=14))[0] == 1207
    assert after(rated(1199), rated(1199), rated(1300, idle_days=13))[0] == 1199


def test_short_match_is_unrated_unless_it_was_a_disconnect():
    assert after(rated(1100), rated(1100), duration=1) == [1100, 1100]
    assert after(rated(1100), rated(1100), duration=1, kind=kinds.DISCONNECT) == [1108, 1092]


@pytest.mark.parametrize("kind", [kinds.ABORTED, kinds.VOIDED])
def test_aborted_or_voided_match_leaves_no_mark(kind):
    assert play(rated(1100), State(), kind=kind) == [rated(1100), State()]


def test_returning_player_has_a_larger_k_for_some_games():
    back, _ = play(rated(1100, idle_days=14), rated(1100), returning_games=2)
    assert (back.rating, back.returning_left) == (1116, 1)
    assert after(replace(back, rating=1100), rated(1100))[0] == 1116
    assert after(replace(back, rating=1100, returning_left=0), rated(1100))[0] == 1108


@pytest.mark.parametrize(
    ("rating", "idle_days", "left"),
    [
        pytest.param(1500, 14, 1500, id="not in the first 14 days"),
        pytest.param(1500, 20, 1488, id="2 points for each day after them"),
        pytest.param(1405, 90, 1400, id="never out of the tier"),
        pytest.param(950, 90, 950, id="never under 1000"),
    ],
)
def test_decay(rating, idle_days, left):
    assert standing.decayed(settings_of(TIERED), rated(rating, idle_days=idle_days), 0) == left


@pytest.mark.parametrize(("rating", "reset"), [(1501, 1250), (799, 899)])
def test_season_end_goes_half_way_to_the_anchor_and_rounds_down(rating, reset):
    state, rules = replace(rated(rating), season_games=30), settings_of(TIERED)
    standing.cross_boundary(rules, rules, state, 0, ends_season=True)
    assert (state.rating, state.season_games, state.games) == (reset, 0, 200)


def test_side_is_as_strong_as_its_mean_rating():
    teams = {"sides": (0, 0, 1), "places": (1, 1, 2)}
    assert after(rated(1050), rated(1150), rated(1100), **teams) == [1058, 1158, 1092]


def test_among_more_sides_the_change_is_the_mean_over_the_others():
    assert after(*[rated(1100)] * 3, sides=(0, 1, 2), places=(1, 2, 3)) == [1108, 1100, 1092]


@pytest.mark.parametrize(("rival", "rating"), [(1499, 1199), (1500, 1207)])
def test_a_rival_blocks_title_matches_up_to_exactly_300_above_the_ceiling(rival, rating):
    assert after(rated(1199), rated(1199), rated(rival))[0] == rating
