import csv
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from freezegun import freeze_time

from rating_ledger import Ledger, Rules
from rating_ledger.adapters.cli.main import _MODULES
from tests.support import COMMAND, day, ratings, veteran, win, write

NASTY = "=[bold]x[/]\x1b[31m\x9b\u202e';--"
READS = [
    "leaderboard",
    "standings",
    "player ada",
    "statement ada",
    "explain m",
    "flags",
    "log",
    "season list",
    "season show s",
]
READS += ["rules show", "rules history", "whatif classic", "verify", "checkpoint", "token list", "calc 1 2 draw"]


@pytest.fixture
def played(local):
    local.append_many([veteran("ada", 1100), veteran(NASTY, 1100), win("ada", NASTY, 1, "m", duration=400)])
    local.set_names({"ada": NASTY})
    local.correct("m", {"duration": 401}, reason=NASTY)
    local.end_season("s", day(2))
    local.append(veteran(NASTY, 1100, on=3))
    return local


@pytest.mark.parametrize("command", READS)
def test_every_read_gives_text_without_control_codes_and_one_json_document(cli, played, command):
    text, document = cli(*command.split()).out, cli(*command.split(), "--json").out
    json.loads(document)
    assert text and not re.search("[\x1b\x9b\u202e]", text + document)


def test_users_text_is_shown_escaped_and_kept_whole(cli, played):
    assert "=[bold]x[/]\\x1b[31m" in cli("leaderboard").out
    assert cli("leaderboard", "--json").json["entries"][0]["player"] == NASTY


@pytest.mark.parametrize("command", ["leaderboard", "standings", "statement ada", "season show s", "whatif classic"])
def test_csv_opens_in_a_spreadsheet_without_formulas(cli, played, command):
    cli(*command.split(), "--csv", "out.csv")
    text = Path("out.csv").read_text(encoding="utf-8")
    cells = [cell for row in csv.reader(text.splitlines()) for cell in row]
    assert text[0] == "\ufeff" and "'" + NASTY in cells and NASTY not in cells


@pytest.mark.parametrize("command", " ".join(_MODULES.values()).split())
def test_every_command_has_help(cli, command):
    assert f"Usage: rating-ledger {command}" in cli(command, "--help").out
    assert re.search(rf"^  {command} ", cli("--help").out, re.MULTILINE)


@pytest.mark.parametrize("command", ["leaderboard", "tick", "void m --reason x", "rebuild", "export"])
def test_missing_ledger_is_named_and_not_created(cli, command):
    assert "no ledger at ratings.db" in cli(*command.split(), status=2).err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("leaderboard --at soon", "--at: 'soon' is not a time"),
        ("standings --known-at 99", "no position 99"),
        ("standings --rules nope.toml", "nope.toml"),
        ("import nope.csv", "no file nope.csv"),
        ("record a a --winner a", "themself"),
        ("whatif --set kk=3", "Did you mean 'k'"),
        ("rules apply classic", "--retroactive"),
        ("retract 4 --reason x", "a match is voided"),
        ("export out --forget ada --forget ben", "one player"),
        ("demo --db ratings.db", "a file of its own"),
        ("export ratings.db", "would destroy it"),
        ("verify --checkpoint ratings.db", "ratings.db"),
        ("leaderboard --db mysql://x/y", "not supported"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, played, command, message):
    position = played.position
    ran = cli(*command.split(), "--json", status=2)
    assert message in ran.err and message in ran.json["error"] and played.position == position


def test_environment_names_the_ledger_unless_db_does(cli, monkeypatch):
    monkeypatch.setenv("RATING_LEDGER_DB", "env.db")
    cli("init"), cli("init", "--db", "flag.db")
    assert sorted(path.name for path in Path().glob("*.db")) == ["env.db", "flag.db"]


def test_record_dates_a_match_now_and_once(cli, local):
    for when in (day(5), day(6)):
        with freeze_time(when):
            out = cli("record", "ada", "ben", "--winner", "ada", "--id", "m", "--actor", "ref").out
    (record,) = local.events(after=1)
    assert (record.event.at, record.actor, "already" in out, "1/10" in out) == (day(5), "ref", True, True)


