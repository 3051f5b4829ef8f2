"""Glicko-2 and OpenSkill, against their makers' numbers, and at their extremes."""

import math
import re
from random import Random

import pytest
from openskill.models import PlackettLuce
from pytest import approx

from rating_ledger import BadInput, Ledger, RatingsOptions, Rules, calculate, parse_event
from rating_ledger.adapters import engines
from rating_ledger.domain.models.glicko2 import new_volatility
from tests.model import Model
from tests.naive_ratings import glickman_step_5
from tests.support import as_json, assert_agrees, day, game, using_engine, veteran, win, write

MODELS = pytest.mark.parametrize("preset", ["classic", "glicko2", "openskill"])


@pytest.mark.parametrize("seed", range(4))
def test_openskill_equals_the_library_times_60(seed):
    random, library, events = Random(seed), PlackettLuce(), []
    theirs = {f"p{n}": library.rating() for n in range(30)}
    for number in range(150):
        players, count = random.sample(sorted(theirs), random.randint(2, 12)), random.randint(2, 6)
        teams = [team for n in range(count) if (team := players[n::count])]
        places = [random.randint(1, 9) for _ in teams]
        events.append(game(*({"players": t, "place": p} for t, p in zip(teams, places, strict=True)), on=number))
        rated = library.rate([[theirs[player] for player in team] for team in teams], ranks=places)
        theirs |= {p: r for team, new in zip(teams, rated, strict=True) for p, r in zip(team, new, strict=True)}
    with Ledger.open("ratings.db", rules="openskill") as ledger:
        ledger.append_many(events)
        for engine in (engines.UNCOMPILED, engines.compiled()):
            with using_engine(engine):
                ours = {s.player: approx((s.rating, s.deviation), abs=1e-6) for s in ledger.replay().standings()}
            assert ours == {player: (60 * rating.mu, 60 * rating.sigma) for player, rating in theirs.items()}


def test_volatility_of_glickmans_worked_example():
    # "Example of the Glicko-2 system": v = 1.7785, delta = -0.4834, phi = 1.1513, and the answer is 0.05999.
    assert new_volatility(0.06, 1.1513**2, 1 / 1.7785, -0.4834 / 1.7785, 0.5) == approx(0.05999, abs=1e-5)


def test_volatility_agrees_with_glickmans_iteration():
    random = Random(0)
    for _ in range(2000):
        sigma, phi, tau = random.uniform(0.01, 0.3), random.uniform(0.2, 3), random.uniform(0.2, 1.5)
        expected, score = 1 / (1 + math.exp(random.uniform(-9, 9))), random.choice([0, 0.5, 1])
        information, surprise = expected * (1 - expected), score - expected
        theirs = glickman_step_5(sigma, phi, 1 / information, surprise / information, tau)
        assert new_volatility(sigma, phi**2, information, surprise, tau) == approx(theirs, rel=1e-8)


@pytest.mark.parametrize("model", ["glicko2", "openskill"])
@pytest.mark.parametrize("extreme", [1e-6, 1e9])
def test_any_legal_setting_gives_finite_numbers(local, model, extreme):
    local.append_many([veteran("top", 1e9, deviation=extreme, volatility=extreme), veteran("low", -1e9)])
    local.append_many(
        game(*order, on=n) for n in range(1, 300, 50) for order in (["low", "new", "top"], ["top", "new"])
    )
    table = Rules.preset(model).as_table()[model]
    everything = {f"{model}.{key}": extreme for key in table}
    alone = [{key: extreme} for key in everything if key not in ("glicko2.deviation", "glicko2.min_deviation")]
    for settings in [everything, *alone]:
        result = local.whatif(rules := Rules.preset(model).changed(**settings)).candidates[0]
        numbers = [n for s in local.standings(rules=rules) for n in (s.rating, s.deviation)]
        assert all(map(math.isfinite, [*numbers, result.quality.log_loss])), settings


@MODELS
def test_huge_sides_and_gaps_and_years_idle_agree_with_the_model(preset):
    teams = [" ".join(f"{name}{n}" for n in range(size)) for name, size in (("a", 450), ("b", 450), ("c", 3), ("d", 2))]
    events = [
        veteran(p, rating, -9000) for team, rating in zip(teams, [1e5, 0, 900, 0], strict=True) for p in team.split()
    ]
    events += [game(teams[1], teams[0], on=-8000), game(teams[0], teams[3], teams[1], teams[2])]
    opening = {"type": "RulesChanged", "rules": {"extends": preset}, "retroactive": True}
    with Ledger.open("ratings.db", rules=preset) as ledger:
        ledger.append_many(events)
        assert_agrees(ledger, Model([opening, *map(as_json, events)]))


