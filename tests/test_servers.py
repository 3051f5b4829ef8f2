"""Real server processes, on this machine's loopback."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

import httpx

from rating_ledger import Ledger
from tests.model import Model
from tests.postgres import PASSWORD, binaries, running_postgres
from tests.support import (
    assert_agrees,
    client_for,
    day,
    require,
    serving,
    simulated,
    veteran,
    wait_until,
    win,
    workers_of,
)


def deliver(client, urls, match):
    """As a game server would: until someone acknowledges it."""

    def attempt():
        for url in urls:
            with suppress(httpx.TransportError):
                if (answer := client.post(f"{url}/v1/events", json=match)).status_code != 503:
                    return answer
                assert answer.headers["retry-after"]
        return None

    answer = wait_until(attempt)
    assert answer.status_code in (200, 201), answer.text
    return match["match_id"], answer.json()["position"]


def assert_stored_once(ledger, acknowledged):
    log = [record.event.model_dump(mode="json", exclude_none=True) for record in ledger.events(limit=10_000)]
    assert set(acknowledged) == {(event["match_id"], position) for position, event in enumerate(log[1:], 2)}
    assert len(log) - 1 == len(dict(acknowledged))
    assert_agrees(ledger, Model(log))
    assert ledger.verify().ok


def matches(count):
    return [event for event in simulated(count, 20, days=40) if "type" not in event]


def test_two_servers_thrice_sent_matches_and_one_server_killed(ledger, target):
    random, sends = Random(1), matches(300) * 3
    random.shuffle(sends)
    with (
        serving(target, "--no-ticks") as doomed,
        serving(target, "--no-ticks") as survivor,
        client_for(ledger) as client,
    ):
        with ThreadPoolExecutor(12) as pool:
            jobs = [
                pool.submit(deliver, client, random.sample([doomed.url, survivor.url], 2), match) for match in sends
            ]
            jobs[len(jobs) // 2].result()
            doomed.kill()
        assert '"appended"' in doomed.log.read_text() and '"appended"' in survivor.log.read_text()
    assert_stored_once(ledger, [job.result() for job in jobs])


def test_postgres_restarted_under_load_gives_503_and_then_recovers():
    require(binaries(), "PostgreSQL")
    with running_postgres() as postgres:
        with Ledger.open(postgres.url) as ledger:
            client = client_for(ledger)
        with serving(postgres.url, "--no-ticks") as server, ThreadPoolExecutor(8) as pool, client:
            jobs = [pool.submit(deliver, client, [server.url], match) for match in matches(300)]
            jobs[50].result()
            postgres.stop()
            down = client.get(f"{server.url}/healthz")
            postgres.start()
            acknowledged = [job.result() for job in jobs]
        assert (down.status_code, down.headers["retry-after"]) == (503, "1")
        logged = server.log.read_text()
        assert PASSWORD not in logged + down.text and client.headers["authorization"][7:] not in logged
        assert "error" in {json.loads(line)["level"] for line in logged.splitlines()}
        with Ledger.open(postgres.url) as ledger:
            assert_stored_once(ledger, acknowledged)


def test_shutdown_finishes_what_it_accepted_and_ends_long_polls(local):
    with (
        serving("ratings.db", "--no-ticks") as server,
        client_for(local, "admin") as client,
        ThreadPoolExecutor(9) as pool,
    ):
        assert server.url.startswith("http://127.0.0.1:")
        polling = pool.submit(client.get, f"{server.url}/v1/events?after=1&wait=60")
        with local._database.writing():
            jobs = [pool.submit(client.post, f"{server.url}/v1/events", json=match) for match in matches(8)]
            wait_until(lambda: "queued_events 8" in client.get(f"{server.url}/metrics").text)
            server.terminate()
            assert polling.result(30).json()["events"] == []
        assert [job.result().status_code for job in jobs] == [201] * 8
        assert (server.wait(30), local.position) == (0, 9)


def test_schemathesis_finds_no_server_error(local):
    local.append_many([veteran("0", 1100), win("0", "ben", 1, "0"), win("0", "ben", 3)])
    local.end_season("0", day(2))
    local.correct("0", {"duration": 60}, reason="typo")
    with serving("ratings.db", "--no-ticks") as server:
        options = ["--checks", "not_a_server_error,response_schema_conformance,content_type_conformance", "--seed", "1"]
        options += ["--max-examples", "15", "--phases", "coverage,fuzzing", "--suppress-health-check", "all"]
        options += ["--header", f"Authorization: Bearer {local.create_token('admin')[1]}"]
        options += ["--exclude-name", "GET /v1/events"]  # It would sit out each long poll.
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options]
        result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-8000:]
    assert local.verify().ok


def test_writer_that_is_killed_in_a_commit_gives_503_and_is_replaced(local):
    first, second = matches(2)
    with serving("ratings.db", "--no-ticks") as server, client_for(local) as client, ThreadPoolExecutor(1) as pool:
        acknowledged = [deliver(client, [server.url], first)]
        with local._database.writing():
            waiting = pool.submit(client.post, f"{server.url}/v1/events", json=second)
            wait_until(lambda: "queued_events 1" in client.get(f"{server.url}/metrics").text)
            (writer,) = workers_of(server)
            os.kill(writer, signal.SIGKILL)
            assert waiting.result(30).status_code == 503
        acknowledged.append(deliver(client, [server.url], second))
    assert "worker died" in server.log.read_text()
    assert_stored_once(local, acknowledged)


def test_worker_that_is_still_starting_leaves_ctrl_c_to_the_service(local):
    with serving("ratings.db", "--no-ticks") as server, client_for(local) as client:
        (writer,) = wait_until(lambda: workers_of(server))
        os.kill(writer, signal.SIGINT)
        deliver(client, [server.url], matches(1)[0])
        assert workers_of(server) == [writer]


def test_clean_stop_leaves_the_whole_ledger_in_one_file_even_if_the_workers_are_signalled_too():
    with Ledger.open("ratings.db") as ledger:
        client = client_for(ledger)
    first, second = matches(2)
    with serving("ratings.db", "--no-ticks") as server, client:
        acknowledged = [deliver(client, [server.url], first)]
        (writer,) = workers_of(server)
        os.kill(writer, signal.SIGTERM)
        acknowledged.append(deliver(client, [server.url], second))
        assert workers_of(server) == [writer]
    assert (server.returncode, Path("ratings.db-wal").exists()) == (0, False)
    with Ledger.open(Path("ratings.db").rename("moved.db")) as moved:
        assert_stored_once(moved, acknowledged)
