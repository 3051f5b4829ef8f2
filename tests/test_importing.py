import csv
import gzip
import json
import re
import subprocess
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest

from rating_ledger import BadInput, Ledger, RatingsOptions, ReadOptions, RowsRefused, Work, parse_event
from rating_ledger.projections.tape.sizes import Sizes
from tests.support import (
    COMMAND,
    HERE,
    assert_agrees,
    day,
    model_of,
    ratings,
    simulated,
    wait_until,
    win,
    write,
    write_events,
)

SAMPLES = HERE / "imports"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
CLEAN = (SAMPLES / "clean.csv").read_text(encoding="utf-8")
ROWS = list(csv.DictReader(CLEAN.splitlines()))


def only_match(ledger, text, **options):
    ledger.import_files(write("one.csv", text), options=ReadOptions(**options))
    return ledger.events(after=1)[0].event


@pytest.mark.parametrize(
    "sample", sorted(p.name for p in SAMPLES.iterdir() if not p.name.startswith(("refuse", "expected")))
)
def test_sample_gives_the_same_ratings_once(cli, local, sample):
    maps = ["--map", "at=ended", "--map", "winner=won.id", "--map", "loser=lost.id"] * (sample == "nested.jsonl")
    counts = [cli("import", SAMPLES / sample, *maps, "--json").json for _ in range(2)]
    skipped = int(sample == "two-scores.csv")
    assert [(c["appended"], c["duplicates"], c["skipped"], c["position"]) for c in counts] == [
        (6, 0, skipped, 7),
        (0, 6, skipped, 7),
    ]
    assert ratings(local) == EXPECTED


@pytest.mark.parametrize(
    ("sample", "message"),
    [("refuse-winner-is-neither.csv", r"csv:3: .*Did you mean 'Zoë'"), ("refuse-day-or-month.csv", "--date-format")],
)
def test_sample_is_refused_with_nothing_stored(cli, local, sample, message):
    assert re.search(message, cli("import", SAMPLES / sample, status=2).err)
    assert local.position == 1


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Games")
    for row in [
        ["Club ladder"],
        [],
        ["Date", "Winner", "Loser"],
        *([date.fromisoformat(r["date"]), r["winner"], r["loser"]] for r in ROWS),
    ]:
        sheet.append(row)
    book.save("book.xlsx")
    return Path("book.xlsx").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        workbook,
        lambda: gzip.compress(CLEAN.encode()),
        lambda: json.dumps(ROWS),
        lambda: json.dumps({"club": {"name": "x"}, "matches": ROWS}, indent=2),
        lambda: "\ufeff" + "\r\n".join(map(json.dumps, ROWS)),
        lambda: "sep=|\r" + CLEAN.replace(",", " | ").replace("\n", "\r"),
        lambda: CLEAN.replace("ë", "e\u0308", 2) + "date,winner,loser\n",
    ],
    ids=["xlsx", "gzip", "json", "wrapped", "json-lines", "bars", "decomposed"],
)
def test_other_containers(local, content):
    local.import_files(write("input", content()))
    assert ratings(local) == EXPECTED


def test_standard_input(local):
    subprocess.run(
        [*COMMAND, "import", "-"], input=gzip.compress(CLEAN.encode()), check=True, stdout=subprocess.DEVNULL
    )
    assert ratings(local) == EXPECTED


def test_other_encodings_must_be_named(local):
    with pytest.raises(BadInput, match="--encoding"):
        local.import_files(write("latin.csv", CLEAN.encode("cp1252")))
    local.import_files("latin.csv", options=ReadOptions(encoding="cp1252"))
    assert ratings(local) == EXPECTED


