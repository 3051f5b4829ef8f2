"""Matches of any number of sides: their shapes, and all that a duel has, through each interface.

Under `tiered`, newcomers start at 1000 with a K of 40, so an even match is worth 20.
"""

import io
import json

import pytest
from fastapi.testclient import TestClient

from rating_ledger import BadInput, Conflict, Ledger, MatchFinished, Side, parse_event
from rating_ledger.adapters.http.app import create_app
from tests.support import as_json, day, game, moves, ratings, veteran, win, write, write_events

BASE = {"match_id": "m", "at": "2024-01-02T00:00:00Z"}
DUEL = {"player_a": "a", "player_b": "b"}


def side(players, **facts):
    return {"players": players.split(), **facts}


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"sides": [side("a b", place=1)]}, "sides: a match needs two or more"),
        ({"sides": [side("a b", place=1), side("c a", place=2)]}, "sides: 'a' is named twice"),
        ({"sides": [side("a", place=1), side("", place=2)]}, "sides: one of them has no players"),
        ({"sides": [side("a", place=1), side("b"), side("c")]}, "sides: only 1 of 3 have a place. Give one to every"),
        ({"sides": [side("a", place=1, score=3), side("b", place=2)]}, "sides: only 1 of 2 have a score"),
        ({"sides": [side("a"), side("b")]}, "sides: no result"),
        ({"sides": [side("a", place=1), side("b", place=2)], "ending": "draw"}, "ending: a draw has equal places"),
        ({"sides": [side("a", score=1), side("b", score=1)], "ending": "win"}, "ending: all sides are level"),
        ({"sides": [side("ada", place=1, left=["adda"]), side("b", place=2)]}, "sides.0: left: 'adda'.*mean 'ada'"),
        ({"sides": [side("a", place=1), side("b", plase=2)]}, "sides.1.plase: unknown field. Did you mean 'place'"),
        ({"sides": [{"players": "a,b", "place": 1}]}, "sides.0.players: give a list"),
        ({"sides": [side("a", place=1), side("b", place=2)], **DUEL}, "player_a: give either sides"),
        ({"sides": [side("a c", place=1), side("b", place=2)], "winner": "a"}, "winner: give either sides"),
        ({"sides": [side("a c", place=1), side("b", place=2)], "damage_a": 3}, "damage_a: only a duel"),
        ({"sides": [side(f"a{n} b{n}", place=n) for n in range(501)]}, "sides: 1,002 players are too many"),
        ({"sides": [side(f"a{n}", place=n) for n in range(1001)]}, "sides: too many. Give at most 1,000"),
        ({"sides": [["a"], ["b"]]}, "sides.0: give an object with players, place"),
        (
            {"sides": [side("a", place=1), side("b", place=1)], "ending": "timeout", "damage_a": 1, "damage_b": 9},
            "damage decides",
        ),
        ({**DUEL, "score_a": 1}, "score_a, score_b: give both"),
        ({"winner": "a"}, "player_a: missing.*or sides"),
    ],
)
def test_bad_line_up_is_refused_by_field(facts, message):
    with pytest.raises(BadInput, match=message):
        parse_event(BASE | facts)


@pytest.mark.parametrize(
    ("sides", "ending", "duel"),
    [
        ([side("a", place=7), side("b", place=3)], None, {"winner": "b"}),
        ([side("a", place=1), side("b", place=1)], None, {"ending": "draw"}),
        ([side("a", score=-1), side("b", score=-4)], None, {"score_a": -1, "score_b": -4}),
        ([side("a", score=2), side("b", score=2)], None, {"score_a": 2, "score_b": 2}),
        ([side("a", score=2), side("b", score=5)], "timeout", {"ending": "timeout", "score_a": 2, "score_b": 5}),
        ([side("a", place=1, score=0), side("b", place=2, score=9)], None, {"winner": "a", "score_a": 0, "score_b": 9}),
        ([side("a", place=1), side("b", place=2, left=[])], "disconnect", {"ending": "disconnect", "winner": "a"}),
        ([side("a"), side("b")], "aborted", {"ending": "aborted", "neutral": False}),
    ],
)
def test_duel_in_either_spelling_is_one_match(local, sides, ending, duel):
    local.append(parse_event(BASE | {"sides": sides, "ending": ending}))
    assert local.append(parse_event(BASE | DUEL | duel)).duplicate
    assert (
        as_json(local.events(after=1)[0].event).keys() >= DUEL.keys() and local.events(after=1)[0].event.sides is None
    )


