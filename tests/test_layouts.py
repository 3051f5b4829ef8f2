"""Files as people keep them. Each goes into a new `classic` ledger, and records are won-lost-drawn."""

import json
import re
import shlex
from pathlib import Path
from random import Random

import openpyxl
import pytest

from rating_ledger import BadInput, Ledger, RatingsOptions, ReadOptions, RowsRefused, Work
from tests.support import HERE, as_json, day, ratings, veteran, win, write

FOLDER = HERE / "layouts"
DOUBLES = "--map player_a=Player1 --map player_a=Player2 --map player_b=Player3 --map player_b=Player4"
ZERO_OR_ONE = "--read winner:0=a --read winner:1=b"
LICHESS = "--map at=createdAt --map player_a=players.white.id --map player_b=players.black.id --read winner:=draw"
FIVE_GAMES = "Ilka 2-2-0, Jorn 2-1-0, Kesi 1-2-0"


@pytest.fixture
def classic():
    with Ledger.open("ratings.db", rules="classic") as ledger:
        yield ledger


@pytest.fixture
def load(cli, classic):
    """`load(file or text, options)` runs the command."""

    def run(file, options="", status=0):
        path = FOLDER / file if "\n" not in file else write("input", file)
        return cli("import", path, *shlex.split(options), status=status)

    return run


def records(ledger):
    return ", ".join(f"{s.player} {s.wins}-{s.losses}-{s.draws}" for s in ledger.standings())


def matches(ledger):
    return [as_json(record.event) for record in ledger.events(after=1)]


def line_ups(ledger):
    """Each match as its sides in order of finishing, with their places."""
    ranked = (
        sorted(zip(r.event.places, r.event.line_up, strict=True), key=lambda s: s[0]) for r in ledger.events(1, 9999)
    )
    return [" ".join(f"{place}:{'+'.join(side.players)}" for place, side in sides) for sides in ranked]


