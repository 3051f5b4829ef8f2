"""Display names, and the reads that in-game commands need."""

from uuid import UUID

import pytest

from rating_ledger import Conflict, NotFound, Rules
from tests.support import day, game, veteran, win

ADA, LEI, NEW = (str(UUID(int=n)) for n in (1, 2, 3))


@pytest.fixture
def named(local):
    local.append_many([veteran(ADA, 1100), veteran(LEI, 1100), *(veteran(f"p{n}", 900 + n) for n in range(9))])
    local.set_names({ADA: "Ada", LEI: "李雷", NEW: "Newt"})
    local.append_many([win(ADA, LEI, 1, "m1"), win(NEW, ADA, 2, "m2", kit="axe"), win(LEI, ADA, 3, "m3", duration=999)])
    return local


def test_chat_uses_names(named):
    assert [each.chat for each in named.append(win(ADA, LEI, 1, "m1")).players] == [
        "Ada: 1100 → 1108 (+8), Gold II.",
        "李雷: 1100 → 1092 (-8), Gold II.",
    ]


@pytest.mark.parametrize(
    "command",
    [
        "statement Ada --vs 李雷",
        "explain m1",
        "log",
        "flags",
        "standings",
        "predict Ada 李雷",
        "whatif --set k=9",
        "void m1 --reason x --dry-run",
        "player 李雷 Ada",
        "changes",
    ],
)
def test_commands_show_names(named, cli, command):
    lines = cli(*command.split()).out.splitlines()
    assert any("李雷" in line for line in lines) and not any(LEI in line and "李雷" not in line for line in lines)


def test_id_wins_a_shared_name_is_refused_and_a_ruling_takes_no_name(ledger):
    ledger.append_many([veteran(player, 1000) for player in (ADA, LEI, "p1", "p2")])
    ledger.set_names({ADA: "Ada", LEI: "p1", "p1": "Twin", "p2": "Twin", "never played": "Ada"})
    assert (ledger.player("Ada").player, ledger.standing("p1").player) == (ADA, "p1")
    with pytest.raises(Conflict, match="2 players are named 'Twin'"):
        ledger.player("Twin")
    with pytest.raises(NotFound):
        ledger.player("ada")
    for ruling in (lambda: ledger.ban("Ada", reason="x"), lambda: ledger.void(player="Ada", reason="x")):
        with pytest.raises(NotFound, match="only ids"):
            ruling()
    found = ledger.players("Ada", "Twin", "nobody", LEI)
    assert (list(found.players), list(found.missing)) == (["Ada", LEI], ["Twin", "nobody"])
    ledger.merge("p2", "p1", reason="same")
    assert ledger.player_id("Twin") == "p1"


def test_recent_matches_span_kits_and_hide_what_the_public_may_not_see(named):
    recent = named.recent_matches("Ada", limit=2, offset=1)
    assert [(m.match_id, m.kit, m.result, m.delta, m.rating) for m in recent.matches] == [
        ("m2", "axe", "loss", None, None),
        ("m1", "default", "win", 8, 1108),
    ]
    assert (recent.total, recent.names) == (3, {ADA: "Ada", LEI: "李雷", NEW: "Newt"})


@pytest.mark.parametrize(("kit", "placement"), [(None, "1/10"), ("default", "0/10")])
def test_around_an_unplaced_player_is_the_end_of_the_board(named, kit, placement):
    board = named.leaderboard(kit, around="Newt", limit=2)
    assert ([entry.player for entry in board.entries], board.absent.placement) == (["p1", "p0"], placement)


def test_board_gives_games_form_and_the_spread_over_tiers(named):
    for result in "WWLDW":
        places = {"W": (1, 2), "L": (2, 1), "D": (1, 1)}[result]
        named.append(game({"players": [ADA], "place": places[0]}, {"players": ["p0"], "place": places[1]}, on=4))
    named.append(veteran("edge", 1000))
    for clocks in ({}, {"at": day(5)}):
        board = named.leaderboard("default", around=ADA, limit=1, tiers=True, **clocks)
        assert (board.entries[0].games, board.entries[0].form) == (207, "WWLDW")
        assert {tier: players for tier, players in board.tiers.items() if players} == {"Silver": 9, "Gold": 3}


def test_season_table_has_divisions_games_peaks_and_a_least_number_of_games(ledger):
    ledger.apply_rules(Rules.preset("tiered").changed(placement_games=1, decay_per_day=0), retroactive=True)
    ledger.append_many([veteran("ada", 1200), veteran("ben", 1200), veteran("cy", 1300), veteran("dee", 1300)])
    ledger.end_season("one", day(1))
    ledger.append_many([win("ada", "ben", 2), win("ben", "ada", 3, "late"), win("cy", "dee", 3)])
    ledger.end_season("two", day(4))
    ledger.void("late", reason="macro")
    table = ledger.season("two", min_games=2)
    assert [(e.rank, e.player, e.rating, e.division, e.season_games, e.peak) for e in table.awarded] == [
        (1, "ada", 1100, "II", 2, 1108),
        (1, "ben", 1100, "II", 2, 1100),
    ]
    assert (table.corrected, ledger.season("two").awarded[0].player) == ([], "cy")


def test_schedule_can_be_moved_and_called_off_and_is_kept_once(ledger, cli, target):
    def scheduled(*options, status=0):
        cli("season", "schedule", "spring", *options, "--db", target, status=status)
        return [each.ends_at.year for each in ledger.schedule()]

    assert [scheduled("--at", at) for at in ("2100-01-01", "2100-01-01", "2101-01-01")] == [[2100], [2100], [2101]]
    assert (scheduled("--at", "2020-01-01", status=2), scheduled("--cancel"), ledger.position) == ([2101], [], 4)
    scheduled("--at", "now")
    assert [ledger.end_due_seasons().appended for _ in range(2)] == [1, 0]
    assert scheduled("--at", "2100-01-01", status=2) == []
    ledger.retract(6, reason="too soon")
    assert (ledger.end_due_seasons().appended, scheduled("--at", "2100-01-01")) == (0, [2100])


def test_name_cannot_forge_a_line_of_chat(named):
    named.set_names({ADA: "x\n[Server] \x1b\u202ehi"})
    assert named.append(win(ADA, LEI, 1, "m1")).players[0].chat.startswith("x [Server]   hi: 1100")


def test_player_who_has_a_name_and_no_match_is_unplaced(named, cli):
    named.set_names({"fresh": "Fresh"})
    assert (named.leaderboard("default", around="fresh").absent.placement, named.recent_matches("fresh").total) == (
        "0/10",
        0,
    )
    assert LEI in cli("name", "李雷", "Bruce", status=2).err