def test_duel_is_read_back_with_no_new_field(local, cli):
    local.append(MatchFinished(**BASE, sides=[Side(players=["a"], place=1), Side(players=["b"], place=2)]))
    fields = "type match_id at kit player_a player_b ending winner duration damage_a damage_b meta"
    assert list(cli("log", "--json").json[1]["event"]) == fields.split()


def test_duel_with_a_leaver_keeps_both_spellings_and_can_be_sent_as_it_is_read(local):
    local.append(game(side("a", place=1, left=["a"]), "b", duration=2))
    read = as_json(local.events(after=1)[0].event)
    assert (read["player_a"], read["winner"], read["sides"][0]["left"]) == ("a", "a", ["a"])
    assert local.append(parse_event(read)).duplicate and ratings(local) == {"a": 980, "b": 980}


def test_receipt_lists_players_as_reported_and_a_changed_result_is_a_conflict(ledger):
    receipt = ledger.append(game(side("cy dee", score=3), side("ada ben", score=9), match_id="m"))
    assert [(p.player, p.change) for p in receipt.players] == [("cy", -20), ("dee", -20), ("ada", 20), ("ben", 20)]
    with pytest.raises(Conflict, match="different sides"):
        ledger.append(game(side("cy dee", score=3), side("ada ben", score=2), match_id="m"))


def test_ban_voids_a_teams_win_for_all_in_it_and_spares_a_shared_first_place(ledger):
    tied = side("eve", place=1), side("x", place=1), side("y", place=2)
    ledger.append_many([game("eve ada", "ben cy", match_id="won"), game("dee", "eve fay", on=2), game(*tied, on=3)])
    preview = ledger.ban("eve", reason="aura", void_since=day(0), dry_run=True)
    assert (preview.matches, {"ada", "ben", "cy"} <= set(preview.notify)) == (["won"], True)
    assert ledger.ban("eve", reason="aura", void_since=day(0)).changes == preview.changes
    assert "ada" not in ratings(ledger) and ratings(ledger, known_at=2)["ada"] == 1020


def test_correction_names_a_winner_a_draw_or_new_sides(local, cli):
    local.append(game("a b", "c d", "e f", match_id="m"))
    assert moves(local.correct("m", {"winner": "f"}, reason="x"))[0] == ("e", 980, 1020)
    assert ratings(local) == dict(zip("abcdef", [1000, 1000, 980, 980, 1020, 1020], strict=True))
    local.correct("m", {"ending": "draw"}, reason="x")
    assert set(ratings(local).values()) == {1000}
    cli("correct", "m", "--side", "a", "--side", "z", "--reason", "it was a duel")
    assert ratings(local) == {"a": 1020, "z": 980}
    with pytest.raises(BadInput, match="winner: 'q' did not play"):
        local.correct(local.append(game("a b", "c")).match_id, {"winner": "q"}, reason="x")


@pytest.mark.parametrize(
    ("record", "correct", "expected"),
    [
        ("a b --score-a 5 --score-b 3", "--score-b 6", {"a": 980, "b": 1020}),
        ("a b --score-a 5 --score-b 3", "--scores 4,4", {"a": 1000, "b": 1000}),
        ("a b --winner a --score-a 3 --score-b 5", "--score-b 6", {"a": 1020, "b": 980}),
        ("a b --winner a", "--score-a 1 --score-b 2", {"a": 1020, "b": 980}),
        ("a b --winner a --duration 5", "--left a", {"a": 980, "b": 980}),
        ("--side a --side b --left b --duration 5", "--player-b c", {"a": 1020, "c": 980}),
        ("--side a --side b --left b --duration 5", "--left=", {}),
        ("--side a --side b --scores 5,3 --left a", "--score-a 2", {"a": 980, "b": 1020}),
        ("--side a,b --side c --scores 5,3", "--scores 1,3", {"a": 980, "b": 980, "c": 1020}),
        ("--side a --side b --side c", "--places 2,2,1", {"a": 990, "b": 990, "c": 1020}),
    ],
)
def test_correction_changes_only_what_it_names(cli, local, record, correct, expected):
    cli("record", *record.split(), "--id", "m")
    cli("correct", "m", *correct.split(), "--reason", "x")
    assert ratings(local) == expected


