"""Long jobs beside live results. The simulator also runs them among random events and faults."""

import signal
import subprocess
import sys
import tempfile

import pytest

from rating_ledger import Ledger, Rules, StalePreview, StoreError
from rating_ledger.adapters import engines
from rating_ledger.adapters.database import layout, schema
from rating_ledger.projections.tape.sizes import Sizes
from tests.model import Model
from tests.support import (
    Follower,
    as_json,
    assert_agrees,
    between_turns,
    day,
    live_copies,
    simulated,
    sql,
    win,
    write_events,
)

SMALL = {"chunk_rows": 8, "newest_chunk_rows": 2, "few_edits": 20, "rows_in_a_turn": 100, "snapshot_bytes": 2000}
JOBS = {
    "rebuild": "ledger.rebuild()",
    "rules": "ledger.apply_rules('glicko2', retroactive=True)",
    "season": "ledger.end_season('last', '2025-02-04T00:00:00Z')",
    "merge": "ledger.merge('p1', 'only-in-one-kit', reason='same')",
    "void": "ledger.void(kit='axe', reason='bug', event_id='all')",
    "move": "ledger.correct(None, {'kit': 'new'}, kit='axe', reason='typo')",
}


@pytest.fixture
def live(target):
    """A handle that never runs a long job."""
    with Ledger.open(target, sizes=Sizes(**SMALL), lock_timeout=5) as ledger:
        ledger.import_files(write_events("events.jsonl", simulated(300, 20, kits=["sword", "axe"], days=20)))
        ledger.append(win("only-in-one-kit", "p2", 399, kit="sword"))
        yield ledger


def model_of(ledger):
    return Model([as_json(record.event) for record in ledger.events()])


def run(job, target, standings=0):
    with Ledger.open(target, sizes=Sizes(**SMALL, long_job_rows=0, long_job_standings=standings)) as ledger:
        return eval(JOBS[job], {"ledger": ledger})


def spare_rows(target):
    spares = layout.tables_in(live_copies(target) ^ schema.EVERYTHING)
    return sum(sql(target, f"SELECT count(*) FROM {table.name}")[0][0] for table in spares)


@pytest.mark.parametrize(("job", "standings"), [*((job, 0) for job in JOBS), ("merge", 1000)])
def test_results_are_taken_throughout_and_are_in_the_final_state(live, target, job, standings):
    def meanwhile():
        if len(receipts) < 30:
            kit = ["axe", "sword"][len(receipts) % 2]
            receipts.append(live.append(win(f"newcomer-{len(receipts)}", "p1", 400 + len(receipts) / 99, kit=kit)))
            live.set_names({"p3": f"Name {len(receipts)}"})
        if len(receipts) % 5 == 0:
            follower.pull(live, model=model_of(live))

    receipts, follower = [], Follower()
    with between_turns(meanwhile):
        effect = run(job, target, standings)
    last = effect if job == "rebuild" else effect.position
    assert sum(receipt.position <= last for receipt in receipts) >= 3
    assert_agrees(live, model_of(live))
    follower.pull(live, model=model_of(live))
    assert (live.verify().problem, spare_rows(target)) == (None, 0)
    shown = sorted((each.player, each.kit, each.rating) for each in live.standings())
    assert sorted(sql(target, "SELECT player, kit, rating FROM standings")) == shown
    if job == "void":
        assert {r.match_id for r in receipts if r.kit == "axe" and r.position < last} <= set(effect.matches)
        assert run(job, target).position == last


def test_feed_takes_back_a_result_that_only_the_old_rules_rated(target):
    def meanwhile():
        if live.position < 30:
            live.append(win("ada", "ben", live.position, duration=20))
            follower.pull(live)

    follower, stricter = Follower(), Rules.preset("classic").changed(min_duration=60)
    with Ledger.open(target, rules="classic") as live, Ledger.open(target, sizes=Sizes(long_job_standings=0)) as slow:
        live.append(win("ada", "ben", 1, duration=90))
        with between_turns(lambda: has_written_entries(target) and meanwhile()):
            slow.apply_rules(stricter, retroactive=True)
        follower.pull(live)
        assert live.position > 3
        assert follower.copy["ada", "default"].rating == 1516


