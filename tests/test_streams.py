"""Consuming a stream of a real redis-server."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import redis

from rating_ledger import Ledger
from tests.postgres import free_port
from tests.support import as_json, assert_agrees, model_of, require, simulated, wait_until, win

PASSWORD = "s3cret-of-the-stream"


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}"
        self.client = redis.from_url(self.url, decode_responses=True, protocol=2)

    def start(self):
        options = f"--port {self.port} --bind 127.0.0.1 --requirepass {PASSWORD} --appendonly yes --appendfsync always"
        self.process = subprocess.Popen(["redis-server", *options.split()], stdout=subprocess.DEVNULL)
        wait_until(self.answers)

    def answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def add(self, events):
        adding = self.client.pipeline(transaction=False)
        for event in events:
            adding.xadd("results", {"event": json.dumps(event)})
        return adding.execute()

    def pending(self):
        return self.client.xpending("results", "rating-ledger")["pending"]


@pytest.fixture
def server():
    require(shutil.which("redis-server"), "Redis")
    (server := Redis()).start()
    yield server
    server.kill()


@contextmanager
def consuming(server, target, prelude="pass"):
    start = f"{prelude}\nfrom rating_ledger.adapters.cli.main import main; main()"
    command = [sys.executable, "-c", start, "consume", server.url, "--stream", "results", "--db", target, "--json"]
    with (
        Path("errors").open("a") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def matches(count):
    return [event for event in simulated(count) if "type" not in event]


def test_good_entries_are_stored_and_bad_ones_moved_with_their_cause(server, cli, local):
    match = as_json(win("ada", "ben", 1, "m"))
    ban = {"type": "PlayerBanned", "player": "ada", "reason": "aura"}
    ids = server.add([match, match, match | {"winner": "ben"}, ban, 7])
    server.client.xadd("results", {"other": "field"})
    server.client.xadd("results", {"event": "{"})
    done = cli("consume", server.url, "--stream", "results", "--drain", "--json").json
    assert (done, local.position, server.pending()) == ({"appended": 1, "duplicates": 1, "rejected": 5}, 2, 0)
    rejects = [fields for _, fields in server.client.xrange("results:rejects")]
    causes = ["different winner", "not a match", "JSON object", "no field named event", "not valid JSON"]
    assert all(cause in fields["cause"] for cause, fields in zip(causes, rejects, strict=True))
    assert (rejects[1]["entry"], json.loads(rejects[1]["event"])) == (ids[3], ban)


def test_ruling_that_is_delivered_again_does_not_undo_a_later_one(server, cli, local):
    server.add([as_json(win("ada", "ben", 1, "m")), {"type": "MatchVoided", "match_id": "m", "reason": "macro"}])
    consume = ["consume", server.url, "--stream", "results", "--drain", "--scope", "admin", "--json"]
    assert cli(*consume).json["appended"] == 2
    local.reinstate("m", reason="appeal")
    assert cli(*consume, "--group", "again").json == {"appended": 0, "duplicates": 2, "rejected": 0}


@pytest.mark.parametrize("dies_in", ["Ledger.append_each", "redis_stream.Stream.acknowledge"])
def test_another_consumer_takes_over_from_one_that_is_killed(server, ledger, target, dies_in):
    server.add(events := matches(200))
    imports = "import os; from rating_ledger import Ledger; from rating_ledger.adapters.streams import redis_stream"
    with consuming(server, target, f"{imports}; {dies_in} = lambda *_, **__: os.kill(os.getpid(), 9)") as doomed:
        assert (doomed.wait(60), server.pending()) == (-signal.SIGKILL, 200)
    with consuming(server, target, f"{imports}; redis_stream.TAKEOVER_SECONDS = 0.5") as heir:
        wait_until(lambda: not server.pending())
        heir.terminate()
        assert (sum(json.load(heir.stdout).values()), heir.wait(60)) == (200, 0)
    assert ledger.position == 201
    assert_agrees(ledger, model_of(events))


def test_outage_of_either_side_is_waited_out(server, postgres, postgres_url):
    events = matches(30)
    with Ledger.open(postgres_url) as ledger, consuming(server, postgres_url):
        server.add(events[:10])
        wait_until(lambda: ledger.position == 11)
        server.kill()
        wait_until(lambda: "Waiting" in Path("errors").read_text())
        server.start()
        server.add(events[10:20])
        wait_until(lambda: ledger.position == 21 and not server.pending())
        ledger.close()
        postgres.stop()
        try:
            server.add(events[20:])
            wait_until(lambda: "postgresql" in Path("errors").read_text())
            assert server.pending() > 0
        finally:
            postgres.start()
        wait_until(lambda: ledger.position == 31 and not server.pending())
    assert PASSWORD not in Path("errors").read_text()


def test_lasting_mistakes_are_refused_and_make_no_ledger(server, cli):
    server.client.set("text", "x")
    attempts = [
        (server.url, "text"),
        (server.url.replace(PASSWORD, "wrong"), "results"),
        (f"http://:{PASSWORD}@x", "results"),
    ]
    for url, stream in attempts:
        assert PASSWORD not in cli("consume", url, "--stream", stream, status=2).err
    assert not Path("ratings.db").exists()


def test_entry_is_kept_if_it_cannot_be_moved_to_the_rejects(server, cli):
    server.client.set("results:rejects", "x")
    server.add([7])
    assert "WRONGTYPE" in cli("consume", server.url, "--stream", "results", status=2).err
    assert server.pending() == 1


def test_entry_that_was_trimmed_from_under_a_dead_consumer_is_reported(server, cli, monkeypatch):
    monkeypatch.setattr("rating_ledger.adapters.streams.redis_stream.TAKEOVER_SECONDS", 0)
    ids = server.add(matches(3))
    server.client.xgroup_create("results", "rating-ledger", "0")
    server.client.xreadgroup("rating-ledger", "dead", {"results": ">"})
    server.client.xdel("results", ids[0])
    assert cli("consume", server.url, "--stream", "results", "--drain", "--json").json["appended"] == 2
    assert [(f["entry"], "trimmed" in f["cause"]) for _, f in server.client.xrange("results:rejects")] == [
        (ids[0], True)
    ]