@pytest.mark.parametrize(
    ("file", "refusal", "options", "expected"),
    [
        ("doubles-four-columns.csv", DOUBLES, DOUBLES, "Ilka 4-1-0, Jorn 4-1-0, Kesi 0-3-0, Luan 1-3-0, Mirel 1-2-0"),
        ("ffa-wide.csv", "4 players a row.*--ffa", "--ffa", "Ilka 0-5-0, Jorn 1-4-0, Kesi 2-3-0, Luan 2-3-0"),
        ("team-in-a-cell.csv", "--split ,", "--split ,", "Ilka 3-2-0, Jorn 3-2-0, Kesi 1-4-0, Luan 3-2-0"),
        ("a-row-for-each-side.csv", None, "", "Ilka 1-1-0, Jorn 1-1-0, Kesi 1-1-0"),
        (
            "score-codes.csv",
            f"negative.*{ZERO_OR_ONE}",
            f"--map 'winner=set winner' {ZERO_OR_ONE}",
            "Ilka 2-0-0, Jorn 0-3-0, Kesi 1-1-0, Luan 2-1-0",
        ),
        ("winner-zero-or-one.csv", ZERO_OR_ONE, ZERO_OR_ONE, "Ilka 5-0-0, Jorn 0-2-0, Kesi 0-1-0, Luan 0-2-0"),
        (
            "not-played.csv",
            None,
            "--skip Comment=Walkover --skip 'Comment=Match void'",
            "Ilka 1-0-0, Jorn 1-1-0, Luan 0-1-0",
        ),
        ("case-twins.csv", "--twins same", "--twins same", "Ilka 4-0-0, Jorn 0-3-0, Kesi 1-2-0"),
        ("space-twins.csv", "--twins same", "--twins same", "Ilka Roe 3-0-0, Jorn 0-2-0, Kesi 0-1-0"),
        ("ffa-long.csv", None, "", "Ilka 1-1-0, Jorn 0-2-0, Kesi 1-1-0, Luan 0-2-0"),
        ("no-date.csv", "--constant at=", "--constant at=2025-04-01", FIVE_GAMES),
        (
            "time-is-not-a-date.csv",
            "^[^\n]*--constant at=[^\n]*$",
            "--constant at=2025-04-01",
            "Ilka 2-0-1, Jorn 0-1-0, Kesi 1-1-0, Luan 0-1-1",
        ),
        (
            "own-history.csv",
            "--constant player_a=",
            "--constant player_a=Ilka",
            "Ilka 3-1-1, Jorn 0-2-0, Kesi 1-0-1, Luan 0-1-0",
        ),
        ("no-header.csv", "--no-header", "--no-header --map at=1 --map winner=2 --map loser=3", FIVE_GAMES),
        ("arena.json", None, "", "elm 0-3-1, fir 1-0-2, oak 2-0-1"),
        ("draw-has-no-winner.ndjson", "--map", LICHESS, "ilka 2-0-1, jorn 0-2-2, kesi 1-1-1"),
        ("nested-list.json", "--sheet", "--sheet entities.sets", FIVE_GAMES),
        ("club.pgn", None, "", "Ilka 2-1-0, Jorn 2-1-1, Kesi 0-2-1"),
        ("two-digit-year.csv", None, "", FIVE_GAMES),
        ("set-scores.csv", None, "", "Ilka 1-2-0, Jorn 2-2-0, Kesi 2-1-0"),
    ],
    ids=lambda value: value if re.search(r"\.\w+$", str(value)) else "",
)
def test_sample_is_refused_with_the_options_that_then_read_it(load, classic, file, refusal, options, expected):
    for careless in ("", "--skip-invalid") if refusal else ():
        assert re.search(refusal, load(file, careless, status=2).err) and classic.position == 1
    load(file, options)
    assert records(classic) == expected
    assert load(file, f"{options} --json").json["appended"] == 0


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("year-typo.csv", r"csv:5: at: '4 April 1025' is centuries.*\n.*1 bad line"),
        ("rounded-ids.csv", "has rounded ids"),
        ("long-ids.xlsx", "has rounded ids"),
        ("error-cells.xlsx", r"(?s):3: kit: .*#REF!.*:4: score_a: .*#VALUE!.*:5: score_a: .*never worked out"),
        ("typed-durations.xlsx", "may have been typed as minutes and seconds"),
    ],
)
def test_sample_that_cannot_be_read_rightly_is_refused(load, classic, file, message):
    assert re.search(message, load(file, status=2).err) and classic.position == 1