def test_rulings_through_the_command(cli, local):
    local.append(win("ada", "ben", 1, "m"))
    changes = cli("void", "m", "--reason", "x", "--dry-run", "--json").json["changes"]
    assert [(c["player"], c["kit"], c["before"], c["after"]) for c in changes] == [
        ("ada", "default", 1020, None),
        ("ben", "default", 980, None),
    ]
    for command in (
        "void m --previewed-at 2",
        "reinstate m",
        "correct m --winner ben",
        "adjust ada -5 --at 2024-01-03",
        "ban ben",
    ):
        assert "Appended 1 event" in cli(*command.split(), "--reason", "x").out
    assert ratings(local) == {"ada": 975, "ben": 1020}
    assert "no longer holds" in cli("unban", "ben", "--reason", "x", "--previewed-at", 2, status=2).err


def test_until_a_date_includes_that_day(cli, local):
    local.append(win("ada", "ben", 1.5, "m"))
    assert cli("void", "--since", "2024-01-02", "--until", "2024-01-02", "--reason", "x", "--json").json["matches"] == [
        "m"
    ]


def test_rules_of_a_ledger_with_no_history_can_still_be_chosen(cli, local):
    cli("init", "--rules", "classic")
    assert local.append(win("ada", "ben")).players[0].after == 1516
    cli("init", "--rules", "tiered", status=2)


def test_failed_check_is_status_1(cli, played):
    write("checkpoint.json", json.dumps({"position": 2, "hash": "0" * 64}))
    assert "FAILED" in cli("verify", "--checkpoint", "checkpoint.json", status=1).out


def test_sweep_writes_the_best_rules(cli, local):
    local.append_many(win("ada", "ben", n) for n in range(20))
    cli("whatif", "classic", "--sweep", "k=1,64", "--sweep", "promotion=free,strict", "--write", "best.toml")
    assert Rules.load("best.toml") == Rules.preset("classic").changed(k=64)


def test_demo_is_seeded_recent_and_keeps_off_other_ledgers(cli, monkeypatch):
    monkeypatch.setenv("RATING_LEDGER_DB", "mine.db")
    Ledger.open("demo.db").close()
    with freeze_time(day(500)):
        first, second = (cli("demo", "--matches", 800, "--players", 20).out for _ in range(2))
    assert first == second and "placed players" in first and first.endswith("rating-ledger serve --db demo-2.db\n")
    with Ledger.open("demo.db") as mine, Ledger.open("demo-2.db") as demo:
        assert (mine.position, len(demo.seasons()), Path("mine.db").exists()) == (1, 1, False)
        assert max(standing.last_played for standing in demo.standings()) > day(499)


def test_leaderboard_loads_nothing_heavy(played):
    out = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "leaderboard"], capture_output=True, text=True
    )
    assert "Overall" in out.stdout and not re.search(r"\| +(numpy|numba|alembic|fastapi)$", out.stderr, re.MULTILINE)


@pytest.mark.parametrize("command", ["leaderboard --limit many", "void m", "leaderbored", "season end", "log --nope"])
def test_usage_error_is_json_too(cli, command):
    ran = cli(*command.split(), "--json", status=2)
    assert ran.json["error"] in ran.err


@pytest.mark.parametrize("command", ["init", "record a b --winner a", "import one.csv"])
def test_command_says_when_it_creates_a_ledger(cli, command):
    write("one.csv", "date,winner,loser\n2024-01-01,a,b\n")
    first, second = (cli(*command.split()) for _ in range(2))
    assert "Created a new ledger at ratings.db" in first.out + first.err
    assert "Created" not in second.out + second.err


def test_second_ctrl_c_ends_a_command_without_a_traceback(local):
    script = """
import signal, atexit
from rating_ledger import Ledger
from rating_ledger.adapters.cli.main import main
Ledger.rebuild = lambda *_: signal.raise_signal(signal.SIGINT)
atexit.register(signal.raise_signal, signal.SIGINT)
main()
"""
    stopped = subprocess.run([sys.executable, "-c", script, "rebuild"], capture_output=True, text=True)
    assert (stopped.returncode, stopped.stderr) == (-signal.SIGINT, "")
