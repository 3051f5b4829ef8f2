"""Rule sets, events and receipts. Numbers are worked out from the rules in the comments."""

import re
from datetime import timedelta

import pytest
from freezegun import freeze_time
from pydantic import ValidationError

from rating_ledger import BadInput, Conflict, DecayTick, Ledger, MatchVoided, Rules, calculate, parse_event
from tests.model import CLASSIC, TIERED
from tests.support import day, ratings, veteran, win, write

MATCH = {"match_id": "m", "at": "2024-01-02T00:00:00Z", "player_a": "ada", "player_b": "ben", "winner": "ada"}
TIMEOUT = {"ending": "timeout", "winner": None, "damage_a": 1, "damage_b": 2}


@pytest.mark.parametrize(("name", "table"), [("tiered", TIERED), ("classic", CLASSIC)])
def test_preset_has_the_documented_values_and_survives_toml(name, table):
    rules = Rules.load(name)
    assert {key: rules.as_table()[key] for key in table} == table
    assert Rules.load(write("rules.toml", rules.to_toml())) == rules


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("decay_per_dya = 1", "'decay_per_dya' is not a setting. Did you mean 'decay_per_day'"),
        ("k = -1", "k: -1 is negative"),
        ("k = true", "k.0.k"),
        ("k = [{from_games = 5, k = 1}]", "k: start the steps at from_games = 0"),
        ('tiers = [{name = "A", from = 9}, {name = "B", from = 1}]', "tiers: list them lowest first"),
        ('tiers = [{name = "A", from = 1}, {name = "A", from = 9}]', "a name of its own"),
        ("start = 50", "start: it is under floor"),
        ("start = 1000.5", "start: 1000.5 is not whole"),
        ("whole_points = false", "promotion: ceilings need whole_points"),
        ("scale = nan", "scale"),
        ("composite_weights = [0.6, 0.6]", "add up to 1"),
        ("k = = 3", "line 2"),
    ],
)
def test_senseless_rules_are_refused_by_key(toml, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        Rules.load(write("rules.toml", f'extends = "tiered"\n{toml}'))


def test_rules_need_every_key_or_a_preset():
    with pytest.raises(BadInput, match="extends"):
        Rules.parse({"k": 32})


def test_a_floor_of_zero_is_not_no_floor():
    assert Rules.preset("tiered").changed(floor=0) != Rules.preset("tiered").changed(floor=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"player_b": "ada"}, "themself"),
        ({"winner": "Ada"}, "Did you mean 'ada'"),
        ({"winner": None}, "no result"),
        ({"ending": "draw"}, "winner: leave it out"),
        ({"ending": "disconnect", "winner": None}, "winner: missing"),
        (TIMEOUT | {"winner": "ada"}, "did not deal more damage"),
        (TIMEOUT | {"damage_b": None}, "needs both"),
        ({"duration": -1}, "duration"),
        ({"duration": float("inf")}, "finite"),
        ({"match_id": ""}, "match_id"),
        ({"match_id": "a\0b"}, "NUL"),
        ({"kit": "k" * 201}, "kit"),
        ({"at": "2024-01-02T00:00:00"}, "not a time with a zone"),
        ({"at": 1700000000}, "not a time with a zone"),
        ({"meta": {"log": "x" * 5000}}, "meta"),
        ({"winer": "ada"}, "winer: unknown field. Did you mean 'winner'"),
        ({"type": "MatchFinishd"}, "Did you mean 'MatchFinished'"),
    ],
)
def test_bad_match_is_refused_with_its_cause(local, change, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        local.append(parse_event(MATCH | change))
    assert local.position == 1


def test_events_are_immutable():
    with pytest.raises(ValidationError, match="frozen"):
        parse_event(MATCH).winner = "ben"


def test_five_minutes_ahead_is_the_limit(local):
    with freeze_time(day(5)):
        local.append(DecayTick(at=day(5) + timedelta(minutes=5)))
        with pytest.raises(BadInput, match="future"):
            local.append(DecayTick(at=day(5) + timedelta(minutes=5, microseconds=1)))
        with pytest.raises(BadInput, match="future"):
            local.append(win("ada", "ben", on=6))


def test_only_a_tick_reads_the_clock_for_decay(local):
    local.append(veteran("ada", 1500))
    with freeze_time(day(20)):
        assert ratings(local) == {"ada": 1500}
        local.tick()
    assert ratings(local) == {"ada": 1488}


def test_same_match_in_another_zone_is_a_duplicate_with_the_same_receipt(ledger):
    first = ledger.append(parse_event(MATCH))
    again = ledger.append(parse_event(MATCH | {"at": "2024-01-02T01:00:00+01:00", "ending": "win", "kit": "default"}))
    assert (again.duplicate, again.position, again.players) == (True, 2, first.players)


def test_conflict_names_the_fields_even_after_a_correction(ledger):
    ledger.append(parse_event(MATCH))
    ledger.correct("m", {"winner": "ben"}, reason="typo")
    assert ledger.append(parse_event(MATCH)).duplicate
    with pytest.raises(Conflict, match=r"winner \('ada' there, 'ben' here\), duration"):
        ledger.append(parse_event(MATCH | {"winner": "ben", "duration": 20}))


def test_delayed_void_with_an_id_cannot_undo_a_reinstatement(local):
    void = MatchVoided(match_id="m", reason="macro", event_id="ticket-1")
    local.append_many([parse_event(MATCH), void])
    local.reinstate("m", reason="appeal")
    assert local.append(void).duplicate
    assert ratings(local) == {"ada": 1020, "ben": 980}


def test_receipt_hides_an_unplaced_rating_from_chat(local):
    ada, ben = local.append(parse_event(MATCH)).players
    assert (ada.before, ada.after, ada.change, ada.placement, ada.chat) == (
        1000,
        1020,
        20,
        "1/10",
        "ada: placement 1/10.",
    )
    assert (ben.after, ben.tier, ben.division, ben.demoted) == (980, "Silver", "I", False)


def test_receipt_says_why_a_match_is_unrated(local):
    receipt = local.append(win("ada", "ben", duration=14.9))
    assert (receipt.rated, receipt.players) == (False, [])
    assert "14.9 s" in receipt.unrated_because
    assert "aborted" in local.append(parse_event(MATCH | {"ending": "aborted", "winner": None})).unrated_because


def test_held_player_hears_of_the_title_match_only_while_the_summit_is_open(ledger):
    ledger.append_many([veteran("ada", 1199), veteran("ben", 1150), veteran("cy", 1199), veteran("top", 1300)])
    held = ledger.append(win("ada", "ben", on=13)).players[0]
    assert (held.after, held.ceiling_message) == (1199, "Tier ceiling reached! Beat a Platinum player to promote.")
    assert "another player at 1199" in ledger.append(win("ada", "ben", on=14)).players[0].ceiling_message
    champion = ledger.append(win("ada", "cy", on=14)).players[0]
    assert (champion.after, champion.promoted) == (1207, True)  # K = 16 at even odds.


def test_rounding_is_exact_where_floating_point_is_not():
    with Ledger.open(
        "x.db", rules=Rules.preset("tiered").changed(season_keep=0.58, season_anchor=0, floor=0)
    ) as ledger:
        ledger.append(veteran("ada", 100))
        ledger.end_season("one", day(1))
        assert ratings(ledger) == {"ada": 58}


@pytest.mark.parametrize(("gap", "k", "gain"), [(400, 16.5, 15), (-400, 16.5, 2), (5000, 10.5, 10), (50_000, 10.5, 10)])
def test_half_rounds_up_but_just_under_half_never_does(local, gap, k, gain):
    local.apply_rules(local.rules().changed(k=k, tiers=False), retroactive=True)
    local.append_many([veteran("ada", 1000), veteran("ben", 1000 + gap)])
    assert local.append(win("ada", "ben")).players[0].change == gain


def test_rule_change_supersedes_one_with_the_same_start(local):
    local.append(veteran("ada", 500))
    local.apply_rules(local.rules().changed(floor=900), at=day(1))
    local.apply_rules(local.rules().changed(floor=600), at=day(1))
    assert ratings(local) == {"ada": 600}


def test_calculator():
    result = calculate(1500, 1650, "win")
    assert (round(result.expected, 4), round(result.change, 1), round(result.rating, 1)) == (0.2966, 22.5, 1522.5)
    assert calculate(1500, 1500, "loss", k=10).rating == 1495
    with pytest.raises(BadInput, match="rating"):
        calculate(float("nan"), 1, "win")