@pytest.mark.parametrize(
    ("cell", "options", "expected"),
    [
        ("13 March 2025 6:30 PM", {}, "2025-03-13T18:30Z"),
        ("2025/03/04", {}, "2025-03-04T00:00Z"),
        ("1741890600", {}, "2025-03-13T18:30Z"),
        ("1741890600000", {"timezone": "Asia/Tokyo"}, "2025-03-13T18:30Z"),
        ("45729.75", {}, "2025-03-13T18:00Z"),
        ("Thu Mar 13 2025 19:30:00 GMT+0100 (CET)", {}, "2025-03-13T18:30Z"),
        ("2025-07-01 12:00", {"timezone": "Europe/Oslo"}, "2025-07-01T10:00Z"),
        ("03/04/2025 18:30", {"date_format": "day-first"}, "2025-04-03T18:30Z"),
        ("03/04/2025", {"date_format": "mdy"}, "2025-03-04T00:00Z"),
        ("25-03-04", {"date_format": "yy-mm-dd"}, "2025-03-04T00:00Z"),
        ("25.03.04", {"date_format": "%y.%m.%d"}, "2025-03-04T00:00Z"),
        ("1872-11-30", {}, "1872-11-30T00:00Z"),
    ],
)
def test_date_spellings(local, cell, options, expected):
    assert only_match(local, f"date,winner,loser\n{cell},a,b\n", **options).at == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("columns", "cells", "winner"),
    [
        ("winner", "home", "x"),
        ("winner", "2", "y"),
        ("winner", "Black", "y"),
        ("winner", "Draw", None),
        ("loser", "x", "y"),
        ("result", "A", "y"),
        ("result", "0,5", None),
        ("result", "½-½", None),
        ("result", "0-1", "y"),
        ("score", "10 : 9", "x"),
        ("score1;score2", "2,5;10", "y"),
    ],
)
def test_ways_to_say_who_won(local, columns, cells, winner):
    match = only_match(
        local, f"Date;Time;White;Black;{columns};Duration\n2025-03-13 00:00:00;18:30;x;y;{cells};1:05,5\n"
    )
    assert (match.winner, match.at.hour, match.duration) == (winner, 18, 65.5)


