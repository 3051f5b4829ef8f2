"""Real faults, in real processes. Each ends in a clear error or recovery, a passing verify, and a job that finishes."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rating_ledger import Ledger
from tests.model import OPENING, Model
from tests.support import COMMAND, assert_agrees, model_of, simulated, sql, win, write_events

EVENTS = simulated(900, 15, days=30, season_ends=[10], void_share=0.01)
# The real command with small batches, which signals itself just before the Nth statement that holds some text.
SELF_SIGNALLING = """
import os, sys
from rating_ledger.adapters.cli.main import main
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.database.sql import Session
from rating_ledger.projections.tape.sizes import Sizes
number, left, start = int(sys.argv.pop(1)), int(sys.argv.pop(1)), sys.argv.pop(1)
Ledger.open.__func__.__kwdefaults__["sizes"], real = Sizes(batch_events=200), Session.send
def send(session, sql, parameters=None):
    global left
    left -= start in sql
    if left == 0:
        left = -1
        os.kill(os.getpid(), number)
    return real(session, sql, parameters)
Session.send = send
main()
"""
JOBS = {
    "import": (["import", "events.jsonl"], 3, "INTO ledger_chunks"),
    "import-while-rating": (["import", "events.jsonl"], 1, "INTO ledger_standings"),
    "rebuild": (["rebuild"], 1, "INTO ledger_standings"),
    "rule-change": (["rules", "apply", "classic", "--retroactive"], 1, "INTO ledger_standings"),
}


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
@pytest.mark.parametrize("job", JOBS)
def test_job_that_is_stopped_half_way(ledger, target, cli, job, number):
    arguments, count, statement = JOBS[job]
    write_events("events.jsonl", EVENTS)
    if not job.startswith("import"):
        ledger.import_files("events.jsonl")
    script = [
        sys.executable,
        "-c",
        SELF_SIGNALLING,
        str(int(number)),
        str(count),
        statement,
        *arguments,
        "--db",
        target,
    ]
    stopped = subprocess.run(script, capture_output=True, text=True)
    assert stopped.returncode in (-signal.SIGKILL, 130) and "Traceback" not in stopped.stderr, stopped.stderr

    assert ledger.position > 1 and (ledger.position <= len(EVENTS)) == (job == "import")
    assert_agrees(ledger, model_of(EVENTS[: ledger.position - 1]))
    cli("verify", "--db", target)
    cli(*arguments, "--db", target)
    assert_agrees(ledger, Model([OPENING, *EVENTS], rules={"extends": "classic"} if job == "rule-change" else None))


@pytest.mark.parametrize("most_bytes", [100_000, 380_000], ids=["temporary-file", "ledger"])
def test_full_disk(cli, most_bytes):
    cli("init")
    write_events("events.jsonl", EVENTS)
    full = run(
        "import", "events.jsonl", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes,) * 2)
    )
    assert (full.returncode, full.stderr.count("\n"), "space" in full.stderr) == (1, 1, True), full.stderr
    assert cli("verify", "--json").json["position"] == 1
    assert cli("import", "events.jsonl", "--json").json["appended"] == len(EVENTS)


def test_read_only_file(cli):
    cli("record", "ada", "ben", "--winner", "ada")
    Path("ratings.db").chmod(0o444)
    # Root ignores permissions unless it gives up that power.
    humble = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    refused = subprocess.run([*humble, *COMMAND, "tick"], capture_output=True, text=True)
    assert (refused.returncode, "may write to it" in refused.stderr) == (1, True), refused.stderr
    assert "ada" in subprocess.check_output([*humble, *COMMAND, "standings"], text=True)
    for path in Path().glob("ratings.db*"):
        path.chmod(0o644)
    cli("verify")
    assert cli("tick", "--json").json["position"] == 3


def test_lock_held_by_another_program(local):
    script = (
        "import sqlite3; c = sqlite3.connect('ratings.db'); c.execute('BEGIN IMMEDIATE'); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with Ledger.open("ratings.db", lock_timeout=0.05) as ledger:
            assert ledger.standings() == []
            with pytest.raises(Exception, match="locked by another writer"):
                ledger.append(win("a", "b"))
            holder.communicate(b"\n")
            assert (ledger.append(win("a", "b")).position, ledger.verify().ok) == (2, True)


def test_corrupt_file_is_a_clear_error(cli):
    cli("import", write_events("events.jsonl", EVENTS))
    ((root,),) = sql("ratings.db", "SELECT rootpage FROM sqlite_master WHERE name = 'events'")
    with Path("ratings.db").open("r+b") as file:
        file.seek((root - 1) * sql("ratings.db", "PRAGMA page_size")[0][0])
        file.write(b"\xff" * 500)
    assert "Restore it" in cli("verify", status=1).err