@MODELS
def test_a_thousand_sides_that_all_left(preset):
    with Ledger.open("ratings.db", rules=preset) as ledger, using_engine(engines.compiled()):
        receipt = ledger.append(game(*({"players": [f"p{n}"], "place": n, "left": [f"p{n}"]} for n in range(1000))))
    assert [player.change for player in receipt.players] == approx([receipt.players[-1].change] * 1000)
    assert -700 < receipt.players[0].change < 0


@MODELS
def test_each_product_in_an_explanation_can_be_worked_by_hand(preset):
    with Ledger.open("ratings.db", rules=Rules.preset(preset).changed(advantage=30, margin=True)) as ledger:
        scored = {"players": ["a", "b"], "score": 7}, {"players": ["c"], "score": 2, "left": ["c"]}
        events = [win("a", "c"), game(*scored, on=2), game("c", "b d", {"players": ["a"], "place": 2}, "e", on=40)]
        for receipt in ledger.append_many(events):
            for player in ledger.explain(receipt.match_id).now.players:
                (terms,) = [
                    m[1] for step in player.steps if (m := re.match(r"(?:Win|Draw|Loss|Place \d): (.*) =", step))
                ]
                assert eval(terms.replace("×", "*")) == approx(player.change, abs=0.1), player.steps


def test_deviation_decides_placement_and_grows_with_ticks_alone(target):
    with Ledger.open(target, rules="glicko2") as ledger:
        ledger.append_many([veteran("ada", 1600, deviation=100), veteran("ben", 1500, deviation=50)])
        assert [(e.player, e.deviation) for e in ledger.leaderboard("default").entries] == [("ada", 100), ("ben", 50)]
        # Each idle day adds 0.21436 * (0.09 * 173.7178) ** 2 = 52.4 to its square, so 41 of them pass 110.
        ledger.tick(day(40))
        assert ledger.leaderboard().total == 2
        tick = ledger.tick(day(41))
        assert [entry.player for entry in ledger.leaderboard().entries] == ["ben"]
        assert ledger.append(win("new", "ben", 42)).players[0].chat == "new: not yet placed."
        ledger.retract(tick.position, reason="early")
        assert ledger.standing("ada").placed and ledger.verify().ok


def test_balances_need_deviations_under_a_model_that_has_them(cli):
    cli("init", "--rules", write("r.toml", 'extends = "classic"\n[kits.chess]\nextends = "glicko2"'))
    bare, when = write("bare.csv", "player,rating,games\nada,1700,50\n"), ("--at", "2024-01-01")
    assert "--deviation N" in cli("import-ratings", bare, *when, "--kit", "chess", status=2).err
    cli("import-ratings", bare, *when, "--kit", "chess", "--deviation", 80)
    full = write("full.csv", "player,kit,rating,RD,vol,games\nben,chess,1400,61.5,0.06,9\nben,go,1400,61.5,0.06,9\n")
    cli("import-ratings", full, *when)
    assert [s["deviation"] for s in cli("standings", "--json").json] == [80, 61.5, None]
    with Ledger.open() as ledger, pytest.raises(BadInput, match="deviation: input should be greater"):
        ledger.import_ratings(bare, at=day(5), how=RatingsOptions(deviation=0))


def test_calculator_takes_any_rules(cli):
    # A first win between newcomers, as in the case `model-changed-from-a-date`.
    answer = calculate(1500, 1500, "win", rules=Rules.preset("glicko2"))
    assert (answer.rating, answer.deviation) == approx((1741.47587, 396.68982))
    assert cli("calc", 1195, 1150, "win", "--rules", "tiered", "--games", 200, "--json").json["rating"] == 1199
    assert "k: the glicko2 model has none" in cli("calc", 1, 2, "win", "--rules", "glicko2", "--k", 9, status=2).err


def test_imported_spreads_must_be_positive():
    with pytest.raises(BadInput, match="volatility"):
        parse_event(as_json(veteran("ada", 1500)) | {"volatility": 0})
