import csv
import math
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from pytest import approx

from rating_ledger import BadInput, Rules
from tests.model import OPENING, Model
from tests.support import assert_agrees, day, model_of, moves, ratings, simulated, veteran, win, write_events


def plain_elo(games, k):
    """Final ratings, and each game's expected and actual score."""
    rating, forecasts = defaultdict(lambda: 1500.0), []
    for a, b, score in games:
        expected = 1 / (1 + 10 ** ((rating[b] - rating[a]) / 400))
        forecasts.append((expected, score))
        rating[a] += k * (score - expected)
        rating[b] -= k * (score - expected)
    return rating, forecasts


def log_loss(forecasts):
    return -sum(s * math.log(e) + (1 - s) * math.log(1 - e) for e, s in forecasts) / len(forecasts)


def sign(a, b):
    return (1 + (int(a) > int(b)) - (int(a) < int(b))) / 2


@pytest.fixture
def events(local):
    history = simulated(4000, 400, days=60, season_ends=[20], reach=0.4)
    local.import_files(write_events("events.jsonl", history))
    return history


def test_whatif_compares_with_the_model_and_writes_nothing(local, events):
    table, before = {"extends": "tiered", "k": 90, "placement_games": 0}, local.checkpoint()
    result = local.whatif(Rules.parse(table))
    (candidate,), model = result.candidates, Model([OPENING, *events], rules=table)
    old, new = model_of(events).standings(), model.standings()
    gaps = sorted((abs(new[key]["rating"] - old[key]["rating"]) for key in old), reverse=True)
    assert [abs(change.delta) for change in candidate.biggest_movers] == gaps[:10]
    assert candidate.moved == sum(map(bool, gaps)) == sum(bool(change.delta) for change in candidate.changes())
    assert {(m.before, m.after): m.standings for m in candidate.tier_moves} == Counter(
        (old[k]["tier"], new[k]["tier"]) for k in old
    )
    assert [(leader.player, leader.rating) for leader in candidate.top_ten] == [line[1:] for line in model.board()[:10]]
    assert candidate.drift == approx(sum(s["rating"] for s in new.values()) / len(new) - 1000)
    assert candidate.at_ceiling["Gold"] == sum(s["rating"] == 1199 for s in new.values())
    assert (list(candidate.settings), local.checkpoint()) == (["k", "placement_games"], before)


def test_candidates_are_scored_on_the_same_matches(local, events):
    strict = local.rules().changed(min_duration=60)
    common = len(Model([OPENING, *events], rules={"extends": "tiered", "min_duration": 60}).results)
    result = local.whatif("classic", strict)
    assert {summary.quality.matches for summary in [result.current, *result.candidates]} == {common}
    assert {trial.overall.matches for trial in local.sweep({"min_duration": [0, 60]}).trials} == {common}


def test_prediction_scores_equal_an_independent_calculation(local):
    history = [e for e in simulated(1500, 20, kits=["x"], late_share=0) if e.get("ending") in ("win", "draw")]
    local.import_files(write_events("events.jsonl", history))
    games = [(e["player_a"], e["player_b"], {e["player_a"]: 1, None: 0.5}.get(e.get("winner"), 0)) for e in history]
    sweep = local.sweep({"k": [8, 32, 200], "min_duration": [15]}, "classic")
    games = list(zip(games, history, strict=True))
    kept = [game for game, event in games if event["duration"] >= 15]
    split = sweep.current.earlier.matches
    assert split == approx(0.8 * len(kept), abs=2)
    losses = {k: plain_elo(kept, k)[1] for k in (8, 32, 200)}
    assert [trial.settings["k"] for trial in sweep.trials] == sorted(losses, key=lambda k: log_loss(losses[k][:split]))
    for trial in sweep.trials:
        forecasts = losses[trial.settings["k"]]
        decisive = [0.5 if e == 0.5 else (e > 0.5) == s for e, s in forecasts if s != 0.5]
        assert trial.later.log_loss == approx(log_loss(forecasts[split:]))
        assert trial.overall.brier == approx(sum((e - s) ** 2 for e, s in forecasts) / len(forecasts))
        assert trial.overall.accuracy == approx(sum(decisive) / len(decisive))
    favourites = [(max(e, 1 - e), s if e > 0.5 else 1 - s) for e, s in losses[32] if 0.6 <= max(e, 1 - e) < 0.65]
    band = local.whatif(sweep.best.changed(k=32)).candidates[0].calibration[2]
    assert (band.matches, band.actual) == (len(favourites), approx(sum(s for _, s in favourites) / len(favourites)))


