"""Suspects, flags and their dismissal, rulings by filter, and what a ruling leaves to be looked up."""

from collections import Counter
from random import Random

import pytest

from rating_ledger import BadInput, Ledger, NotFound, parse_event
from tests.rings import Town
from tests.support import client_for, day, game, ratings, serving, veteran, win


def feed(ledger, times=24):
    forfeit = {"ending": "disconnect", "duration": 2}
    ledger.append_many(win("ben", "cy", n / 7, duration=90) if n % 3 else win("cy", "ben", n / 7) for n in range(30))
    ledger.append_many(win("eve", f"alt{n % 4}", 1 + n, f"f{n}", **forfeit) for n in range(times))


@pytest.mark.parametrize("side", [1, 2])
def test_planted_rings_are_found_among_friends_and_farmers(side):
    town = Town(seed=500, players=700, games=50, side=side, rings_of_a_kind=4)
    with Ledger.open("town.db") as ledger:
        ledger.append_many(map(parse_event, town.events))
        found = ledger.suspects()
    rings, honest = town.score(found)
    # Slow feeding and trading can pass for honest play. The benchmark has enough rings to measure how often.
    missed = Counter(kind for kind, was_found in rings if not was_found)
    assert missed <= Counter(feeding=3, trading=1) and len(honest) <= len(town.strength) / 500
    assert [each.points for each in found] == sorted((each.points for each in found), reverse=True)


def test_a_suspects_matches_are_voided_in_one_ruling(local, cli):
    feed(local)
    (entry,) = cli("suspects", "--json").json
    assert (entry["player"], entry["kit"], entry["points"]) == ("eve", "default", ratings(local)["eve"] - 1000)
    assert (sorted(entry["partners"]), entry["matches"]) == (
        [f"alt{n}" for n in range(4)],
        [f"f{n}" for n in range(24)],
    )
    assert "won 24 of 24 matches" in entry["evidence"] and "forfeits" in cli("suspects").out
    assert local.suspects(until=day(3)) == local.suspects(player="ben") == [] and local.suspects(player="alt1")
    assert cli("void", "--suspect", "eve", "--reason", "boosted", "--json").json["matches"] == entry["matches"]
    assert ratings(local).keys() == {"ben", "cy"} and local.suspects() == []
    assert "not a suspect" in cli("void", "--suspect", "ben", "--reason", "boosted", status=2).err


def test_vs_chooses_opponents_and_not_teammates(local, cli):
    local.append_many([win("a", "b", 1, "m1"), win("b", "a", 2, "m2"), win("a", "c", 3), game("a b", "c d", on=4)])
    local.append(game("a c", "b d", on=5, match_id="m5"))
    assert cli("void", "--player", "a", "--vs", "b", "--reason", "x", "--json").json["matches"] == ["m1", "m2", "m5"]
    assert "also give the player" in cli("void", "--vs", "b", "--reason", "x", status=2).err


def test_a_misspelt_kit_is_flagged_and_mended_in_one_step(local, cli):
    for kit, times in {"sword": 10, "swrod": 2, "2v2": 10, "3v3": 1, "nodebuff": 10, "debuff": 1}.items():
        local.append_many(win("a", "b", n + len(kit) / 9, f"{kit}-{n}", kit=kit) for n in range(times))
    assert [flag.match_id for flag in local.flags(kind="misspelt_kit")] == ["swrod-0"]
    assert cli("correct", "--in-kit", "swrod", "--kit", "sword", "--reason", "typo", "--json").json["appended"] == 2
    assert local.standing("a", "sword").games == 12 and not local.flags(kind="misspelt_kit")
    assert "Name the matches" in cli("correct", "--kit", "sword", "--reason", "typo", status=2).err
    assert "'2v2-0'" in cli("correct", "--in-kit", "2v2", "--winner", "c", "--reason", "x", status=2).err


def test_a_clock_that_lost_the_date_is_flagged_and_old_history_is_not(local):
    local.append_many(win("a", "b", -365 * 30 + n) for n in range(3))
    local.append(win("a", "b", 1))
    assert not local.flags()
    local.append(win("a", "b", match_id="lost", at="1970-01-21T00:00:00Z"))
    assert [(flag.kind, flag.match_id) for flag in local.flags()] == [("implausible_time", "lost")]


def test_flags_are_paged_filtered_and_dismissed(ledger):
    ledger.append_many(win("a", "b", n, f"m{n}", duration=400, kit=["sword", "bow"][n % 2]) for n in range(5))

    def listed(**filters):
        return [flag.match_id for flag in ledger.flags(**filters)]

    assert (listed(limit=2, offset=1), listed(kit="bow"), listed(until=day(1))) == (
        ["m3", "m2"],
        ["m3", "m1"],
        ["m1", "m0"],
    )
    preview = ledger.void("m0", reason="x", dry_run=True)
    done = ledger.dismiss("m1", "m2", reason="a final", actor="lee", event_id="d-1")
    assert (done.appended, ledger.dismiss("m1", reason="again").appended) == (2, 0)
    ledger.rebuild()
    assert (listed(), listed(dismissed=True)) == (["m4", "m3", "m0"], ["m2", "m1"])
    record = ledger.flags(dismissed=True)[0].dismissal
    assert (record.actor, record.event.reason) == ("lee", "a final")
    ledger.void("m0", reason="x", previewed_at=preview.position)
    ledger.retract(done.position, reason="look again")
    assert listed() == ["m4", "m3", "m2"] and ledger.verify().ok
    with pytest.raises(NotFound, match="no rematch flag"):
        ledger.dismiss("m4", kind="rematch", reason="x")


