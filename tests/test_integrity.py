"""verify, checkpoint, export, restore and forgetting."""

import io
from pathlib import Path

import pytest

from rating_ledger import BadInput, Conflict, Ledger, StoreError
from rating_ledger.adapters.store.recorder import link
from rating_ledger.projections.tape.sizes import Sizes
from tests.support import HERE, day, ratings, sql, veteran, win, write

TANGLED = HERE / "cases/tangled-1.jsonl"


@pytest.fixture
def played(target):
    with Ledger.open(target, sizes=Sizes(chunk_rows=4, newest_chunk_rows=2)) as ledger:
        ledger.append_many([veteran("ada", 1100), veteran("ben", 1000)])
        for n in range(12):
            ledger.append(win("ada", "ben", n, f"m{n}"))
        yield ledger


def tamper(target, *statements):
    triggers = ["events_append_only ON events"] if "://" in target else ["events_no_update", "events_no_delete"]
    sql(target, *(f"DROP TRIGGER {name}" for name in triggers), *statements)


def renumber(old, new):
    return f"UPDATE events SET position = {new}, originator_version = {new} WHERE position = {old}"


def exported(ledger, **options):
    ledger.export(out := io.BytesIO(), **options)
    return out.getvalue()


@pytest.mark.parametrize(
    ("statements", "position"),
    [
        (["UPDATE events SET payload = replace(payload, 'ada', 'eve') WHERE position = 5"], 5),
        (["UPDATE events SET actor = 'someone' WHERE position = 1"], 1),
        (["UPDATE events SET recorded_us = recorded_us + 1 WHERE position = 15"], 15),
        (["DELETE FROM events WHERE position = 7"], 7),
        ([renumber(6, 99), renumber(8, 6), renumber(99, 8)], 6),
        (
            [
                "INSERT INTO events SELECT 16, 'ledger', 16, topic, recorded_us, actor, hash, payload FROM events "
                "WHERE position = 15"
            ],
            16,
        ),
    ],
    ids=["edited", "actor", "time", "removed", "reordered", "inserted"],
)
def test_altered_log_is_caught_at_its_first_bad_position(played, target, statements, position):
    tamper(target, *statements)
    report = played.verify()
    assert (report.ok, report.bad_position) == (False, position)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE ledger_standings SET rating = rating + 1 WHERE player = 'ben'", "'ben' in 'default' has rating"),
        ("UPDATE ledger_standings SET returning_left = 3", "returning_left"),
        ("DELETE FROM ledger_standings WHERE player = 'ada'", "'ada' in 'default' is missing"),
        ("UPDATE ledger_entries SET score = 5", "board"),
        ("UPDATE ledger_entries SET tier = 'Tin'", "has tier"),
        ("DELETE FROM ledger_entries WHERE board = ''", "overall board is missing"),
        ("INSERT INTO ledger_entries (player, board, score, rating, changed) VALUES ('eve', '', 9, 9, 1)", "eve"),
        ("UPDATE board_counts SET players = players + 1", "counts"),
        ("DELETE FROM subjects WHERE subject = 'mm3'", "index"),
        ("INSERT INTO subjects VALUES ('mghost', 4)", "subjects"),
        ("DELETE FROM ledger_chunks WHERE id = (SELECT max(id) FROM ledger_chunks)", "tape"),
        ("UPDATE ledger_chunks SET tape = substr(tape, 2)", "tape"),
        ("UPDATE ledger_chunks SET first_us = first_us - 1", "tape"),
        ("UPDATE ledger_chunks SET known_from = known_from + 1", "tape"),
        ("UPDATE ledger_chunks SET changed = changed - 1", "tape"),
        ("DELETE FROM ledger_snapshots", "standings before"),
        ("UPDATE ledger_snapshots SET states = substr(states, 2)", "tape"),
        (
            "UPDATE ledger_snapshots SET states = (SELECT states FROM ledger_snapshots ORDER BY id LIMIT 1)",
            "standings before",
        ),
        ("UPDATE rosters SET players = substr(players, 2)", "players"),
        ("DELETE FROM ledger_search WHERE player = 'ben'", "search index"),
        ("DROP TABLE ledger_chunks", "rebuild"),
        ("ALTER TABLE ledger_entries DROP COLUMN tier", "rebuild"),
    ],
)
def test_damaged_derived_data_is_caught_and_rebuilt(played, target, statement, named):
    digest = played.verify().digest
    sql(target, statement)
    assert named in played.verify().problem
    played.rebuild()
    assert played.verify().digest == digest