def test_sweep_refuses_what_it_cannot_rank(local):
    for grid, message in (({"k": [1]}, "needs rated matches"), ({"k": range(2000)}, "1024"), ({"kk": [1]}, "'kk'")):
        with pytest.raises(BadInput, match=message):
            local.sweep(grid)


def test_rule_change_keeps_imports_and_adjustments_and_can_be_undone(ledger):
    ledger.append_many([veteran("ada", 1100), veteran("ben", 1100), win("ada", "ben")])
    ledger.adjust("ada", 7, reason="lag", at=day(2))
    digest, k32 = ledger.digest(), ledger.rules().changed(k=32)
    assert ledger.apply_rules(k32, at=day(3), dry_run=True).changes == []
    assert moves(ledger.apply_rules(k32, retroactive=True)) == [("ada", 1115, 1123), ("ben", 1092, 1084)]
    assert ledger.apply_rules(k32, retroactive=True).appended == 0
    assert ledger.digest() != digest
    ledger.apply_rules("tiered", retroactive=True)
    ledger.apply_rules("classic", at=day(9), reason="merger")
    assert ledger.digest() != digest == ledger.replay(known_at=ledger.position - 1).digest()
    spans = [(entry.applies, entry.applies_from, entry.applies_until) for entry in ledger.rules_history()]
    assert spans == [(False, None, None), (False, None, None), (True, None, day(9)), (True, day(9), None)]


def test_readers_never_see_a_mix_and_results_meanwhile_are_rated(ledger):
    ledger.append_many(win(f"w{n}", f"l{n}") for n in range(300))
    with ThreadPoolExecutor() as pool:
        changing = pool.submit(
            lambda: [ledger.apply_rules(ledger.rules().changed(k=k), retroactive=True) for k in (10, 20, 30)]
        )
        count = 300
        while not changing.done():
            assert len(set(ratings(ledger).values())) == 2
            ledger.append(win(f"w{count}", f"l{count}"))
            count += 1
        changing.result()
    assert Counter(ratings(ledger).values()) == {1015: count, 985: count}


def test_international_football(cli, real_data):
    path = real_data / "international-football.csv"
    with path.open(encoding="utf-8") as file:
        games = [(r["home_team"], r["away_team"], sign(r["home_score"], r["away_score"])) for r in csv.DictReader(file)]
    rating, forecasts = plain_elo(games, 32)
    cli("init", "--rules", "classic")
    assert [cli("import", path, "--json").json["appended"] for _ in range(2)] == [len(games), 0]
    assert {s["player"]: s["rating"] for s in cli("standings", "--json").json} == approx(rating, abs=1e-6)
    (trial,) = cli("whatif", "--sweep", "k=32", "--json").json["sweep"]["trials"]
    assert trial["overall"]["log_loss"] == approx(log_loss(forecasts), abs=1e-9)


def test_english_league(cli, real_data):
    with (path := real_data / "england-2020-21.csv").open(encoding="utf-8") as file:
        rows = sorted(
            csv.DictReader(file),
            key=lambda row: datetime.strptime(row["Date"].removesuffix("(P)") + "Z", "%a %b %d %Y%z"),
        )
    rating, _ = plain_elo([(row["Team 1"], row["Team 2"], sign(*row["FT"].split("–"))) for row in rows], 32)
    cli("init", "--rules", "classic")
    cli("import", path)
    assert {s["player"]: s["rating"] for s in cli("standings", "--json").json} == approx(rating, abs=1e-6)


def test_replay_under_other_rules_outlives_its_ledger(local, events):
    world = local.replay("classic")
    local.close()
    assert_agrees(world, Model([OPENING, *events], rules={"extends": "classic"}), "sword")
