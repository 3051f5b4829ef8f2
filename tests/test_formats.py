"""What a release stored still opens, whole. `formats/write.py` made each folder, with that release's own code."""

import json
import shutil

import pytest

from rating_ledger import Checkpoint, DecayTick, Ledger, Rules, parse_event
from rating_ledger.adapters.store import codec
from rating_ledger.adapters.store.tokens import hash_of
from rating_ledger.domain.events import EVENT_TYPES
from tests.model import Model
from tests.support import HERE, as_json, assert_agrees, day, sql, win


@pytest.fixture(params=sorted((HERE / "formats").glob("[0-9]*")), ids=lambda folder: f"format-{folder.name}")
def folder(request):
    return request.param


@pytest.fixture
def stored(folder, target):
    """Puts the old ledger at `target`, and gives what its release said about it."""
    if "://" in target:
        sql(target, (folder / "postgres.sql").read_text(encoding="utf-8"))
    else:
        shutil.copy(folder / "ledger.sqlite", target)
    return expected(folder, "postgres" if "://" in target else "sqlite")


def expected(folder, database):
    return json.loads((folder / "expected.json").read_text())[database]


def assert_whole(ledger, stored):
    log = [as_json(record.event) for record in ledger.events()]
    assert len({event["type"] for event in log}) >= 12
    assert ledger.checkpoint() == Checkpoint(**stored["checkpoint"])
    assert [[each.player, each.kit, each.rating] for each in ledger.standings()] == stored["ratings"]
    report = ledger.verify(Checkpoint(**stored["checkpoint"]))
    assert (report.problem, report.digest) == (None, stored["digest"])
    assert ledger.find_players("lǐ") == {"李雷": "Lǐ Léi"}


def test_ledger_has_the_same_ratings_head_and_tokens(stored, target):
    log = [json.loads(payload) for (payload,) in sql(target, "SELECT payload FROM events ORDER BY position")]
    with Ledger.open(target, create=False) as ledger:
        assert_whole(ledger, stored)
        assert_agrees(ledger, Model(log))
        assert list(ledger.live_tokens()) == [hash_of(stored["secrets"]["eu-1"])]
        assert ledger.append(win("ada", "Ben")).position == len(log) + 1


def test_export_restores_with_the_same_ratings_and_head(folder, target):
    with Ledger.restore(folder / "export.jsonl", target) as ledger:
        assert_whole(ledger, expected(folder, "sqlite"))


def test_files_that_were_imported_add_nothing(stored, folder, target):
    with Ledger.open(target) as ledger:
        reports = [ledger.import_files(folder / name) for name in ("results.csv", "matches.jsonl", "rulings.jsonl")]
    assert [(report.appended, report.duplicates) for report in reports] == [(0, 4), (0, 60), (0, 2)]


def test_rulings_that_had_ids_are_known_when_retried(stored, target):
    with Ledger.open(target) as ledger:
        ledger.reinstate("m2", reason="appeal")
        assert ledger.void("m2", reason="lag", event_id="ticket-1").appended == 0
        assert ledger.ban("cy", reason="aura", void_since="2024-01-10T00:00:00Z", event_id="ticket-2").appended == 0
        assert ledger.adjust("Zoë", -4, kit="axe", reason="penalty", adjustment_id="ticket-3").appended == 0


def test_users_view_on_the_read_tables_survives_the_upgrade(stored, target):
    sql(target, "CREATE VIEW mine AS SELECT player, kit, rating FROM standings")
    sql(target, "CREATE VIEW listed AS SELECT player, rating FROM boards WHERE board = ''")
    with Ledger.open(target) as ledger:
        ledger.standings()
        ledger.rebuild()
        board = [(entry.player, entry.rating) for entry in ledger.leaderboard(limit=None).entries]
    assert sorted(sql(target, "SELECT * FROM listed")) == sorted(board) != []
    assert sorted(map(list, sql(target, "SELECT * FROM mine"))) == sorted(stored["ratings"])


def test_every_type_of_event_has_a_topic():
    assert {topic.model for topic in codec.TOPICS.values()} == set(EVENT_TYPES.values())


def test_older_shape_is_upcast_as_it_is_read(monkeypatch):
    monkeypatch.setitem(codec.TOPICS, "DecayTick.0", codec.Topic(DecayTick, lambda old: {"at": old["until"]}))
    assert codec.decode(2, "DecayTick.0", '{"until": "2024-01-01T00:00:00Z"}') == DecayTick(at=day(0))


def test_rules_from_before_title_reach_are_still_those_that_a_preset_names(stored, target):
    dated = Rules.preset("tiered").changed(k=24, placement_games=2)
    with Ledger.open(target, rules=dated) as ledger:
        assert ledger.rules().title_reach is None
        again = {"type": "RulesChanged", "rules": {"extends": "tiered", "k": 24, "placement_games": 2}}
        assert ledger.append(parse_event(again | {"at": "2024-01-25T00:00:00Z"})).duplicate
        assert ledger.apply_rules(dated, at="2024-01-25T00:00:00Z").appended == 0
        assert ledger.apply_rules(dated.changed(title_reach=300), at="2024-01-25T00:00:00Z").appended == 1
        assert ledger.rules().title_reach == 300


def test_rules_file_and_events_of_that_release_mean_what_they_did(folder):
    shutil.copy(folder / "rules" / "ledger.sqlite", "ratings.db")
    assert Rules.load(folder / "rules" / "tiered.toml") == Rules.preset("tiered").changed(title_reach=False)
    with Ledger.open(rules="tiered") as ledger:
        assert [entry.rules.season_keep for entry in ledger.rules_history()] == [0.5, 2, 0.5]
        report = ledger.import_files(folder / "rules" / "events.jsonl")
        assert (report.appended, report.duplicates, ledger.standings()[0].rating) == (0, 4, 1020)