def test_summary_says_what_was_found_and_what_was_counted(load, classic):
    out = load("not-played.csv").out
    assert "4 players, from 2025-04-01 to 2025-04-06. Matches: 1 v 1 (4)." in out and "Not used: 'Comment'" in out
    assert "--skip Comment=Walkover" in out and "--skip 'Comment=Match void'" in out and "2 skipped" in out
    assert "Every row has a mirror" in load("a-row-for-each-side.csv").out
    assert "from 1964-11-03 to 1980-01-09" in load("two-digit-year.csv").out


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Date,Winner,Winner 2,Loser 1,Loser 2\nD,a,b,c,d\nD,a,,c,\n", "", ["1:a+b 2:c+d", "1:a 2:c"]),
        ("Date,W1,W2,L\nD,a,b,c\n", "--map winner=W1 --map winner=W2 --map loser=L", ["1:a+b 2:c"]),
        ("Date,Team1 Player1,Team1 Player2,Team2 Player1,Team2 Player2,Winner\nD,a,b,c,d,d\n", "", ["1:c+d 2:a+b"]),
        ("Date,Home,Away,Winner\nD,a & b,c & d,d & c\n", "--split &", ["1:c+d 2:a+b"]),
        ("Date,Winner,Loser 1,Loser 2\nD,a,b,c\n", "--ffa", ["1:a 2:b 2:c"]),
        ("Date,1st,2nd,3rd\nD,a,b,c\nD,c,a,\n", "--ffa", ["1:a 2:b 3:c", "1:c 2:a"]),
        (
            "Date,Red,Blue,Green,Won\nD,a,b,c,Blue\n",
            "--map player=Red --map player=Blue --map player=Green --map winner=Won",
            ["1:b 2:a 2:c"],
        ),
        ("Date,P1,P2,P3,Place 1,Place 2,Place 3\nD,a,b,c,3rd,=1,=1\n", "--ffa", ["1:b 1:c 3:a"]),
        ("Date,Players\nD,c/a/b\n", "--ffa --split / --constant place=order", ["1:c 2:a 3:b"]),
        (
            "Date,Team 1,Team 2,Team 3,Score 1,Score 2,Score 3\nD,a+b,c+d,e,1,3,2\n",
            "--ffa --split +",
            ["1:c+d 2:e 3:a+b"],
        ),
        (
            "Match,Date,Player,Team,Score\n1,D,a,x,3\n2,D,a,x,0\n1,D,b,y,5\n2,D,b,y,0\n1,D,c,x,3\n",
            "",
            ["1:a 1:b", "1:b 2:a+c"],
        ),
        ("Game,Date,Player,Team,Result,Score\n1,D,a,x,L,9\n1,D,b,x,L,1\n1,D,c,y,W,4\n", "", ["1:c 2:a+b"]),
        (
            "Race,Date,Driver,Pos,Status\n1,D,a,1,\n1,D,b,2,\n1,D,c,,DNS\n1,D,d,DNF,\n",
            "--skip Status=dns --read place:DNF=99",
            ["1:a 2:b 3:d"],
        ),
        ("id,Date,Home,Away,Result\n7,D,a,b,W\n7,D,b,a,L\n", "", ["1:a 2:b"]),
        ("Date,White,Black,Result\nD,a,b,1-0\nD,b,a,0-1\n", "", ["1:a 2:b", "1:a 2:b"]),
        ("Winner,Loser\nc,d\na,b\n", "--constant at=2025-04-01 --newest-first", ["1:a 2:b", "1:c 2:d"]),
        ("Date,P1,P2,Winner\nD,b,a,0\n", ZERO_OR_ONE, ["1:b 2:a"]),
        ("Date,Home,Away,Score\nD,a,b,1-0\nNA,a,c,NA\n-,b,c,-\nTBD,,,\n", "", ["1:a 2:b"]),
        (
            "Date,Home,Away,Score,HT Result,Toss winner,Match winner\nD,a,b,1-0,A,b,a\nD,a,b,0-1,A,a,b\n",
            "",
            ["1:a 2:b", "1:b 2:a"],
        ),
        ("Date,P1,P2,Score\nD,a,b,6-4 3-6 [8-10]\nD,a,b,1-1 (0-1)\n", "", ["1:b 2:a", "1:a 1:b"]),
        ("Game,Date,Player,Place\n1,D,a,1\n1,D,b,0\n", "--read place:0=best", ["1:b 2:a"]),
        ("Game,Date,Player,Place\n1,D,a,\\N\n1,D,b,1\n", "--read 'place:\\N=99'", ["1:b 2:a"]),
        (
            "Race,Date,Player,Place\n1,D,a,1\n1,D,b,2\n1,2025-04-02,a,2\n1,2025-04-02,c,1\n",
            "--map match_id=Date --map match_id=Race",
            ["1:a 2:b", "1:c 2:a"],
        ),
        (
            "Date,winner1_id,winner2_id,loser1_id,winner1_name,winner2_name,loser1_name\nD,1,2,3,a,b,c\n",
            "--map winner=winner1_id --map winner=winner2_id --map loser=loser1_id",
            ["1:1+2 2:3"],
        ),
        (
            "Date,Player,Color,Opponent,Result\nD,a,Black,b,0-1\nD,a,White,c,0-1\n",
            "--skip Color=White --read result:0-1=W --read result:1-0=L",
            ["1:a 2:b"],
        ),
        ("Date,P1,P2,P3,Winner\nD,a,b,c,a\n", "--ignore P3", ["1:a 2:b"]),
        (
            '{"date": "D", "red": ["a", "b"], "blue": ["c"], "winner": "c"}\n',
            "--map player_a=red --map player_b=blue",
            ["1:c 2:a+b"],
        ),
        (
            '{"date": "D", "seats": [{"id": "a", "vp": 3}, {"id": "b", "vp": 8}, {"id": "c", "vp": 5}]}\n' * 2,
            "--map player=seats.*.id --map score=seats.*.vp --ffa",
            ["1:b 2:c 3:a"] * 2,
        ),
    ],
)
def test_layout(load, classic, text, options, expected):
    load(re.sub(r"\bD\b", "2025-04-01", text), options)
    assert line_ups(classic) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Date,Winner,Loser 1,Loser 2\nD,a,b,c\n", "give --ffa. If the losers were a team"),
        ("Date,Player,Partner,Opponent,Result\nD,a,b,c,W\n", "'Partner' would be left out"),
        ("Date,Home,Back,Away,Goal,Score\nD,a,c,b,d,1-0\nD,c,b,d,a,1-0\n", "'Back', 'Goal' would be left out"),
        ("Date,Winner,Loser,Draw\nD,a,b,FALSE\nD,a,b,TRUE\n", "--read ending:FALSE= --read ending:TRUE=draw"),
        ("Date,Home,Away,Score,Match winner\nD,a,b,1-0,b\n", "--map 'winner=Match winner'"),
        ("Game,Date,Player,Score,Rank\n1,D,a,70,1\n1,D,b,72,2\n", "--map place=Rank"),
        (
            "Game,Date,Player,Team,Place\n1,D,a,x,1\n1,D,b,x,2\n1,D,c,y,3\n",
            "team: 'x' has players with different places",
        ),
        ("Game,Date,Player,Result\n1,D,a,W\n1,D,b,W\n1,D,c,L\n", "several sides won"),
        ("Game,Date,Player,Place\n1,D,a,1\n1,D,b,2\n1,2025-05-01,c,1\n", "days apart"),
        ("id,Date,Player,Place\n1,D,a,1\n2,D,b,2\n3,D,c,3\n", "'id' cannot be read as match_id in 3 of 3"),
        ("Date,Player,Opponent,Result\nD,a,b,W\nD,b,a,L\nD,a,c,W\n", "--mirrors merge"),
        ("Date,P1,P2,Result\nD,a,b,1\nD,a,b,2\nD,a,b,1\nD,a,b,2\nD,a,b,1\n", "--read result:2=MEANING"),
        ("Date,Home,Away,Winner\nD,a,b,Red\nD,a,b,Blue\nD,a,b,Draw\nD,a,b,Green\n", "in 3 of 4 matches"),
        ("Date,Home,Away,Score\nD,a,b,1-1 (4-2 pens)\n", "shoot-out"),
        ("Date,Home,Away,Score\nD,a,b,(4) 1-1 (3)\n", "shoot-out"),
        ("Date,P1,P2,Score\nD,a,b,6-4 3-6 (8-10)\n", "level in sets"),
        ("Date,Player,Color,Opponent,Result\nD,a,Black,b,0-1\n", "sometimes Black"),
        ("Game,Date,Player,Place\n1,D,a,1\n1,D,b,0\n", "--read place:0=99. (The match is on lines 2 to 3.)"),
        ("Game,Date,Player,Score\nGo,D,a,1\nGo,D,b,2\nGo,2025-04-02,c,1\n", "days apart"),
        ("Date,Winner,Loser\nD,a and b,c and d\nD,a and c,b and d\n", "--split ' and '"),
        ("Date,Winner,Loser\nD,a,b\nD,a\u200b,c\n", "--twins"),
        ("Date,Home,Away,Score\n,a,b,1-0\n", "at: empty"),
        ("Date,Winner,Loser\nD,a/b,c/d\nD,a/c,b/d\n", "--split /"),
    ],
)
def test_doubt_stops_the_import(load, classic, text, message):
    said = load(re.sub(r"\bD\b", "2025-04-01", text), status=2).err
    assert message in said and classic.position == 1
    assert "cannot be read as" not in said or "--skip-invalid" not in said


