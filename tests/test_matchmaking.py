import json
from datetime import timedelta
from random import Random

import pytest
from freezegun import freeze_time

from rating_ledger import Rules, Waiting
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