def test_stale_derived_data_catches_up_or_is_caught(played, target):
    tables = ["subjects", "ledger_chunks", "ledger_snapshots", "ledger_standings", "ledger_entries", "board_counts"]
    tables += ["tracking"]
    sql(target, *(f"CREATE TABLE old_{name} AS SELECT * FROM {name}" for name in tables))
    played.append(win("ben", "ada", 20))
    digest = played.digest()
    for stale, is_whole in ((tables[:-1], False), (tables, True)):
        sql(target, *(s for t in stale for s in (f"DELETE FROM {t}", f"INSERT INTO {t} SELECT * FROM old_{t}")))
        assert played.verify().ok == is_whole
    played.rebuild()
    assert played.digest() == digest


def test_rebuild_refuses_two_events_in_one_row(played, target):
    tamper(target, "UPDATE events SET payload = payload || '\x1e' || payload WHERE position = 15")
    with pytest.raises(StoreError, match="damaged"):
        played.rebuild()


def test_unknown_event_type_stops_with_a_clear_error(played, target):
    ((previous, time),) = sql(target, "SELECT hash, recorded_us FROM events WHERE position = 15")
    digest = link(previous, 16, "MatchFinished.2", time, "x", b"{}").hex()
    blob = f"'\\x{digest}'" if "://" in target else f"x'{digest}'"
    sql(target, f"INSERT INTO events VALUES (16, 'ledger', 16, 'MatchFinished.2', {time}, 'x', {blob}, '{{}}')")
    for call in (played.standings, played.rebuild):
        with pytest.raises(StoreError, match=r"Position 16 .* unknown type 'MatchFinished\.2'"):
            call()


def test_checkpoint_catches_a_truncated_log(played, target):
    checkpoint = played.checkpoint()
    played.append(win("ada", "ben", 30))
    assert played.verify(checkpoint).ok
    tamper(target, "DELETE FROM events WHERE position > 13")
    assert "once reached 16" in played.verify().problem
    played.rebuild()
    assert (played.verify().ok, played.verify(checkpoint).bad_position) == (True, 14)


def test_checkpoint_catches_a_rewritten_log(played):
    with Ledger.restore(write("export", exported(played, forget="ben")), "rewritten.db") as rewritten:
        assert (rewritten.verify().ok, rewritten.verify(played.checkpoint()).ok) == (True, False)


def test_export_moves_a_ledger_between_databases_unchanged(local, target):
    local.import_files(TANGLED, actor='a "quoted","event": actor')
    local.set_names({"Zoë": "Zoë the\nBold"})
    with Ledger.restore(write("export", exported(local)), target.replace("ratings.db", "moved.db")) as moved:
        assert moved.verify() == local.verify()
        assert (moved.events(limit=2000), moved.digest()) == (local.events(limit=2000), local.digest())
        assert exported(moved) == exported(local)
    with pytest.raises(Conflict, match="already a ledger"):
        Ledger.restore("export", "ratings.db")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.replace(b'"winner":"ada"', b'"winner":"ben"'), "Position 2 does not match"),
        (lambda data: data[: data.rindex(b'{"end"')], "stops short"),
        (lambda data: data[:-20], "export:4"),
        (lambda data: data.split(b"\n", 1)[1], "not an export"),
    ],
)
def test_spoilt_export_restores_nothing(local, spoil, message):
    local.append(win("ada", "ben"))
    with pytest.raises(BadInput, match=message):
        Ledger.restore(write("export", spoil(exported(local))), "new.db")
    assert not Path("new.db").exists()


def test_forgetting_leaves_no_trace_and_moves_no_number(ledger):
    ledger.append_many([veteran("mallory", 1300), win("mallory", "ben", 1, "mallory-v-ben", meta={"ip": "private"})])
    ledger.append_many([win("ben", "mallory", 2, "m2"), win("ben", "cy", 3, "m3", meta={"server": "eu-1"})])
    ledger.void("mallory-v-ben", reason="private")
    ledger.correct("m2", {"player_b": "cy"}, reason="private")
    ledger.void("m3", reason="boosted by Mallory, alias Mal Real")
    ledger.adjust("mallory", 5, reason="private", at=day(4))
    ledger.retract(ledger.position, reason="private")
    ledger.ban("mallory", reason="private")
    ledger.set_names({"mallory": "Mal Real", "ben": "Benjamin"})
    data = exported(ledger, forget="mallory")
    assert not any(word in data.lower() for word in (b"mallory", b"mal real", b"private"))
    assert all(word in data for word in (b"eu-1", b"Benjamin", b"boosted by"))
    with Ledger.restore(write("export", data), "new.db") as new:
        renamed = {"mallory" if player.startswith("forgotten-") else player: r for player, r in ratings(new).items()}
        assert (renamed, new.verify().ok) == (ratings(ledger), True)