def test_surnames_and_fixed_pairs_are_not_line_ups(classic):
    random = Random(0)
    people = [f"{random.choice('ABCDEFGH')}sen, {random.choice('KLMNOPQR')}a" for _ in range(40)]
    names = [*dict.fromkeys(people), "Bosnia & Herzegovina", "Trinidad & Tobago", "AC/DC"]
    rows = [f'2025-04-01,"{a}","{b}"\n' for a, b in (random.sample(names, 2) for _ in range(300))]
    assert classic.import_files(write("m.csv", "date,winner,loser\n" + "".join(rows))).readings[0].players == len(names)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Game,Date,Player,Place\n1,D,a,1\n1,D,b,2\n2,D,a,OOPS\n2,D,b,1\n2,D,c,3\n", ""),
        ("P1,P2,P3,Score 1,Score 2,Score 3\na,b,c,3,2,1\na,b,c,OOPS,9,1\n", "--ffa --constant at=2025-04-01"),
        ("Date,1st,2nd,3rd\nD,a,b,c\nD,a,b,b\n".replace("b,b", "b,#REF!"), "--ffa"),
        ("Date,Home,Away,Winner\nD,a+b,c+d,left\nD,a+c,b+d,OOPS\n", "--split + --read winner:left=a --kit duos"),
    ],
)
def test_rejects_of_every_layout_need_no_options(load, classic, cli, text, options):
    text = re.sub(r"\bD\b", "2025-04-01", text)
    load(text, f"{options} --skip-invalid")
    mended = [re.sub("OOPS|#REF!", "2", each) for each in (Path("input.rejects.csv").read_text("utf-8"), text)]
    if "#REF!" not in text:  # A row that cannot be read at all has no id to tie it to the original.
        assert cli("import", write("mended.csv", mended[0]), "--json").json["appended"] == 1
        assert load(mended[1], f"{options} --json").json["duplicates"] == 2
    else:
        cli("import", write("mended.csv", mended[0]))
        assert line_ups(classic)[1] == "1:a 2:b 3:2"


