"""An open ledger beside forks, copies and deletions: what was acknowledged is in the ledger at its path."""

import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import psutil
import pytest

from rating_ledger import BadInput, Conflict, Ledger, StoreError, Work
from tests.support import COMMAND, as_json, client_for, day, ratings, serving, sql, veteran, wait_until, win

FORK = multiprocessing.get_context("fork")


def stored(target="ratings.db"):
    """As a new process sees it."""
    script = "import sys; from rating_ledger import Ledger; ledger = Ledger.open(sys.argv[1], create=False)\n"
    script += "assert ledger.verify().ok; print(*(r.event.match_id for r in ledger.events(1, 10_000)))"
    return sorted(subprocess.check_output([sys.executable, "-c", script, target], text=True).split())


def append_all(ledger, match_ids):
    for match_id in match_ids:
        ledger.append(win("a", "b", 1, match_id))


def forked(job, *arguments):
    child = FORK.Process(target=job, args=arguments, daemon=True)
    child.start()
    return child


def exit_code(child):
    child.join(60)
    return child.exitcode


@pytest.mark.parametrize("inherits", [False, True], ids=["own-handle", "inherited-handle"])
def test_child_loses_nothing_when_its_parent_closes_midway(ledger, target, inherits):
    ids, halfway, closed = [f"m{n:02}" for n in range(20)], FORK.Event(), FORK.Event()

    def in_child():
        own = ledger if inherits else Ledger.open(target)
        append_all(own, ids[:10])
        halfway.set()
        closed.wait(60)
        append_all(own, ids[10:])

    child = forked(in_child)
    assert halfway.wait(60)
    ledger.close()
    closed.set()
    assert (exit_code(child), stored(target)) == (0, ids)


def test_forks_while_another_thread_is_writing(ledger, target):
    ids = {name: [f"{name}{n:03}" for n in range(150 if name == "p" else 20)] for name in "pwxyz"}
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(append_all, ledger, ids["p"])
        wait_until(lambda: ledger.position > 1)
        children = [forked(append_all, ledger, ids[name]) for name in "wxyz"]
        busy.result()
    assert [exit_code(child) for child in children] == [0] * 4
    assert stored(target) == [match_id for some in ids.values() for match_id in some]


def test_fork_from_inside_a_call_is_refused_in_the_child_and_harms_nothing(local):
    def in_child():
        for use in (lambda: local.position, lambda: Ledger.open("ratings.db")):
            with pytest.raises(StoreError, match="forked"):
                use()

    codes = []
    local.rebuild(Work(lambda *_: codes.append(exit_code(forked(in_child)))))
    append_all(local, ["after"])
    assert (set(codes), stored()) == ({0}, ["after"])


@pytest.mark.parametrize(
    "other",
    [
        [*COMMAND, "standings"],
        [
            sys.executable,
            "-c",
            "import sqlite3; c = sqlite3.connect('ratings.db'); c.execute('SELECT * FROM events'); c.close()",
        ],
    ],
    ids=["command", "sqlite"],
)
def test_copying_the_files_of_an_open_ledger_loses_nothing(local, other):
    append_all(local, ["before"])
    for path in list(Path().glob("ratings.db*")):
        shutil.copy(path, f"copy-of-{path}")
    subprocess.run(other, check=True, capture_output=True)
    append_all(local, ["script"])
    subprocess.run([*COMMAND, "record", "a", "b", "--winner", "a", "--id", "command"], check=True, capture_output=True)
    append_all(local, ["last"])
    local.close()
    assert stored() == ["before", "command", "last", "script"]


def test_closing_a_ledger_leaves_the_programs_own_connection_safe():
    Ledger.open("ratings.db").close()
    with closing(sqlite3.connect("ratings.db")) as own:
        own.execute("SELECT * FROM standings").fetchall()
        Ledger.open("ratings.db").close()
        subprocess.run([*COMMAND, "record", "a", "b", "--winner", "a"], check=True, capture_output=True)
        assert len(own.execute("SELECT * FROM standings").fetchall()) == 2


def test_closed_ledgers_leave_no_descriptor_open_and_an_unclosed_one_leaves_one_whole_file():
    Ledger.open("first.db").close()
    before = psutil.Process().num_fds()
    for n in range(5):
        Ledger.open(f"{n}.db").close()
    assert psutil.Process().num_fds() <= before
    subprocess.run(
        [sys.executable, "-c", "from rating_ledger import *; ledger = Ledger.open(); ledger.tick()"], check=True
    )
    assert not Path("ratings.db-wal").exists()


@pytest.mark.parametrize(
    "suffixes", [[""], ["-wal"], ["-shm"], ["-wal", "-shm"], ["", "-wal", "-shm", ".lock"]], ids=str
)
def test_nothing_is_acknowledged_once_a_file_is_deleted(local, suffixes):
    append_all(local, ["before"])
    for suffix in suffixes:
        Path(f"ratings.db{suffix}").unlink()
    for _ in range(2):
        with pytest.raises(StoreError, match="deleted, moved or replaced"):
            append_all(local, ["after"])
    local.close()
    if "" in suffixes:
        assert not Path("ratings.db").exists()
    else:
        assert stored() == ["before"]