@pytest.fixture
def cheated(ledger):
    """Eve beat Fay. Ada was then promoted by beating Eve, and Ben's loss to Ada, 17 points or 18, turns on that."""
    ledger.append_many(
        [veteran("ada", 1199), veteran("ben", 1160, games=5), veteran("eve", 1199), veteran("fay", 1250)]
    )
    ledger.append_many([win("eve", "fay", 1, "m1"), win("ada", "eve", 2, "m2"), win("ada", "ben", 3, "m3")])
    return ledger


def ban(ledger, player="eve", **options):
    return ledger.ban(player, reason="cheating", void_since=day(0), **options)


def test_a_ban_sets_apart_whom_it_concerns_and_can_be_looked_up(cheated):
    done = ban(cheated)
    assert (done.opponents, done.changed_tier, done.notify) == (["fay"], ["ada"], ["ada", "ben", "fay"])
    cheated.append(win("ben", "fay", 0.5))
    cheated.void("m3", reason="later")
    assert cheated.ruling(done.position) == cheated.ruling(done.position - 1) == done
    with pytest.raises(NotFound, match="no ruling"):
        cheated.ruling(7)
    with pytest.raises(BadInput):
        cheated.ruling(99)


@pytest.mark.parametrize("again", ["no", "without voids", "with voids"])
def test_voids_can_be_reinstated_after_the_unban(cheated, again):
    before = ratings(cheated)
    ban(cheated)
    cheated.unban("eve", reason="appeal")
    if again != "no":
        cheated.ban("eve", reason="to unban again", void_since=day(0) if again == "with voids" else None)
    assert cheated.unban("eve", reason="appeal", reinstate=True).matches == ["m1"]
    assert ratings(cheated) == before


def test_an_earlier_ban_is_named_by_its_position(cheated):
    first = ban(cheated).position - 1
    cheated.unban("eve", reason="served")
    cheated.ban("eve", reason="again", void_since=day(1.5), all_matches=True)
    assert cheated.unban("eve", reason="appeal", reinstate=True).matches == ["m2"]
    assert cheated.unban("eve", reason="appeal", reinstate=True, ban=first).matches == ["m1"]
    with pytest.raises(BadInput, match="position of a ban"):
        cheated.unban("ada", reason="appeal", reinstate=True, ban=first)


def test_a_match_that_two_bans_hold_returns_with_the_second_pardon_and_nobody_voids_it_anew(cheated):
    ban(cheated, actor="kim")
    ban(cheated, "fay", all_matches=True, actor="lee")
    cheated.unban("eve", reason="served", actor="max")
    assert cheated.unban("eve", reason="appeal", reinstate=True, actor="max").matches == []
    assert cheated.unban("fay", reason="appeal", reinstate=True, actor="max").matches == ["m1"]
    history = [(record.event.type, record.actor) for record in cheated.match_history("m1")[1:]]
    assert history == [("MatchVoided", "kim"), ("MatchVoided", "lee"), ("MatchReinstated", "max")]


def test_all_of_it_over_http(local):
    feed(local)
    with serving("ratings.db") as server, client_for(local, "admin") as admin, client_for(local) as game_server:
        url = f"{server.url}/v1"

        def rule(path, **body):
            return admin.post(f"{url}/{path}", json=body | {"reason": "ticket"}).raise_for_status().json()

        assert [each["player"] for each in admin.get(f"{url}/suspects").json()] == ["eve"]
        assert {game_server.get(f"{url}/{path}").status_code for path in ("suspects", "rulings/2")} == {403}
        local.append(win("ben", "cy", 40, "long", duration=999))
        assert rule("dismiss", match_ids=["long"])["appended"] == 1
        assert admin.get(f"{url}/flags?dismissed=true").json()[0]["dismissal"]["event"]["reason"] == "ticket"
        assert len(rule("correct", player="eve", vs="alt0", facts={"kit": "axe"}, dry_run=True)["matches"]) == 6
        voided = rule("void", suspect="eve")
        assert admin.get(f"{url}/rulings/{voided['position']}").json() == voided
        rule("merge", player="cy", into="ben")
        assert admin.get(f"{url}/players/cy").json()["player"] == "ben"


def test_those_who_always_trail_a_field_are_nobodys_alts(local):
    random, skill = Random(1), {f"driver{n}": -n for n in range(10)}
    for race in range(80):
        local.append(game(*sorted(skill, key=lambda driver: random.gauss(-skill[driver], 1.5)), on=race))
    assert local.suspects() == []
