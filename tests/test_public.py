"""Over random histories, no open answer holds a rating that is hidden now.

Ratings here are fractions, so a number that matches one to six places is that rating and no coincidence.
"""

import re
from random import Random

import pytest
from fastapi.testclient import TestClient
from pytest import approx

from rating_ledger import Ledger, Rules, parse_event
from rating_ledger.adapters.http.app import create_app
from rating_ledger.adapters.web import rendering
from tests.model import Model, verdict
from tests.support import day, veteran, win

PLAYERS, KITS = ["ada", "ben", "cy", "dee", "eve"], ["sword", "axe"]


def rules(placement_games):
    """In one kit it is the deviation that decides."""
    axe = {"model": "openskill", "placement_games": 0, "placement_deviation": 480 - 10 * placement_games}
    return {
        "extends": "classic",
        "start": 1000.123,
        "k": 31.7,
        "placement_games": placement_games,
        "kits": {"axe": axe},
    }


def history(random):
    log, placement = [{"type": "RulesChanged", "rules": rules(2), "retroactive": True}], 2
    for number in range(45):
        at, player, chance = day(number).isoformat(), random.choice(PLAYERS), random.random()
        matches = [event["match_id"] for event in log if "kit" in event]
        if chance < 0.72 or number < 15:
            players = random.sample(PLAYERS, random.choice([2, 2, 3]))
            sides = [{"players": [player], "place": place} for place, player in enumerate(players)]
            event = {"match_id": f"m{number}", "at": at, "kit": random.choice(KITS), "sides": sides}
        elif chance < 0.86:
            event = {"type": "MatchVoided", "match_id": random.choice(matches), "reason": "x"}
        elif chance < 0.92:
            event = {"type": random.choice(["PlayerBanned"] * 2 + ["PlayerUnbanned"]), "player": player, "reason": "x"}
        elif chance < 0.98:
            placement = random.choice([0, placement + 3, placement + 6])
            event = {"type": "RulesChanged", "rules": rules(placement)}
            event |= random.choice([{"at": at}, {"at": at}, {"retroactive": True}])
        else:
            event = {
                "type": "SeasonEnded",
                "season": f"s{number}",
                "at": day(number - random.choice([0, 9])).isoformat(),
            }
        log += [event] if verdict(log, event) == "new" else []
    return log


def open_addresses(log, random):
    clocks = ["", *(f"known_at={n}" for n in random.sample(range(15, len(log) + 1), 5))]
    clocks += [f"at={day(n).date()}T12:00:00Z" for n in random.sample(range(15, 46), 3)]
    for clock in clocks:
        yield from (f"/v1/leaderboard?kit={kit}&{clock}" for kit in ["", *KITS])
        yield from (f"/v1/players/{player}?{clock}" for player in PLAYERS)
    yield from (f"/?kit={kit}&at={day(random.randint(15, 45)).date()}" for kit in ["", *KITS])
    yield from (f"/player?id={player}&kit={kit}" for player in PLAYERS for kit in KITS)
    for position, event in enumerate(log, 1):
        if "kit" in event:
            yield f"/v1/matches/{event['match_id']}?known_at={random.choice([position, len(log)])}"
            yield f"/match?id={event['match_id']}"


@pytest.mark.parametrize("seed", range(12))
def test_no_open_answer_holds_a_rating_that_is_hidden_now(seed, monkeypatch):
    monkeypatch.setitem(rendering._templates.filters, "points", lambda number, sign="": repr(number))
    rendering._templates.cache.clear()
    log = history(random := Random(seed))
    model = Model(log)
    standings = model.standings()
    hidden = {key for key, standing in standings.items() if key[0] in model.banned or not standing["placed"]}
    with Ledger.open("ratings.db", rules=Rules.parse(log[0]["rules"])) as ledger:
        ledger.append_many(map(parse_event, log[1:]))
        with TestClient(create_app(ledger, ticks=False)) as client:
            seen = {
                a: {round(float(n), 6) for n in re.findall(r"\d+\.\d{3,}", client.get(a).text)}
                for a in open_addresses(log, random)
            }
    rendering._templates.cache.clear()
    everything = set().union(*seen.values())
    for key, standing in standings.items():
        rating = round(standing["rating"], 6)
        if key not in hidden:
            assert rating in everything
        elif standing["games"] > 2:  # With fewer, another player may well have the very same rating.
            assert [address for address, numbers in seen.items() if rating in numbers] == [], key


def test_receipt_announces_no_hidden_tier(local):
    local.append_many([veteran("ada", 1000), veteran("new", 1199, games=0), veteran("eve", 1000)])
    local.ban("eve", reason="x")
    losers = [local.append(win("x", loser)).players[1] for loser in ("first", "ada", "eve")]
    assert [(p.after < 1000, p.demoted) for p in losers] == [(True, False), (True, True), (True, False)]
    assert [p.chat for p in losers[::2]] == ["first: placement 1/10.", "eve: rating hidden."]
    held = local.append(win("new", "y", 1, "held")).players[0]
    assert (held.after, held.ceiling_message) == (1199, None)
    assert local.explain("held").now.players[0].ceiling_message


def test_an_ended_season_stays_public_through_the_next_placement(local):
    local.append_many([veteran("ada", 1100), veteran("ben", 1100), win("ada", "ben", 1, "m")])
    local.end_season("spring", day(2))
    with TestClient(create_app(local, ticks=False)) as client:
        assert client.get("/v1/matches/m").json()["now"]["players"][0]["after"] == approx(1108)
        for address in ("/player?id=ada", "/v1/leaderboard?known_at=4", "/?at=2024-01-02", "/v1/seasons/spring"):
            assert "1108" in (text := client.get(address).text) and "1054" not in text
