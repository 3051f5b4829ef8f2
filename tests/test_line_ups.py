"""Predicting a line-up, and finding the fairest one."""

from itertools import product
from random import Random
from statistics import mean

import pytest
from fastapi.testclient import TestClient
from pytest import approx

from rating_ledger import BadInput, Ledger, Rules
from rating_ledger.adapters.http.app import create_app
from rating_ledger.domain.balancing import Group, fairest
from rating_ledger.domain.settings import settings_of
from tests.support import day, veteran

ELO, OPENSKILL = (settings_of(Rules.preset(name)).model for name in ("classic", "openskill"))


def test_prediction_has_the_chances_and_the_ladders_own_stakes(ledger):
    ledger.append_many([veteran("ada", 1195), veteran("ben", 1045), veteran("cy", 1000)])
    first, second = ledger.predict([["ada", "ben"], ["cy", "new"]], at=day(1)).sides
    # 120 points ahead, E is 0.666. With a K of 16 that is +5 or -11, but Ada's ceiling is 4 away.
    assert (first.chance, second.chance, second.expected_place) == approx((0.666, 0.334, 1.666), abs=1e-3)
    assert [(p.win, p.draw, p.loss) for p in first.players] == [(4, 0, -11), (5, 0, -11)]
    assert [(p.player, p.games, p.win, p.loss) for p in second.players] == [("cy", 200, 11, -5), ("new", 0, 27, -13)]
    assert ledger.position == 4


def test_chances_of_many_sides_add_up(local):
    local.append_many([veteran("a", 1400), veteran("b", 1000), veteran("c", 1000)])
    chances = [side.chance for side in local.predict([["a"], ["b"], ["c"]], at=day(1)).sides]
    assert chances == approx([10 / 12, 1 / 12, 1 / 12])  # 400 points are odds of ten to one.


def test_prediction_knows_whether_a_title_is_open(local):
    """After 14 days the rival is idle, and the players return with a K of 32."""
    local.append_many([veteran("a", 1199), veteran("b", 1199), veteran("rival", 1300)])
    assert [local.predict([["a"], ["b"]], at=day(n)).sides[0].players[0].win for n in (13, 14)] == [0, 16]


def gap(model, groups, split, head_start):
    sums = [(sum(groups[i].total for i in side), sum(groups[i].size for i in side)) for side in split]
    strengths = [
        total / (size if model is ELO else 1) + (0 if n else head_start) for n, (total, size) in enumerate(sums)
    ]
    return max(strengths) - min(strengths)


@pytest.mark.parametrize("seed", range(60))
def test_balance_equals_trying_every_split(seed):
    random = Random(seed)
    model, sides = random.choice([ELO, OPENSKILL]), random.choice([2, 2, 3, 4])
    sizes = [random.choice([1, 1, 1, 2, 3]) for _ in range(random.randint(sides, {2: 13, 3: 9, 4: 7}[sides]))]
    while sum(sizes) > 16:
        sizes.pop()
    groups, head_start = [Group(n, n * random.uniform(800, 2200)) for n in sizes], random.choice([0, 60]) * (sides == 2)
    gaps = []
    for choice in product(range(sides), repeat=len(groups)):
        split = [[i for i, chosen in enumerate(choice) if chosen == side] for side in range(sides)]
        counts = [sum(sizes[i] for i in side) for side in split]
        if max(counts) - min(counts) <= 1:
            gaps.append(gap(model, groups, split, head_start))
    found = fairest(model, groups, sides, head_start)
    assert (found and gap(model, groups, found, head_start)) == (approx(min(gaps)) if gaps else None)
    assert not found or sorted(i for side in found for i in side) == list(range(len(groups)))


@pytest.mark.parametrize(("players", "sides", "most"), [(20, 2, 0.5), (100, 2, 0.1), (100, 25, 40), (1000, 4, 0.1)])
def test_balance_is_close_beyond_sixteen(players, sides, most):
    random = Random(1)
    sizes = [2] * (players // 10) + [1] * (players - players // 5)
    groups = [Group(n, n * random.gauss(1500, 300)) for n in sizes]
    split = fairest(ELO, groups, sides, 0)
    assert {sum(sizes[i] for i in side) for side in split} == {players // sides}
    assert gap(ELO, groups, split, 0) < most


def test_balance_through_each_interface(local, cli):
    points = dict(zip("abcdef", [1500, 1400, 1300, 1200, 1100, 700], strict=True))
    local.append_many(veteran(player, rating, at=day(0)) for player, rating in points.items())
    request = {"players": list("cdef"), "parties": [["a", "b"]], "at": day(1).isoformat()}
    with TestClient(create_app(local, ticks=False)) as client:
        headers = {"Authorization": f"Bearer {local.create_token('ingest')[1]}"}
        answers = [client.post("/v1/balance", json=request, headers=headers).json()]
        crowd = {"sides": [[f"p{n}"] for n in range(20)]}
        assert client.post("/v1/predict", json=crowd, headers=headers).json()["sides"][0]["chance"] == approx(0.05)
    answers.append(cli("balance", *"abcdef", "--party", "a,b", "--at", "2024-01-02", "--json").json)
    for answer in answers:
        assert sorted(sorted(p["player"] for p in side["players"]) for side in answer["sides"]) == [
            list("abf"),
            list("cde"),
        ]
        assert [side["strength"] for side in answer["sides"]] == [mean(points.values())] * 2
    assert "50.0%" in cli("predict", "--side", "a,b,f", "--side", "c,d,e", "--at", "2024-01-02").out


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ledger: ledger.predict(["ada", "ben"]), "sides: give a list of players"),
        (lambda ledger: ledger.predict([["a", "b"]]), "two or more"),
        (lambda ledger: ledger.predict([["a"], ["a"]]), "named twice"),
        (lambda ledger: ledger.balance(["a", "b"], sides=3), "There are 3 for 2 players"),
        (lambda ledger: ledger.balance([], parties=[["a", "b"], ["b", "c"]]), "parties: 'b' is named twice"),
        (lambda ledger: ledger.balance(["d"], parties=[["a", "b", "c"]]), "Split a party"),
    ],
)
def test_bad_line_up_is_refused(call, message):
    with Ledger.open("ratings.db") as ledger, pytest.raises(BadInput, match=message):
        call(ledger)