def test_retraction_far_back_reaches_a_job_that_has_replayed_past_it(live, target):
    early = min(record.event.at for record in live.events() if record.event.type == "MatchFinished")
    adjusted = live.adjust("p1", 200, kit="sword", at=early, reason="mistake").position
    with between_turns(lambda: has_written_entries(target) and live.retract(adjusted, reason="undone")):
        run("rules", target)
    assert [record.event.type for record in live.events(adjusted)] == ["EventRetracted", "RulesChanged"]
    assert_agrees(live, model_of(live))


def has_written_entries(target):
    name = schema.in_copies(schema.entries.name, live_copies(target) ^ schema.EVERYTHING)
    return bool(sql(target, f"SELECT 1 FROM {name}"))


def test_ruling_that_comes_meanwhile_spoils_a_preview(live, target):
    previewed_at = live.end_season("last", day(400), dry_run=True).position
    with (
        Ledger.open(target, sizes=Sizes(long_job_standings=0)) as ledger,
        between_turns(lambda: live.ban("p1", reason="aura")),
        pytest.raises(StalePreview),
    ):
        ledger.end_season("last", day(400), previewed_at=previewed_at)
    assert (live.position, live.verify().problem) == (previewed_at + 1, None)


def test_results_are_taken_while_a_ruling_waits_for_the_compiler(live, target, monkeypatch):
    def warm_up(rules):
        receipts.append(live.append(win("newcomer", "p1", 400, kit="axe")))
        real(rules)

    receipts, real = [], engines.warm_up
    monkeypatch.setattr(engines, "process", engines.Process())
    monkeypatch.setattr(engines, "_ROWS_WORTH_COMPILING", 200)
    monkeypatch.setattr(engines, "warm_up", warm_up)
    with Ledger.open(target) as ledger:
        effect = ledger.void(kit="axe", reason="bug")
    (receipt,) = receipts
    assert receipt.match_id in effect.matches
    assert_agrees(live, model_of(live))


def test_job_whose_snapshots_find_no_room_says_so_and_changes_nothing(live, target, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "missing")
    position = live.position
    with pytest.raises(StoreError, match="temporary folder"):
        run("season", target)
    assert (live.position, live.verify().problem) == (position, None)


KILLED = """
import os, signal, sys
from rating_ledger import Ledger
from rating_ledger.adapters.database.sql import Session
from rating_ledger.projections.tape.sizes import Sizes
real, has_switched = Session.send, False
def send(session, sql, parameters=None):
    global has_switched
    has_switched |= sql.startswith("INSERT") and "INTO tracking" in sql
    if sys.argv[3] in sql and (has_switched or sys.argv[3] not in ("COMMIT", "DELETE FROM")):
        os.kill(os.getpid(), signal.SIGKILL)
    return real(session, sql, parameters)
Session.send = send
ledger = Ledger.open(sys.argv[1], sizes=Sizes(long_job_rows=0, long_job_standings=0, rows_in_a_turn=20))
eval(sys.argv[2])
"""


@pytest.mark.parametrize("job", ["rebuild", "season"])
def test_kill_leaves_the_old_state_or_the_new_and_the_next_job_tidies_up(live, target, job):
    old = live.position
    for statement, has_switched in (("INTO ledger_entries", False), ("COMMIT", False), ("DELETE FROM", True)):
        killed = subprocess.run([sys.executable, "-c", KILLED, target, JOBS[job], statement])
        assert (killed.returncode, spare_rows(target) > 0) == (-signal.SIGKILL, True)
        assert live.position == old + (has_switched and job == "season")
        assert_agrees(live, model_of(live))
    run("merge", target)
    assert (live.verify().problem, spare_rows(target)) == (None, 0)


def test_servers_take_results_while_a_later_version_rebuilds_and_then_refuse(live, target):
    upgrade = """
import sys
from rating_ledger.adapters.database import schema
schema.PROJECTION = "tables.999"
from rating_ledger import Ledger, Work
stages = iter([True])
ledger = Ledger.open(sys.argv[1])
ledger.rebuild(Work(lambda *_: next(stages, False) and input("begun\\n")))
print(ledger.standing("late", "default").rating)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", upgrade, target], **pipes) as later:
        assert later.stdout.readline() == "begun\n"
        live.append(win("late", "other", 400))
        assert later.communicate("\n")[0] == "1020\n"
    with pytest.raises(StoreError, match="later rating-ledger"):
        live.append(win("ada", "ben"))