def test_scores_and_neutral_ground_are_stored_but_add_nothing_to_games_stored_without(load, classic):
    text = "date,home_team,away_team,home_score,away_score,neutral\n2025-04-01,a,b,3,1,TRUE\n2025-04-02,a,b,2,2,FALSE\n"
    load("date,home_team,away_team,result\n2025-04-01,a,b,H\n")
    assert load(text, "--json").json["duplicates"] == 1
    load(text.replace("04-0", "05-1").replace(",a,", ",c,"))
    found = [(m.get("score_a"), m.get("score_b"), m.get("neutral")) for m in matches(classic)]
    assert found == [(None, None, None), (2, 2, None), (3, 1, True), (2, 2, None)]
    assert "different score_a" in load(text.replace("2,2,", "0,0,"), status=2).err


def test_twins_go_by_the_ledger_then_the_commonest_then_the_first(classic):
    classic.append_many([win("Ada  Roe", "ben"), win("CY", "cy")])
    text = "date,winner,loser\n2025-04-01,ada roe,dee\n2025-04-02,Dee,eve\n2025-04-03,Dee,EVE\n2025-04-04,cy,CY\n"
    with pytest.raises(
        BadInput, match=r"'Ada  Roe' \(in the ledger\) and 'ada roe'; 'dee' and 'Dee'; 'eve' and 'EVE'\."
    ):
        classic.import_files(write("m.csv", text))
    assert len(classic.import_files("m.csv", options=ReadOptions(twins="distinct"), dry_run=True).top_ten) == 9
    classic.import_files("m.csv", options=ReadOptions(twins="same"))
    assert ratings(classic).keys() == {"Ada  Roe", "ben", "CY", "cy", "Dee", "eve"}
    assert classic.import_files(write("e.jsonl", json.dumps(as_json(win("BEN", "x"))))).appended == 1
    with pytest.raises(BadInput, match="--twins"):
        classic.import_ratings(write("b.csv", "player,rating,games\nEve,1500,9\n"), at=day(0))


