import json
from datetime import timedelta
from functools import cache
from itertools import compress, islice, product
from random import Random
from statistics import mean

import pytest
from freezegun import freeze_time

from rating_ledger import Rules, Waiting
from rating_ledger.domain import matchmaking
from rating_ledger.domain.matchmaking import Seeker, pair_up, search_range
from tests.support import day, veteran, win, write

RULES, NOW = Rules.preset("tiered"), day(1)


def waiting(player, seconds=0, kit="default"):
    return Waiting(player=player, kit=kit, since=NOW - timedelta(seconds=seconds))


def pairs(ledger, *queue):
    return [(p.player_a, p.player_b) for p in ledger.matchmake(queue, at=NOW).pairings]


@pytest.mark.parametrize(("seconds", "points"), [(-5, 50), (9.999, 50), (10, 100), (49, 250), (50, 300), (9999, 300)])
def test_range_widens_with_the_wait(seconds, points):
    assert search_range(RULES, int(seconds * 1e6)) == points


@pytest.mark.parametrize("seed", range(40))
def test_pairing_equals_a_quadratic_search(seed):
    random = Random(seed)
    places = {(f"p{random.randrange(30)}", random.choice("xy")) for _ in range(45)}
    seekers = [
        Seeker(random.randrange(0, 900, 25), w := -random.randrange(7), *place, min(300, 50 - 50 * w))
        for place in sorted(places)
    ]
    met = {frozenset((a.player, b.player)): random.choice([0, 2, 3]) for a in seekers for b in seekers}
    expected, taken = [], set()
    for one in sorted(seekers, key=lambda s: (s.since_us, s.player, s.kit)):
        willing = [
            other
            for other in seekers
            if other.kit == one.kit and other.player != one.player and not {one.player, other.player} & taken
            if abs(one.rating - other.rating) <= min(one.search_range, other.search_range)
            if met[frozenset((one.player, other.player))] < 3
        ]
        if willing:
            expected.append((one, min(willing, key=lambda o: (abs(one.rating - o.rating), o.since_us, o.player))))
            taken |= {seeker.player for seeker in expected[-1]}
    assert pair_up(RULES, seekers, met) == expected


def test_crowd_takes_no_quadratic_work():
    class Counting(dict):
        asked = 0

        def get(self, *_):
            self.asked += 1
            return 0

    crowd = [Seeker(1000 + 100 * (n % 2), n % 2, f"p{n}", "x", 300 - 250 * (n % 2)) for n in range(10_000)]
    assert len(pair_up(RULES, crowd, meetings := Counting())) == 5000
    assert meetings.asked <= 10_000


def test_ledger_supplies_ratings_bans_and_the_start(ledger):
    ledger.append_many([veteran("ada", 1100), veteran("eve", 1000), veteran("top", 1900)])
    ledger.ban("eve", reason="aura")
    assert pairs(ledger, waiting("ada", 60), waiting("new"), waiting("eve")) == []
    with freeze_time(NOW):
        result = ledger.matchmake(
            [waiting("ada", 60), waiting("new", 10), waiting("eve"), waiting("top", 25), waiting("ada", 9, "axe")]
        )
    (pairing,) = result.pairings
    assert (pairing.player_a, pairing.player_b, pairing.starts_at) == ("ada", "new", NOW + timedelta(seconds=3))
    assert ([(w.player, w.search_range) for w in result.waiting], result.banned) == ([("top", 150)], ["eve"])


def test_three_meetings_in_the_hour_block_a_fourth_across_kits(ledger):
    ledger.append_many(
        win("a", "b", at=NOW - timedelta(minutes=m), kit=kit) for m, kit in ((60, "x"), (30, "y"), (1, "x"))
    )
    assert pairs(ledger, waiting("a"), waiting("b")) == [("a", "b")]
    ledger.append(win("b", "a", match_id="m", at=NOW - timedelta(minutes=59), kit="z"))
    assert pairs(ledger, waiting("a"), waiting("b")) == []
    ledger.void("m", reason="crash")
    assert pairs(ledger, waiting("a"), waiting("b")) == [("a", "b")]


@pytest.mark.parametrize(
    "text",
    [json.dumps([{"player": p, "since": NOW.isoformat()} for p in "ab"]), "Player;Since\na;2024-01-02\nb;2024-01-02\n"],
)
def test_queue_from_a_file(cli, local, text):
    (pairing,) = cli("matchmake", write("queue", text), "--json").json["pairings"]
    assert (pairing["player_a"], pairing["player_b"]) == ("a", "b")


def line_ups(ledger, *queue):
    return [sorted(map(sorted, p.sides)) for p in ledger.matchmake(queue, at=NOW).pairings]


def in_party(name, *players, seconds=60):
    return [waiting(player, seconds).model_copy(update={"party": name}) for player in players]