def test_player_whose_id_looks_like_a_side_is_the_player(local):
    assert only_match(local, "date,player 1,player 2,winner\n2025-03-13,2,1,1\n").winner == "1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,timestamp,winner,loser\n", "at could be 'date' or 'timestamp'. Choose with --map at=COLUMN"),
        ("where,who\n1,2\n", "no column for at, player_a, player_b"),
        ("date,winner,loser\n13/03/2025,a,b\n03/14/2025,a,b\n", "on line 2 has the day first"),
        ("date,winner,loser\nMarch 2025,a,b\n", ":2: at: 'March 2025' is not a date"),
        ("date,winner,loser\n2025-03-13 10:00 EST,a,b\n", "EST names more than one zone"),
        ("date,winner,loser\n2025-03-13,Smith, J,b\n", "4 cells under 3 headings"),
        ('date,winner,loser,note\n2025-03-13,a,b,"oops\n2025-03-14,a,b,\n', "stray quotation mark"),
        ("date,home,away,score,result\n2025-03-13,a,b,2-1,L\n", "score and result disagree"),
        ("date,home,away,score1,score2\n2025-03-13,a,b,2,\n", "score_b: '' is not a number"),
        ("date,home,away,winner\n2025-03-13,a,b,\n", "winner: empty"),
        ("date,p1,p2,winner\n2025-03-13,7,9,2\n", "'2' is neither '7' nor '9'"),
        ("date,winner,loser\n2025-03-13,draw,b\n", "'draw' is not a player"),
        ("date,winner,loser\n2025-03-13,a,NULL\n", "player_b: empty"),
        ("date,winner,loser,score\n2025-03-13,a,b,1-1\n", "disagrees with the winner"),
        ("date,kit,winner,loser\n2025-03-13,axe,a,b\n2025-03-14,AXE,a,b\n", "kit 'AXE' is 'axe' on line 2"),
        ("date,winner,loser\n25-03-01,a,b\n", "year first or last"),
        ("id,date,winner,loser\n1,2025-03-13,a,b\n1,2025-03-13,b,a\n", "came earlier in this import"),
        (json.dumps({"2024": ROWS, "2025": ROWS}), "Choose one with --sheet"),
        (
            '{"match_id": "m", "at": "2025-03-13", "player_a": "a", "player_b": "b", "winner": "a"}\n{oops\n',
            ":2: not valid JSON",
        ),
    ],
)
def test_ambiguity_is_refused_with_its_cause(local, text, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        local.import_files(write("input", text))
    assert local.position == 1


@pytest.mark.parametrize("order", [1, -1], ids=["oldest-first", "newest-first"])
def test_grown_file_adds_only_what_is_new(local, order):
    header, *rows = CLEAN.splitlines()
    rows.insert(0, "2025-03-01,x,y")
    added = [local.import_files(write("m.csv", "\n".join([header, *rows[:n][::order]]))).appended for n in (2, 4, 7)]
    assert (added, ratings(local)) == ([2, 2, 3], EXPECTED | {"x": 1020, "y": 980})


def test_edited_result_is_a_conflict_unless_the_source_differs(local):
    local.import_files(write("a.csv", CLEAN))
    with pytest.raises(RowsRefused, match=r"b\.csv:7: .* use `correct`"):
        local.import_files(write("b.csv", CLEAN.replace("21,Ben,Åke", "21,Åke,Ben")))
    assert local.import_files("b.csv", options=ReadOptions(source="juniors")).appended == 6


def test_rejects_can_be_mended_and_imported(local):
    text = "date,p1,p2,winner\n13/03/2025,=a,b,=a\n13/03/2025,=a,b,bb\n13/03/2025,=a,b,b\n04/03/2025,c,d,cc\n"
    options = ReadOptions(kit="axe", timezone="Asia/Tokyo")
    with pytest.raises(RowsRefused) as refusal:
        local.import_files(write("m.csv", text), options=options)
    assert [problem.line for problem in refusal.value.problems] == [3, 5]
    report = local.import_files("m.csv", options=options, skip_invalid=True)
    assert (report.appended, report.skipped) == (2, 2)
    rejects = Path(report.readings[0].rejects_file).read_text(encoding="utf-8")
    assert "2025-03-03T15:00:00Z" in rejects and ",=a" not in rejects
    assert local.import_files(write("mended.csv", rejects.replace(",bb,", ",b,").replace(",cc,", ",c,"))).appended == 2
    again = local.import_files(write("m.csv", text.replace("bb", "b").replace("cc", "c")), options=options)
    assert (again.appended, again.duplicates) == (0, 4)


def test_conflict_at_the_end_of_a_large_file_stores_nothing():
    events = simulated(25_000)
    with Ledger.open("x.db", sizes=Sizes(batch_events=100)) as ledger, pytest.raises(RowsRefused, match="duration"):
        try:
            ledger.import_files(write_events("events.jsonl", [*events, events[0] | {"duration": 999}]))
        finally:
            assert ledger.position == 1


def test_live_results_get_in_during_an_import(target):
    events, live = simulated(600, void_share=0.02), []
    with Ledger.open(target, sizes=Sizes(batch_events=200)) as ledger:

        def meanwhile(stage, *_):
            if stage == "Storing":
                live.append(ledger.append(win("x", "y", 400 + len(live))))

        ledger.import_files(write_events("events.jsonl", events), work=Work(meanwhile))
        assert live[0].position == 202 and live[0].players[0].after == 1020
        assert ledger.verify().ok and ledger.position > 900


def test_match_that_another_writer_stores_during_an_import_is_not_doubled(local):
    def meanwhile(stage, *_):
        if stage == "Checking":
            local.append(parse_event(events[-1]))

    events = [event for event in simulated(50) if "type" not in event]
    report = local.import_files(write_events("events.jsonl", events), work=Work(meanwhile))
    assert (report.appended, report.duplicates, local.position) == (49, 1, 51)


def test_worker_processes_give_the_same_ledger(local, monkeypatch):
    monkeypatch.setattr("rating_ledger.adapters.work._EVENTS_WORTH_PROCESSES", 0)
    events = simulated(21_000, 30, days=40, void_share=0)
    local.import_files(
        write_events("events.jsonl", events), write("m.csv", CLEAN.replace("2025", "2020")), work=Work(processes=True)
    )
    local.rebuild(Work(processes=True))
    rows = [
        {
            "match_id": n,
            "at": f"{r['date'].replace('2025', '2020')}T00:00Z",
            "player_a": r["winner"],
            "player_b": r["loser"],
            **r,
        }
        for n, r in enumerate(ROWS)
    ]
    assert_agrees(local, model_of([*events, *rows]))


def test_dry_run_creates_nothing_and_shows_the_top_ten(cli):
    out = cli("import", write("m.csv", "date,winner,loser\n" + "2025-03-03,a,b\n" * 10), "--dry-run").out
    assert "at = date, winner = winner" in out and "Would append 10 events" in out and re.search(r"1  a +11\d\d", out)
    assert not Path("ratings.db").exists()


def test_follow_commits_as_lines_arrive_and_survives_bad_ones(local):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "import", "-", "--follow", "--json"], **pipes) as follower:
        line = win("ada", "ben", 1, "m").model_dump_json() + "\n"
        print(line, end="", file=follower.stdin, flush=True)
        wait_until(lambda: local.position == 2)
        out, err = follower.communicate("{oops\n" + "x" * 2_000_000 + "\n" + line + win("ada", "cy").model_dump_json())
    assert [json.loads(out)[key] for key in ("appended", "duplicates", "skipped")] == [2, 1, 2]
    assert "input:2: not valid JSON" in err and "input:3: the line is over" in err


