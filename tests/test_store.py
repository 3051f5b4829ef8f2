import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from eventsourcing.domain import Aggregate
from eventsourcing.system import Follower
from eventsourcing.utils import get_topic
from freezegun import freeze_time

from rating_ledger import BadInput, Conflict, Ledger, LedgerMapper, NotFound, StoreError, Work, parse_event
from rating_ledger.adapters import engines
from tests.model import Model
from tests.support import (
    HERE,
    assert_agrees,
    day,
    model_of,
    ratings,
    simulated,
    sql,
    using_engine,
    win,
    write,
    write_events,
)


class Tally(Aggregate):
    def __init__(self, winner):
        self.winner = winner


def test_hash_is_as_documented(ledger, target):
    ledger.append(win("Zoë", "ben"))
    previous = bytes(32)
    for *fields, stored in sql(
        target, "SELECT position, topic, recorded_us, actor, payload, hash FROM events ORDER BY 1"
    ):
        previous = hashlib.sha256(previous + "\0".join(map(str, fields)).encode()).digest()
        assert stored == previous
    assert (fields[1], json.loads(fields[4])["winner"]) == ("MatchFinished.1", "Zoë")


@pytest.mark.parametrize("statement", ["UPDATE events SET actor = 'x'", "DELETE FROM events"])
def test_log_is_append_only(ledger, target, statement):
    with pytest.raises(Exception, match="append-only"):
        sql(target, statement)


def test_sqlite_flushes_every_commit(local):
    with local._database.writing() as session:
        assert (session.send("PRAGMA synchronous"), session.send("PRAGMA journal_mode")) == ([(2,)], [("wal",)])
        assert session.send("PRAGMA fullfsync") == [(1,)]


def test_append_many_is_all_or_nothing(ledger):
    with pytest.raises(Conflict):
        ledger.append_many([win("a", "b", match_id="m"), win("b", "a", match_id="m")])
    assert (ledger.position, ledger.standings()) == (1, [])


def test_foreign_files_and_newer_formats_are_refused_untouched():
    write("text.db", "not a database, but long enough to be read as one" * 9)
    sql("other.db", "CREATE TABLE mine (x)")
    Ledger.open("newer.db").close()
    sql("newer.db", "UPDATE ledger_format SET version_num = '3'")
    for name, message in (("text.db", "not a ledger"), ("other.db", "not a ledger"), ("newer.db", "Upgrade")):
        before = Path(name).read_bytes()
        with pytest.raises((BadInput, StoreError), match=message):
            Ledger.open(name)
        assert Path(name).read_bytes() == before


def test_opening_never_changes_the_rules_or_creates_by_accident(local):
    with pytest.raises(Conflict, match="rules apply"):
        Ledger.open("ratings.db", rules="classic")
    with pytest.raises(NotFound):
        Ledger.open("absent.db", create=False)
    assert not Path("absent.db").exists()


def test_recording_time_holds_when_the_clock_steps_back(target):
    with freeze_time(day(9)) as clock, Ledger.open(target) as ledger:
        clock.move_to(day(10))
        ledger.append(win("a", "b"))
        clock.move_to(day(8))
        ledger.append(win("a", "c"))
        assert [record.recorded_at for record in ledger.events()] == [day(9), day(10), day(10)]
        assert [len(ledger.standings(known_at=day(n))) for n in (1, 9.5, 10)] == [0, 0, 3]
        assert ledger.verify().ok


def test_threads_that_race_to_create_and_append_store_each_match_once(target):
    events = [event for event in simulated(120, 8, days=3) if "type" not in event]

    def send_all(_):
        with Ledger.open(target) as own, ThreadPoolExecutor(3) as sharing:
            return sum(not receipt.duplicate for receipt in sharing.map(own.append, map(parse_event, events)))

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(send_all, range(3))) == len(events)
    with Ledger.open(target) as ledger:
        assert_agrees(ledger, Model([r.event.model_dump(mode="json", exclude_none=True) for r in ledger.events()]))


def test_follower_misses_nothing_while_two_processes_write(ledger, target):
    script = (
        "import sys; from rating_ledger import *; ledger = Ledger.open(sys.argv[1])\n"
        "for n in range(150): ledger.append(MatchFinished(match_id=f'{sys.argv[2]}{n}', at='2024-01-01T00:00:00Z',"
        "player_a='a', player_b='b', winner='a'))"
    )
    writers, seen = [subprocess.Popen([sys.executable, "-c", script, target, name]) for name in "xy"], []
    while any(writer.poll() is None for writer in writers) or len(seen) < ledger.position:
        seen += [record.position for record in ledger.events(after=seen[-1] if seen else 0)]
    assert seen == list(range(1, 302))
    assert ledger.verify().ok


def test_readers_see_the_old_state_during_a_rebuild(ledger, target):
    ledger.append(win("ada", "ben"))
    sql(target, "UPDATE ledger_standings SET shown_rating = 1")
    seen = []
    ledger.rebuild(Work(lambda *_: seen.append(ratings(ledger))))
    assert seen[-1] == {"ada": 1, "ben": 1}
    assert ratings(ledger) == {"ada": 1020, "ben": 980}


