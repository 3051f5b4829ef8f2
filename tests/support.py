"""Short ways to write events, and to compare a ledger with the model."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path
from unittest.mock import ANY, patch

import httpx
import psutil
import pytest
from pytest import approx

from rating_ledger import Conflict, MatchFinished, RatingImported, parse_event
from rating_ledger.adapters import engines
from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.database import Database
from tests.histories import START
from tests.ladder import Ladder
from tests.model import OPENING, Model, verdict

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "rating_ledger"]
_serial = count(1)


def day(number):
    return START + timedelta(days=number)


def win(winner, loser, on=1, match_id=None, **facts):
    facts = {"player_a": winner, "player_b": loser, "winner": winner, "at": day(on)} | facts
    return MatchFinished(match_id=match_id or f"match-{next(_serial)}", **facts)


def game(*sides, on=1, match_id=None, **facts):
    """Sides are best first, each a dict or its players with spaces between."""
    sides = [s if isinstance(s, dict) else {"players": s.split(), "place": n} for n, s in enumerate(sides, 1)]
    return parse_event({"match_id": match_id or f"match-{next(_serial)}", "at": day(on), "sides": sides} | facts)


def veteran(player, rating, on=0, **facts):
    """With 200 games, K is 16 and the standing is placed."""
    return RatingImported(**{"player": player, "rating": rating, "games": 200, "at": day(on)} | facts)


def ratings(ledger, **clocks):
    return {standing.player: standing.rating for standing in ledger.standings(**clocks)}


def moves(effect):
    return [(change.player, change.before, change.after) for change in effect.changes]


def board_of(entries):
    return [(entry.rank, entry.player, approx(entry.rating, abs=2e-6)) for entry in entries]


def assert_agrees(view, model, kit=None):
    expected = model.standings()
    names = next(iter(expected.values()), {})
    found = {(s.player, s.kit): {name: getattr(s, name) for name in names} for s in view.standings()}
    assert found == {key: approx(row, abs=1e-6) for key, row in expected.items()}
    assert board_of(view.leaderboard(limit=None).entries) == model.board()
    if board := model.board(kit):
        page = view.leaderboard(kit, offset=len(board) // 2, limit=3)
        assert (board_of(page.entries), page.total) == (board[len(board) // 2 :][:3], len(board))


def model_of(events):
    """For events that are all new."""
    return Model([OPENING, *events])


def model_of_file(path):
    """Its events may be sent again, but only those without an id of their own are ever meant twice."""
    log = [OPENING]
    for event in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        log += [event] * (event not in log or verdict(log, event) == "new")
    return Model(log)


@contextmanager
def using_engine(chosen):
    with patch.object(engines.process, "rows_asked_for", 0 if chosen is engines.UNCOMPILED else 10**9):
        yield


@contextmanager
def between_turns(action):
    """Call `action` before each turn of a long job, unless the job holds the write lock."""
    real = Database.long_job

    @contextmanager
    def long_job(database):
        def turn():
            if not database._writer.locked():
                action()
            return begin()

        with real(database) as begin:
            yield turn

    with patch.object(Database, "long_job", long_job):
        yield


def sql(target, *statements):
    """Run statements behind the ledger's back, and give the last one's rows."""
    if "://" in str(target):
        import psycopg

        connection = psycopg.connect(target, autocommit=True)
    else:
        connection = sqlite3.connect(target, isolation_level=None)
    with closing(connection):
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def require(found, program):
    if not found:
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"{program} is not installed")


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def write_events(name, events):
    return write(name, "".join(json.dumps(event) + "\n" for event in events))


def simulated(matches, players=60, **options):
    return list(Ladder(matches, [f"p{n}" for n in range(players)], day(400), **options).events())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


@contextmanager
def serving(target, *options, **limits):
    """A real server: its process, with `url` and the path of its `log`. `limits` replace those of the service."""
    change = f"from rating_ledger.adapters.service import limits; vars(limits).update({limits})"
    command = [sys.executable, "-c", f"{change}; from rating_ledger.adapters.cli.main import main; main()"]
    log = Path(f"server-{next(_serial)}.log").resolve()
    with log.open("w") as file:
        server = subprocess.Popen(
            [*(command if limits else COMMAND), "serve", "--db", str(target), "--port", "0", *options], stderr=file
        )
    try:
        wait_until(lambda: "\n" in log.read_text())
        server.url, server.log = json.loads(log.read_text().split("\n")[0])["url"], log
        yield server
    finally:
        server.terminate()
        server.wait(60)


def client_for(ledger, scope="ingest"):
    headers = {"Authorization": f"Bearer {ledger.create_token(scope)[1]}"}
    return httpx.Client(headers=headers, timeout=60, trust_env=False)


def workers_of(server):
    found = []
    for child in psutil.Process(server.pid).children():
        with suppress(psutil.Error):
            found += [child.pid] if "spawn_main" in " ".join(child.cmdline()) else []
    return found


def connection_to(server):
    return socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout=30)


def as_json(event):
    return event.model_dump(mode="json", exclude_none=True)


class Follower:
    """A consumer of the feed of changes, which checks its copy against the model whenever it has caught up."""

    def __init__(self, only=None):
        self.only, self.cursor, self.copy = only, None, {}

    def pull(self, ledger, limit=1000, pages=1000, model=None):
        """It gives the changes that it took."""
        taken = []
        for _ in range(pages):
            page = ledger.changes(self.cursor, limit=limit, only=self.only)
            self.cursor, taken = page.next, taken + page.changes
            for each in page.changes:
                assert 1 <= each.position <= page.position
                self.copy[each.player, each.kit] = each
            if not page.changes:
                if model:
                    self.assert_agrees(model)
                break
        return taken

    def assert_agrees(self, model):
        banned = set(map(model.account, model.banned))
        rows = {key: row | {"banned": key[0] in banned} for key, row in model.standings().items()}
        fields = ["tier", "division", "placed", "banned", *(() if self.only else ["rating"])]
        held = {key: each for key, each in self.copy.items() if each.rating is not None}
        in_kits = {key: [getattr(each, name) for name in fields] for key, each in held.items() if each.kit}
        assert in_kits == {key: approx([row[name] for name in fields], abs=1e-6) for key, row in rows.items()}
        overall = {player: ANY if self.only else approx(rating, abs=2e-6) for _, player, rating in model.board()}
        assert {each.player: each.rating for each in held.values() if each.kit is None} == overall

    def start_again(self, ledger):
        if self.cursor:
            with pytest.raises(Conflict, match="forgotten"):
                ledger.changes(self.cursor)
        self.cursor, self.copy = None, {}


def live_copies(target):
    return sql(target, f"SELECT notification_id FROM tracking WHERE application_name = '{schema.COPIES}'")[0][0]


def live_sql(target, statement):
    """On whichever copies of the derived tables are live."""
    return sql(target, schema.in_copies(statement, live_copies(target)))
