"""What takes short cuts in a long history: explanations that begin partway, and statements thinned for a chart."""

import pytest

from rating_ledger import BadInput, Ledger, Rules, parse_event
from rating_ledger.adapters import engines
from rating_ledger.projections.tape.sizes import Sizes
from tests.model import OPENING, Model
from tests.simulator import assert_result
from tests.support import day, model_of, simulated, using_engine, veteran, win, write_events

SMALL_PIECES = Sizes(chunk_rows=8, newest_chunk_rows=2)
# Close tiers and quick idling make title matches common, and those look beyond a match's own players.
TIERS = [{"name": str(start), "from": start} for start in (0, *range(1010, 1200, 10))]
CLOSE_TIERS = {"extends": "tiered", "tiers": TIERS, "inactive_after_days": 2, "k": 16, "returning_games": 0}


@pytest.mark.parametrize("compiled", [False, True], ids=["uncompiled", "compiled"])
def test_every_explanation_agrees_with_the_model(compiled):
    events = simulated(900, 12, kits=["sword"], days=90, season_ends=[50], void_share=0.03, late_share=0.3, reach=0.5)
    log = [OPENING | {"rules": CLOSE_TIERS}]
    log += [event | {"event_id": str(n)} if "reason" in event else event for n, event in enumerate(events)]
    with Ledger.open("ratings.db", rules=Rules.parse(CLOSE_TIERS), sizes=SMALL_PIECES) as ledger:
        ledger.import_files(write_events("first.jsonl", log[1:700]))
        for event in log[700:]:
            ledger.append(parse_event(event))
        model, titles, changed = Model(log), 0, 0
        with using_engine(engines.compiled() if compiled else engines.UNCOMPILED):
            for index, (match_id, (position, _)) in enumerate(model.matches.items()):
                explanation = ledger.explain(match_id)
                assert_result(explanation.now.players, model.results.get(match_id, {}))
                if index % 25 == 0:
                    assert_result(explanation.first.players, Model(log[:position]).results.get(match_id, {}))
                titles += any(player.title_match for player in explanation.now.players)
                changed += explanation.has_changed
        assert titles > 3 and changed and ledger.verify().ok


@pytest.mark.parametrize(("on", "after"), [(13.5, 1199), (14.5, 1207)], ids=["active", "idle"])
def test_title_match_is_explained_by_a_player_far_back_on_the_tape(on, after):
    with Ledger.open("ratings.db", sizes=SMALL_PIECES) as ledger:
        ledger.append_many(win("x", "y", -100 + n / 10, duration=1) for n in range(200))
        ledger.append(veteran("platinum", 1250))
        ledger.append_many(win("x", "y", 1 + n / 10, duration=1) for n in range(60))
        ledger.append_many([veteran("ada", 1199, 13), veteran("ben", 1199, 13), win("ada", "ben", on, "title")])
        ledger.rebuild()
        explanation = ledger.explain("title")
    assert explanation.first.players[0].after == explanation.now.players[0].after == after


def test_pages_are_not_sealed_into_a_chunk_from_before_a_season_end():
    with Ledger.open("ratings.db", sizes=SMALL_PIECES._replace(chunk_rows=100)) as ledger:
        ledger.append_many(veteran(f"p{n}", 1100) for n in range(60))
        ledger.end_season("spring", day(1))
        for n in range(12):
            ledger.append(win("p0", "p1", 2 + n, f"m{n}"))
        assert [player.before for player in ledger.explain("m0").now.players] == [1050, 1050]
        assert ledger.verify().ok


@pytest.mark.parametrize("voided", [0, 31])
def test_thinned_statement_keeps_the_latest_lines_the_rating_and_the_peak(local, voided):
    events = [event for event in simulated(1500, 4, kits=["sword"], days=40, void_share=0) if "type" not in event]
    local.import_files(write_events("events.jsonl", events))
    own = [event["match_id"] for event in events if "p0" in (event["player_a"], event["player_b"])]
    voids = [{"type": "MatchVoided", "match_id": name, "reason": "macro use"} for name in own[len(own) - voided :]]
    local.append_many(map(parse_event, voids))
    results = model_of([*events, *voids]).results
    ratings = {match_id: players["p0"][1] for match_id, players in results.items() if "p0" in players}

    (thin,) = local.statements("p0", most_lines=40)
    shown = {line.match_id: line.rating for line in thin.lines if line.kind == "match"}
    assert len(thin.lines) <= 45 < len(ratings) and shown.items() <= ratings.items()
    assert [line.match_id for line in thin.lines[-10:]] == own[-10:]
    assert (thin.rating, thin.peak) == ([*ratings.values()][-1], max(ratings.values()))
    for options in ({"most_lines": 0}, {"most_lines": 40, "vs": "p1"}, {"most_lines": 40, "since": 2}):
        with pytest.raises(BadInput, match="most_lines"):
            local.statements("p0", **options)


def test_explanation_that_reaches_back_over_a_season_end_resets_once(target):
    with Ledger.open(target, sizes=SMALL_PIECES) as ledger:
        ledger.append_many([veteran("ada", 1100), veteran("ben", 1100), *(win(f"p{n}", "q", 1) for n in range(200))])
        ledger.append_many(win(f"x{n}", f"y{n}", 2, f"before{n}") for n in range(20))
        ledger.end_season("one", day(3))
        ledger.append_many([*(win(f"x{n}", f"y{n}", 4) for n in range(20)), win("ada", "ben", 5, "after")])
        ledger.void("before0", reason="lag")
        assert [(each.before, each.after) for each in ledger.explain("after").first.players] == [
            (1050, 1058),
            (1050, 1042),
        ]