def test_record_takes_sides_places_scores_and_leavers(cli):
    def changes(*options):
        return [p["change"] for p in cli("record", *options, "--kit", len(options), "--json").json["players"]]

    teams = "--side", 'ada,"Roe, Ilka"', "--side", "cy, dee"
    assert changes(*teams) == [20, 20, -20, -20]
    assert changes(*teams, "--scores", "-3,2") == [-20, -20, 20, 20]
    assert changes(*teams, "--side", "eve", "--places", "1,1,3") == [10, 10, 10, 10, -20]
    assert changes(*teams, "--left", "Roe, Ilka".join('""'), "--duration", 1, "--neutral") == [20, -20, -20, -20]
    for options, message in [(["--scores", "1"], "give 2 numbers"), (["--left", "cyy"], "Did you mean 'cy'")]:
        assert message in cli("record", *teams, *options, status=2).err


@pytest.mark.parametrize("indent", [None, 2])
def test_file_of_one_team_match_is_not_read_as_a_list_of_sides(local, indent):
    assert local.import_files(write("one.json", json.dumps(as_json(game("a b", "c d")), indent=indent))).appended == 1


def test_event_file_keeps_a_duels_scores(local):
    local.import_files(write_events("scores.jsonl", [BASE | DUEL | {"score_a": 3, "score_b": 1, "meta": {"map": "x"}}]))
    assert (
        as_json(local.events(after=1)[0].event).items() >= {"winner": "a", "score_a": 3, "meta": {"map": "x"}}.items()
    )


def test_statement_says_with_whom_and_against_whom(local, cli):
    local.append_many([game("ada ben", "cy dee"), game("cy", "ada", "eve", on=2)])
    statement = local.statement("ada", vs="eve")
    assert [(x.result, x.place, x.teammates, x.opponents) for x in statement.lines] == [
        ("win", 1, ("ben",), ("cy", "dee")),
        ("loss", 2, (), ("cy", "eve")),
    ]
    versus = statement.head_to_head, statement.against("cy")
    assert [(each.wins, each.losses) for each in versus] == [(1, 0), (1, 1)]
    shown = cli("statement", "ada").out
    assert "with ben, beat cy and dee" in shown and "took place 2 against cy and eve" in shown
    assert "cy; dee" in cli("statement", "ada", "--csv", "-").out


def test_flags_see_teams(local):
    local.append_many([veteran("ada", 1195), veteran("top", 1250), veteran("ben", 1100), veteran("cy", 1100)])
    local.append(game("ada ben", side("top cy", place=2, left=["cy"]), duration=3, match_id="quit"))
    local.append_many(game("a b", "c d", on=2 + n / 1000, match_id=f"r{n}") for n in range(4))
    assert {(flag.kind, flag.match_id) for flag in local.flags()} == {
        ("disconnect_promotion", "quit"),
        ("rematch", "r3"),
    }


def test_forgetting_reaches_sides_and_leavers(local):
    local.append_many([game(side("secret ada", place=1, left=["secret"]), "b c"), win("secret", "b", 2)])
    local.export(out := io.BytesIO(), forget="secret")
    assert b"secret" not in out.getvalue()
    with Ledger.restore(write("export.jsonl", out.getvalue()), "new.db") as restored:
        assert restored.verify().ok and sorted(ratings(restored).values()) == sorted(ratings(local).values())


def test_largest_match_goes_over_http_and_onto_the_pages(local):
    sides = [side(f"{n:036}", place=n) for n in range(1000)]
    with TestClient(create_app(local, ticks=False)) as client:
        headers = {"Authorization": f"Bearer {local.create_token('ingest')[1]}"}
        receipt = client.post("/v1/events", json=BASE | {"sides": sides}, headers=headers).json()
        assert [receipt["players"][n]["change"] for n in (0, 499, 999)] == [20, 0, -20]
        assert "1000 players on 1000 sides" in client.get("/match?id=m").text
        assert "and 995 more" in client.get(f"/player?id={0:036}").text