def test_held_lock_is_a_clear_error_that_passes(ledger, target):
    holding, done = Event(), Event()
    with ThreadPoolExecutor() as pool, Ledger.open(target, lock_timeout=0.05) as other:
        ledger.set_names({"gone": "Gone"})
        pool.submit(ledger.forget, "gone", work=Work(lambda *_: (holding.set(), done.wait(30))))
        holding.wait(30)
        with pytest.raises(StoreError, match="locked by another writer"):
            other.append(win("a", "b"))
        with pytest.raises(StoreError, match="locked by another long job"):
            other.rebuild()
        done.set()
    assert ledger.append(win("a", "b")).position == 3


def test_derived_data_of_another_version_is_rebuilt_by_itself(ledger, target):
    ledger.append(win("ada", "ben"))
    sql(
        target,
        "UPDATE tracking SET application_name = 'tables.0' WHERE application_name LIKE 'tables.%'",
        "DROP TABLE board_counts",
    )
    assert ratings(ledger) == {"ada": 1020, "ben": 980}
    assert sql(target, "SELECT player, rating FROM standings ORDER BY 1") == [("ada", 1020), ("ben", 980)]


def test_single_events_and_reads_do_not_load_numba(local):
    local.import_files(write_events("big.jsonl", simulated(140_000, 2000, kits=["sword"])))
    script = """
import sys
from rating_ledger import *
with Ledger.open("ratings.db") as ledger:
    for n, at in enumerate(["2025-02-04T00:00:30Z", "2025-02-04T00:00:10Z", "2025-02-03T23:50:00Z"] * 2):
        match = MatchFinished(match_id=f"x{n % 3}", at=at, kit="sword", player_a="p1", player_b="p2", winner="p1")
        assert ledger.append(match).players
    ledger.void("x1", reason="test"), ledger.tick(), ledger.leaderboard(), ledger.player("p1"), ledger.standings()
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert local.verify().ok


def test_changing_a_rule_does_not_recompile(local):
    events = simulated(3000)
    local.import_files(write_events("events.jsonl", events))
    with using_engine(compiled := engines.compiled()):
        assert_agrees(local.replay(), model_of(events))
        before = len(compiled._fold_duels.signatures)
        local.replay("classic"), local.replay(local.rules().changed(k=7, tiers=False, floor=False))
        assert len(compiled._fold_duels.signatures) == before > 0


def test_editing_a_rule_does_not_replay_stale_compiled_code(local, tmp_path):
    local.append(win("ada", "ben"))
    shutil.copytree(HERE.parent / "src", "copy", ignore=shutil.ignore_patterns("__pycache__"))
    script = "import sys; sys.path.insert(0, 'copy'); import rating_ledger.adapters.engines as e; e.prefer_compiled()\n"
    script += "from rating_ledger import Ledger; print(Ledger.open().replay().standing('ada').rating)"
    rules, printed = tmp_path / "copy/rating_ledger/domain/models/elo.py", []
    for factor in ("", " * 2"):
        rules.write_text(rules.read_text().replace("side.surprise += surprise", f"side.surprise += surprise{factor}"))
        printed += subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert printed == ["1020", "1040"]


@pytest.mark.parametrize("verb", ["REPLACE", "INSERT OR REPLACE"])
def test_replace_cannot_rewrite_the_log(local, verb):
    with pytest.raises(Exception, match="append-only"):
        sql("ratings.db", f"{verb} INTO events SELECT 1, 'ledger', 1, topic, 0, 'eve', hash, payload FROM events")
    assert local.events()[0].actor == "mod"


def test_append_each_takes_events_with_or_without_an_actor(local):
    answers = local.append_each([win("a", "b", 1, "m"), (win("a", "c"), "eu-1"), win("b", "a", 1, "m")])
    assert [type(answer).__name__ for answer in answers] == ["Receipt", "Receipt", "Clash"]
    assert [record.actor for record in local.events(after=1)] == ["mod", "eu-1"]


def test_follower_keeps_aggregates_of_its_own(local):
    class Tallies(Follower):
        def policy(self, recorded, processing_event):
            if recorded.event.type == "MatchFinished":
                processing_event.collect_events(tally := Tally(recorded.event.winner))
                made.append(tally.id)

    local.append_many([win("ada", "ben"), win("cy", "ben")])
    made, follower = [], Tallies({"MAPPER_TOPIC": get_topic(LedgerMapper)})
    follower.follow("ledger", local.notification_log)
    follower.pull_and_process("ledger")
    assert [follower.repository.get(each).winner for each in made] == ["ada", "cy"]


def test_large_jobs_run_uncompiled_when_numba_is_switched_off(local):
    local.append(win("ada", "ben"))
    script = "from rating_ledger.adapters.engines import warm_up; from rating_ledger import Ledger\n"
    script += "warm_up([Ledger.open().rules()]); print(Ledger.open().replay().standing('ada').rating)"
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
        == b"1020\n"
    )