def test_teams_are_formed_fairly_and_keep_parties_together(local):
    local.apply_rules(RULES.changed(**{"kits.default.side_size": 2}), retroactive=True)
    local.append_many(veteran(p, r) for p, r in zip("abcdz", [1100, 1090, 1020, 1000, 1900], strict=True))
    assert line_ups(local, *(waiting(p, 60) for p in "abcdz")) == [[["a", "d"], ["b", "c"]]]
    assert line_ups(local, *in_party("x", "a", "b"), waiting("c", 60), waiting("d", 60)) == [[["a", "b"], ["c", "d"]]]
    assert line_ups(local, *(waiting(p, 60) for p in "abc"), waiting("d")) == []  # It accepts 50 points, not 100.
    result = local.matchmake([*in_party("x", *"abc"), waiting("d", 60)], at=NOW)
    assert {w.player for w in result.waiting if "party of 3 is too large" in (w.problem or "")} == set("abc")


@pytest.mark.parametrize("seed", range(30))
def test_every_lobby_is_full_fits_its_sides_and_is_within_everyones_range(local, seed):
    random = Random(seed)
    sides, size = random.choice([(2, 2), (2, 3), (2, 5), (8, 1), (3, 2)])
    local.apply_rules(RULES.changed(sides=sides, side_size=size), retroactive=True)
    points = {f"p{n}": random.choice([1199, random.randrange(900, 1400)]) for n in range(120)}
    local.append_many(veteran(player, rating) for player, rating in points.items())
    players, parties = iter(points), []
    while members := list(islice(players, random.randint(1, size))):
        parties.append((members, random.choice([0, 20, 60])))
    queue = [place for members, seconds in parties for place in in_party(members[0], *members, seconds=seconds)]
    found = line_ups(local, *queue)
    assert found and len(everyone := [p for match in found for side in match for p in side]) == len(set(everyone))
    for match in found:
        assert [len(side) for side in match] == [size] * sides
        inside = [(m, s) for m, s in parties if any(set(m) <= set(side) for side in match)]
        assert sum(len(members) for members, _ in inside) == sides * size
        means = [mean(map(points.get, members)) for members, _ in inside]
        for own, (_, seconds) in zip(means, inside, strict=True):
            assert max(abs(own - other) for other in means) <= min(50 + 5 * seconds, 300) + 1e-9


def test_parties_that_can_never_fit_take_no_quadratic_work(monkeypatch):
    asked, real = [], matchmaking.can_be_filled
    monkeypatch.setattr(matchmaking, "can_be_filled", lambda *arguments: asked.append(1) or real(*arguments))
    duos = [Seeker(1000, n, f"p{n}", "x", 300, (f"q{n}",)) for n in range(3000)]
    assert pair_up(RULES.changed(side_size=3), duos, {}) == []
    assert len(asked) == 3000


@pytest.mark.parametrize(("sides", "size"), [(2, 2), (2, 3), (3, 2), (2, 4)])
def test_match_is_formed_whenever_the_parties_allow_one(sides, size):
    for sizes in (each for count in range(2, 6) for each in product(range(1, size + 1), repeat=count)):
        seekers = [
            Seeker(1000, n, f"p{n}", "x", 50, tuple(f"m{n}-{m}" for m in range(1, s))) for n, s in enumerate(sizes)
        ]
        choices = product(range(sides + 1), repeat=len(sizes))  # The last side is the bench.
        exists = any(all(sum(compress(sizes, map(side.__eq__, c))) == size for side in range(sides)) for c in choices)
        assert bool(pair_up(shaped(sides, size), seekers, {})) == exists, sizes


@cache
def shaped(sides, size):
    return RULES.changed(sides=sides, side_size=size)


def test_held_player_gets_an_opponent_who_can_lift_the_ceiling(local):
    local.append_many([veteran("held", 1199), veteran("near", 1198), veteran("plat", 1240), veteran("far", 1500)])
    assert pairs(local, waiting("near", 9), waiting("held"), waiting("plat")) == [("held", "plat")]
    assert pairs(local, waiting("near", 9), waiting("held"), waiting("far")) == [("near", "held")]
    local.apply_rules(RULES.changed(side_size=2), retroactive=True)
    local.append_many([veteran("high", 1290), veteran("b", 1150)])
    # The fairest sides would put Held beside Plat.
    (match,) = line_ups(local, *(waiting(player, 60) for player in ("held", "plat", "high", "b")))
    assert not any({"held", "plat"} <= set(side) for side in match)


def test_profile_tells_of_a_title_match_only_while_one_is_open(ledger):
    def messages():
        return {"also promotes" in view.player("held").kits[0].ceiling_message for view in (ledger, ledger.replay())}

    ledger.append_many([veteran("held", 1199), veteran("out of reach", 1500)])
    assert messages() == {True}
    ledger.append(veteran("rival", 1499))
    assert messages() == {False}
    ledger.append(win("x", "y", 14))
    assert messages() == {True}
