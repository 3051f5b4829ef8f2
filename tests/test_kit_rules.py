"""Rules for each kit: in files, dotted keys, what-ifs and the pages."""

import pytest
from fastapi.testclient import TestClient
from pytest import approx

from rating_ledger import BadInput, Ledger, Rules
from rating_ledger.adapters.http.app import create_app
from tests.model import OPENING, Model
from tests.support import day, simulated, veteran, win, write, write_events

NETWORK = """extends = "tiered"
[kits.sumo]
min_duration = 3
[kits."arena 1.8"]
extends = "openskill"
in_composite = false
openskill.beta = 100
"""


@pytest.fixture
def network():
    return Rules.load(write("network.toml", NETWORK))


def test_kit_follows_the_keys_above_it_unless_it_extends_a_preset(network):
    changed = network.changed(**{"start": 1100, "kits.sumo.k": 9, "kits.arena 1.8.openskill.tau": 2})
    sumo, arena = changed.of("sumo"), changed.of("arena 1.8")
    assert (sumo.start, sumo.min_duration, sumo.as_table()["k"], changed.of("other").min_duration) == (1100, 3, 9, 15)
    assert (arena.start, arena.openskill.beta, arena.openskill.tau, arena.openskill.deviation) == (1500, 100, 2, 500)
    assert network.differences(changed).keys() == {"start", "kits.sumo.k", "kits.arena 1.8.openskill.tau"}


def test_rules_are_shown_as_they_were_written_and_load_again(network, cli):
    cli("init", "--rules", "network.toml")
    shown = cli("rules", "show").out
    assert "[kits.sumo]\nmin_duration = 3" in shown and 'extends = "openskill"' in shown
    assert Rules.load(write("again.toml", shown)) == network
    assert "\nmin_duration = 3\n" in cli("rules", "show", "--kit", "sumo").out
    assert "kits.arena 1.8.extends=openskill" in cli("rules", "history").out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kits.sumo.composite_weights": [1]}, "kits.sumo: composite_weights: it holds for the whole ladder"),
        ({"kits.sumo.rematches_per_hour": 9}, "kits.sumo: rematches_per_hour: .*Set it above"),
        ({"kits.sumo.min_durtion": 9}, "kits.sumo: 'min_durtion' is not a setting. Did you mean 'min_duration'"),
        ({"kits.sumo.extends": "trueskill"}, "kits.sumo: extends: 'trueskill' is not a preset"),
        ({"kits.sumo.min_duration": 900}, "kits.sumo: min_duration: it is over max_duration"),
        ({"glicko2.tau": 0}, "glicko2.tau: input should be greater"),
        ({"glicko2.tua": 1}, "glicko2.tua: unknown field. Did you mean 'tau'"),
        ({"glicko2.min_deviation": 600}, "glicko2.min_deviation: it is over glicko2.deviation"),
        ({"openskill.beta": -1}, "openskill.beta"),
        ({"elo.k": 1}, "'elo.k' is not a setting"),
        ({"sides": 1}, "sides: give a number from 2"),
        ({"scale": 0}, "scale: give a number from 1"),
        ({"sides": 501, "side_size": 2}, "at most 1,000 players"),
        ({"k": [{"from_rating": 5, "k": 1}]}, "k: start the steps at from_games = 0, with no from_rating"),
        ({"k": [{"k": 9}, {"from_rating": 9, "k": 2}, {"from_rating": 5, "k": 1}]}, "rising order"),
    ],
)
def test_senseless_setting_is_refused_by_key(settings, message):
    with pytest.raises(BadInput, match=message):
        Rules.preset("tiered").changed(**settings)


def test_whatif_of_one_kit_judges_and_changes_only_that_one(local, cli):
    events = simulated(600, 12, kits=["sword", "axe"])
    local.import_files(write_events("events.jsonl", events))
    options = "glicko2", "--kit", "axe", "--sweep", "glicko2.deviation=80,500", "--write", "best.toml", "--json"
    trials = cli("whatif", *options).json["sweep"]["trials"]
    for trial in trials:
        rules = {"extends": "glicko2", "glicko2": {"deviation": trial["settings"]["glicko2.deviation"]}}
        current, tried = Model([OPENING, *events]), Model([OPENING, *events], rules=rules)
        losses = [tried.losses[name][0] for name in current.losses if current.matches[name][1]["kit"] == "axe"]
        assert trial["overall"]["log_loss"] == approx(sum(losses) / len(losses))
    best = Rules.load("best.toml")
    assert (best.of("axe").model, best.of("sword"), len(trials)) == ("glicko2", Rules.preset("tiered"), 2)
    assert "Did you mean 'axe'" in cli("whatif", "classic", "--kit", "ax", status=2).err
    assert "best at predicting first" in cli("whatif", "tiered", "glicko2", "openskill", "--html", "r.html").out


def test_pages_dress_each_kit_in_its_own_rules(network):
    with Ledger.open("ratings.db", rules=network.changed(**{"kits.sumo.hide_after_days": 5})) as ledger:
        ledger.append_many([veteran("ada", 1700, kit="arena 1.8", deviation=91), veteran("ada", 900, kit="sumo")])
        ledger.append(win("x", "y", 1, kit="sumo"))
        ledger.tick(day(5))
        with TestClient(create_app(ledger, ticks=False)) as client:
            board, profile = client.get("/?kit=arena 1.8").text, client.get("/player?id=ada&kit=sumo").text
            assert "±91" in board and "Master" not in board
            assert all(text in profile for text in ("Silver", "Off the board until", "Not on the overall board"))
            assert "OpenSkill" in client.get("/rules?kit=arena 1.8").text
            assert "shorter than 3 seconds" in client.get("/rules?kit=sumo").text
            assert "Your deviation" in client.get("/calculator?kit=arena 1.8&deviation=").text
            assert client.get("/v1/calculator?rating=900&opponent=900&result=win&kit=sumo").json()["change"] == 20