def test_file_that_is_replaced_during_a_write_fails_that_write(local):
    local.backup("other.db")

    def swap(*_):
        if Path("other.db").exists():
            Path("other.db").replace("ratings.db")

    with pytest.raises(StoreError, match="replaced"):
        local.rebuild(Work(swap))


def test_service_refuses_results_and_is_unhealthy_once_its_files_are_gone(local):
    with serving("ratings.db", "--no-ticks") as server, client_for(local) as client:
        assert client.post(f"{server.url}/v1/events", json=as_json(win("a", "b"))).status_code == 201
        for path in list(Path().glob("ratings.db*")):
            path.unlink()
        assert client.post(f"{server.url}/v1/events", json=as_json(win("a", "b"))).status_code == 503
        assert client.get(f"{server.url}/healthz").status_code == 503
    assert not Path("ratings.db").exists()


def test_backup_beside_a_writer_is_a_whole_ledger_with_its_tokens_and_no_sessions(local, cli):
    local.create_token("admin", "kim")
    session, done = local.start_session("kim"), Event()
    local.set_names({"a": "Ada"})

    def write():
        while not done.is_set():
            local.append(win("a", "b"))

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        wait_until(lambda: local.position > 20)
        try:
            head = cli("backup", "monday.db", "--json").json
        finally:
            done.set()
        writing.result()
    assert [path.name for path in Path().glob("monday*")] == ["monday.db"]
    assert sql("monday.db", "PRAGMA journal_mode") == [("wal",)]
    with Ledger.open("monday.db", create=False) as copy:
        assert copy.verify().ok and local.verify(copy.checkpoint()).ok and copy.position == head["position"] > 20
        assert (copy.live_tokens(), copy.names(["a"])) == (local.live_tokens(), {"a": "Ada"})
        assert (copy.signed_in(session), local.signed_in(session).name) == (None, "kim")
    for name in ("monday.db", "ratings.db"):
        with pytest.raises(Conflict, match="replaces nothing"):
            local.backup(name)
    with pytest.raises(BadInput, match="is a ledger, not an export"):
        Ledger.restore("monday.db", "new.db")


OUTPUTS = ["backup out", "export out", "standings --csv out", "whatif classic --write out"]


@pytest.fixture
def open_folder(monkeypatch):
    """One that anyone may enter, under the usual umask."""
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.chdir(folder)
        umask = os.umask(0o022)
        yield Path(folder)
        os.umask(umask)


def mode_of(path):
    return Path(path).stat().st_mode & 0o777


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644], ids=oct)
@pytest.mark.parametrize("command", OUTPUTS)
def test_files_are_as_private_as_the_ledger(open_folder, cli, command, mode):
    cli("record", "a", "b", "--winner", "a")
    Path("ratings.db").chmod(mode)
    with Ledger.open("ratings.db") as ledger:
        ledger.tick()
        cli(*command.split())
        names = ["out", "ratings.db", "ratings.db-shm", "ratings.db-wal", "ratings.db.lock"]
        assert {path.name: mode_of(path) for path in Path().iterdir()} == dict.fromkeys(names, mode)


def test_private_folder_or_server_gives_a_private_export_and_a_private_restore(open_folder, cli, postgres_url):
    Path("closed").mkdir(0o700)
    for number, target in enumerate(["closed/ratings.db", postgres_url]):
        cli("init", "--db", target)
        cli("export", f"{number}.jsonl.gz", "--db", target)
        cli("restore", f"{number}.jsonl.gz", "--db", f"{number}.db")
        assert mode_of(f"{number}.jsonl.gz") == mode_of(f"{number}.db") == 0o600
    assert "pg_dump" in cli("backup", "out", "--db", postgres_url, status=2).err


def test_handle_does_not_rate_a_restored_log_by_the_old_ones_calendar(postgres_url, cli):
    with Ledger.open("other.db", rules="classic") as other, Path("export").open("wb") as file:
        other.append(veteran("ada", 1500))
        other.export(file)
    with Ledger.open(postgres_url) as ledger:
        ledger.tick(day(1))
        ((schema,),) = sql(postgres_url, "SELECT current_schema()")
        sql(postgres_url, f"DROP SCHEMA {schema} CASCADE", f"CREATE SCHEMA {schema}")
        cli("restore", "export", "--db", postgres_url)
        ledger.append(win("ada", "ben"))
        assert ratings(ledger) == {"ada": 1516, "ben": 1484}


def test_child_keeps_the_locks_that_sqlite_took_for_it(local):
    """Here the parent could not close its descriptors, since another connection was open."""

    def in_child():
        append_all(local, ["child"])
        inode = Path("ratings.db").stat().st_ino
        assert any(
            f"READ {os.getpid()} " in line and f":{inode} " in line
            for line in Path("/proc/locks").read_text().splitlines()
        )

    script = (
        "import sqlite3; c = sqlite3.connect('ratings.db'); c.execute('SELECT 1 FROM events').fetchall(); input(' ')"
    )
    with subprocess.Popen([sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.read(1)
        code = exit_code(forked(in_child))
        other.communicate(b"\n")
    assert code == 0