@pytest.mark.parametrize(
    ("cell", "zone", "expected"),
    [
        ("2025-03-01 18:30 UTC +02:00", "UTC", "2025-03-01T16:30:00Z"),
        ("2025-03-01 18:30 (UTC+02:00)", "UTC", "2025-03-01T16:30:00Z"),
        ("2025-03-01 18:30 (UTC)", "Asia/Tokyo", "2025-03-01T18:30:00Z"),
        ("2025-03-01 18:30 EST-5", "UTC", "2025-03-01T23:30:00Z"),
        ("2025-03-01 18.30", "UTC", "2025-03-01T18:30:00Z"),
        ("13.03.2025 18.30.15", "UTC", "2025-03-13T18:30:15Z"),
        ("2025-03-01T18:30:15.25", "UTC", "2025-03-01T18:30:15.250000Z"),
        ("2025-03-30 02:30", "Europe/Oslo", "2025-03-30T01:00:00Z"),
        ("13/03/68", "UTC", "1968-03-13T00:00:00Z"),
        ("12-OCT-24 18:30", "UTC", "2024-10-12T18:30:00Z"),
    ],
)
def test_time_spellings(load, classic, cell, zone, expected):
    load(f"date,winner,loser\n{cell},a,b\n", f"--timezone {zone}")
    assert matches(classic)[0]["at"] == expected


@pytest.mark.parametrize("closed", ["", '"'], ids=["never closed", "closed by another"])
def test_stray_quotation_mark_is_one_bad_row(classic, closed):
    text = f'date,winner,loser,note\n2025-04-01,a,b,"oops\n2025-04-02,a,b,\n2025-04-03,a,b,6{closed}\n'
    text += '2025-04-04,a,b,"two\nlines"\n' * bool(closed) + "2025-04-05,a,b,\n"
    report = classic.import_files(write("m.csv", text), skip_invalid=True)
    assert ([problem.line for problem in report.problems], report.appended) == ([2], 3 + len(closed))


def test_bad_byte_is_reported_with_its_line(classic):
    with pytest.raises(BadInput, match=r"m\.csv:3: this line is not utf-8"):
        classic.import_files(write("m.csv", "date,winner,loser\n2025-04-01,a,b\n2025-04-02,Zoë,b\n".encode("cp1252")))


def test_workbook_keeps_long_ids_saved_as_text_and_true_durations(classic):
    book = openpyxl.Workbook()
    for row in (["date", "winner", "loser", "duration"], ["2025-04-01", "76561198012345671", "b", "0:03:25"]):
        book.active.append([None, *row, "=1+1"])
    book.save("book.xlsx")
    classic.import_files("book.xlsx")
    assert (matches(classic)[0]["winner"], matches(classic)[0]["duration"]) == ("76561198012345671", 205)