def test_balances_from_a_long_table(local):
    path = write("b.csv", 'UUID,Name,Mode,Elo,Wins,Losses\nu1,Ada,sword,"1,450",30,10\nu1,Ada,axe,990.5,2,1\n')
    assert [local.import_ratings(path, at=day(0)).appended for _ in range(2)] == [2, 0]
    assert [(s.kit, s.rating, s.games, s.placed) for s in local.standings()] == [
        ("axe", 991, 3, False),
        ("sword", 1450, 40, True),
    ]
    assert local.names(["u1"]) == {"u1": "Ada"}


def test_balances_from_a_wide_table(local):
    path = write("b.csv", "player,global_elo,elo_rank,sword_elo,EloAxe\nada,1600,1,1700,1500\nben,1400,2,,1300\n")
    with pytest.raises(BadInput, match="--games N"):
        local.import_ratings(path, at=day(0))
    local.import_ratings(path, at=day(0), how=RatingsOptions(games=50, source_start=1500, skip_default=1500))
    assert [(s.player, s.kit, s.rating, s.games) for s in local.standings()] == [
        ("ben", "Axe", 800, 50),
        ("ada", "sword", 1200, 50),
    ]


def test_rating_column_is_never_dropped_for_a_lookalike(local):
    with pytest.raises(BadInput, match="Choose with --map rating=COLUMN"):
        local.import_ratings(write("b.csv", "player,elo,blitz_elo,games\nada,1710,1690,50\n"), at=day(0))
    local.import_ratings(write("b.csv", "player,rating,rating_deviation,games\nada,1710,65,50\n"), at=day(0))
    assert ratings(local) == {"ada": 1710}


def test_total_row_is_not_a_player(local):
    with pytest.raises(RowsRefused, match="looks like a total"):
        local.import_ratings(write("b.csv", "player,elo,games\nada,1710,50\nTotal,1710,50\n"), at=day(0))


def test_mended_balances_and_times_keep_their_meaning(local):
    how = {"at": day(0), "how": RatingsOptions(games=5)}
    local.import_ratings(write("b.csv", "player,x_elo\nada,15o0\n"), skip_invalid=True, **how)
    local.import_ratings(write("mended", Path("b.rejects.csv").read_text().replace("15o0", "1500")), **how)
    path = write("m.csv", "date,winner,loser\n2025-03-01 99:30,a,b\n")
    local.import_files(path, skip_invalid=True, options=ReadOptions(timezone="Asia/Tokyo"))
    local.import_files(write("mended", Path("m.rejects.csv").read_text().replace("99:30", "09:30")))
    assert (ratings(local)["ada"], local.events(after=2)[0].event.at.hour) == (1500, 0)


def test_source_sets_apart_files_whose_ids_both_count_from_one(local):
    for month in ("03", "04"):
        path = write("m.csv", f"id,date,winner,loser\n1,2025-{month}-01,a,b\n")
        assert local.import_files(path, options=ReadOptions(source=month)).appended == 1


def test_follow_takes_a_ruling_that_an_earlier_pipe_also_sent(local):
    for _ in range(2):
        subprocess.run(
            [*COMMAND, "import", "-", "--follow"],
            input=b'{"type":"PlayerBanned","player":"a","reason":"x"}',
            check=True,
        )
        assert local.unban("a", reason="appeal").appended == 1


def test_balance_after_a_first_match_needs_overwrite(local):
    local.append(win("ada", "ben", 5))
    path = write("b.csv", "player,rating,games\nada,1500,9\n")
    with pytest.raises(RowsRefused, match="--overwrite"):
        local.import_ratings(path, at=day(6))
    local.import_ratings(path, at=day(6), how=RatingsOptions(overwrite=True))
    assert (local.import_ratings(path, at=day(6)).duplicates, ratings(local)["ada"]) == (1, 1500)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=["unix", "windows", "mac"])
@pytest.mark.parametrize("size", range(1, 8))
def test_lines_keep_their_numbers_wherever_a_file_is_cut_into_passages(local, monkeypatch, ending, size):
    monkeypatch.setattr("rating_ledger.adapters.files.source._PASSAGE", size)
    lines = [json.dumps(event) for event in simulated(3, days=1)]
    with pytest.raises(RowsRefused) as refusal:
        local.import_files(write("events.jsonl", ending.join([lines[0], "", "{}", lines[1], " ", "", "{", lines[2]])))
    assert [problem.line for problem in refusal.value.problems] == [3, 7]