@pytest.mark.parametrize("ids", [False, True], ids=["without ids", "with ids"])
@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ("", "--timezone Europe/Oslo", "another --timezone"),
        ("--timezone Asia/Kolkata", "", "another --timezone"),
        ("--kit axe", "", "another --kit (they are in 'axe', not 'default')"),
        ("", "--kit axe --timezone America/Lima", "'axe') and --timezone"),
    ],
)
def test_same_file_with_another_kit_or_zone_is_refused(load, classic, ids, first, second, named):
    rows = [f"{n},2025-04-{n:02} 18:00,p{n % 3},q{n % 4}\n" for n in range(1, 21)]
    header = f"{'id' if ids else 'row'},date,winner,loser\n"
    load(header + "".join(rows[:5]), first)
    assert named in load(header + "".join(rows), second, status=2).err
    assert load(header + "".join(rows), f"{first} --json").json["appended"] == 15
    assert load(header + "".join(rows), f"{second} --source other --json").json["appended"] == 20


def test_same_pairings_with_other_results_are_another_kits_games(load, classic):
    load("date,winner,loser\n2025-04-01,a,b\n2025-04-01,a,c\n2025-04-01,b,c\n", "--kit axe")
    load("date,winner,loser\n2025-04-01,a,b\n2025-04-01,a,c\n2025-04-01,c,b\n", "--kit bow")
    assert classic.position == 7


def test_balances_take_season_games_and_the_last_game_and_preview_the_board(local, cli):
    local.append(veteran("top", 1400))
    path = write("b.csv", "player,rating,games,last played\nada,1500,90,13/12/2023\nben,1450,90,never\n")
    preview = cli("import-ratings", path, "--at", "2024-01-02", "--dry-run").out
    assert re.search(r"(?s)2 standings would change.*ada.*new standing.*is now:.*1  top.*would be:.*3  top", preview)
    local.import_ratings(path, at=day(1), how=RatingsOptions(season_games=0))
    local.tick(day(4))
    # Ada had been idle for 20 days when her rating held, so only the three days since cost 2 each.
    assert ratings(local) == {"ada": 1494, "ben": 1450, "top": 1400}
    assert (local.standing("ada").last_played, local.leaderboard().total) == (day(-19), 1)


def test_worker_processes_read_a_row_for_each_player(classic, monkeypatch):
    monkeypatch.setattr("rating_ledger.adapters.work._EVENTS_WORTH_PROCESSES", 0)
    rows = [f"{n},2025-04-01,p{(n + seat) % 9},{seat + 1}\n" for seat in range(3) for n in range(2500)]
    report = classic.import_files(write("m.csv", "game,date,player,place\n" + "".join(rows)), work=Work(processes=True))
    assert (report.readings[0].shapes, line_ups(classic)[-1]) == ({"3 players": 2500}, "1:p6 2:p7 3:p8")


def test_one_bad_row_among_many_can_still_be_skipped(classic):
    with pytest.raises(RowsRefused, match="--skip-invalid"):
        classic.import_files(
            write("m.csv", "date,home,away,winner\n" + "2025-04-01,a,b,a\n" * 9 + "2025-04-01,a,b,q\n")
        )


def test_formula_1_needs_no_options(classic, real_data):
    (reading,) = classic.import_files(real_data / "formula-1.csv").readings
    assert (sum(reading.shapes.values()), reading.first_at.year) == (1160, 1950)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_pgn_games_are_told_apart_with_or_without_moves_and_by_line(load, classic, end):
    def tags(white, black, result):
        return ['[Date "2025.04.01"]', f'[White "{white}"]', f'[Black "{black}"]', f'[Result "{result}"]']

    lines = [*tags("a", r"b \"x\"", "1-0"), *tags("c", "d", "0-1"), "", "1. e4 {", "[%clk 0:01] } 0-1", ""]
    lines += [*tags("e", "e", "1-0"), "", *tags("f", "g", "1/2-1/2")]
    assert "input:13: " in load(end.join(lines) + "\n", status=2).err
    load(end.join(lines) + "\n", "--skip-invalid")
    assert line_ups(classic) == ['1:a 2:b "x"', "1:d 2:c", "1:f 1:g"]
