"""When writes cannot go on, every request is still answered, health says so, and the service recovers or stops."""

import asyncio
import os
import re
import resource
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest
from fastapi.testclient import TestClient

from rating_ledger import Ledger, StoreError
from rating_ledger.adapters.http.app import create_app
from rating_ledger.adapters.service.lanes import YieldingLane
from tests.support import as_json, client_for, connection_to, serving, sql, wait_until, win, workers_of


def post(client, server):
    return client.post(f"{server.url}/v1/events", json=as_json(win("ada", "ben"))).status_code


def health(client, server):
    return client.get(f"{server.url}/healthz").status_code


@contextmanager
def locked_by_another_program(ledger):
    if ledger.path:
        with closing(sqlite3.connect(ledger.path, isolation_level=None, timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield
    else:
        with ledger._database.writing():
            yield


def test_held_lock_fails_writes_by_their_deadline_and_leaves_reads_alone(ledger, target):
    limits = {"REQUEST_SECONDS": 3, "STALLED_WRITES_SECONDS": 1}
    with serving(target, "--no-ticks", **limits) as server, client_for(ledger, "admin") as client:
        wait_until(lambda: client.put(f"{server.url}/v1/names", json={"names": {}}).status_code == 204)
        with locked_by_another_program(ledger), ThreadPoolExecutor(50) as pool:
            writes = [pool.submit(client.put, f"{server.url}/v1/names", json={"names": {"a": "b"}}) for _ in range(45)]
            writes.append(pool.submit(client.post, f"{server.url}/v1/seasons", json={"season": "s"}))
            writes.append(pool.submit(client.post, f"{server.url}/v1/events", json=as_json(win("a", "b"))))
            wait_until(lambda: health(client, server) == 503)
            assert {client.get(server.url + path).status_code for path in ("/", "/v1/leaderboard", "/metrics")} == {200}
            assert {(w.result().status_code, w.result().headers["retry-after"]) for w in writes} == {(503, "1")}
            wait_until(lambda: "queued_events 0" in client.get(f"{server.url}/metrics").text)
        wait_until(lambda: health(client, server) == 200)
        assert (post(client, server), ledger.position, ledger.names(["a"])) == (201, 2, {})


def test_threads_that_queue_for_the_lock_share_one_timeout(local):
    with Ledger.open("ratings.db", lock_timeout=2) as ledger, ThreadPoolExecutor(2) as pool:
        with locked_by_another_program(ledger):
            first = pool.submit(ledger.tick)
            time.sleep(0.3)
            second = pool.submit(ledger.tick)
            assert isinstance(first.exception(), StoreError)
            time.sleep(1.2)  # The second has 0.3 s left. With a new wait of its own, it would go on to succeed.
        assert isinstance(second.exception(), StoreError)
        assert ledger.tick().position == 2


def test_stopped_writer_is_replaced_and_does_not_hold_up_a_shutdown(local):
    with serving("ratings.db", "--no-ticks") as server, client_for(local) as client:
        assert post(client, server) == 201
        (writer,) = workers_of(server)
        os.kill(writer, signal.SIGSTOP)
        assert post(client, server) in (201, 503)
        assert post(client, server) == 201 and not psutil.pid_exists(writer)
        (writer,) = workers_of(server)
        os.kill(writer, signal.SIGSTOP)
        server.terminate()
        assert (server.wait(30), psutil.pid_exists(writer)) == (0, False)


def test_writer_whose_database_process_hangs_is_replaced(postgres_url):
    with Ledger.open(postgres_url) as ledger:
        client = client_for(ledger)
    with serving(postgres_url, "--no-ticks", IDLE_WORKER_SECONDS=2, STALLED_WRITES_SECONDS=600) as server, client:
        assert post(client, server) == 201
        (port,) = [each.laddr.port for each in psutil.Process(*workers_of(server)).net_connections("tcp")]
        ((backend,),) = sql(postgres_url, f"SELECT pid FROM pg_stat_activity WHERE client_port = {port}")
        os.kill(backend, signal.SIGSTOP)
        try:
            assert [post(client, server) for _ in range(2)] == [503, 201]
        finally:
            os.kill(backend, signal.SIGCONT)


def test_commit_that_fails_for_want_of_space_is_unhealthy(local):
    with serving("ratings.db", "--no-ticks") as server, client_for(local) as client:
        assert post(client, server) == 201
        (writer,) = workers_of(server)
        for most_bytes, statuses in ((1000, (503, 503)), (resource.RLIM_INFINITY, (201, 200))):
            resource.prlimit(writer, resource.RLIMIT_FSIZE, (most_bytes, resource.RLIM_INFINITY))
            assert (post(client, server), health(client, server)) == statuses


def test_failed_write_of_any_kind_is_unhealthy_until_the_disk_takes_one(local):
    with serving("ratings.db", "--no-ticks", STALLED_WRITES_SECONDS=1) as server, client_for(local) as client:
        assert post(client, server) == 201
        (writer,) = workers_of(server)
        resource.prlimit(writer, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        assert client.put(f"{server.url}/v1/names", json={"names": {"ada": "Ada"}}).status_code == 503
        for _ in range(5):
            assert health(client, server) == 503
            time.sleep(0.4)
        resource.prlimit(writer, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        wait_until(lambda: health(client, server) == 200)


def test_reads_of_a_hung_database_are_answered_and_do_not_hold_up_a_shutdown(postgres_url):
    with Ledger.open(postgres_url) as ledger:
        client = client_for(ledger, "admin")
    with serving(postgres_url, "--no-ticks", REQUEST_SECONDS=2) as server, client:
        for path in ("/v1/leaderboard", "/healthz"):
            assert client.get(server.url + path).status_code == 200
            ports = ", ".join(str(each.laddr.port) for each in psutil.Process(server.pid).net_connections("tcp"))
            backends = sql(postgres_url, f"SELECT pid FROM pg_stat_activity WHERE client_port IN ({ports})")
            for (backend,) in backends:
                os.kill(backend, signal.SIGSTOP)
            try:
                assert client.get(server.url + path).status_code == 503
                if path == "/healthz":
                    server.terminate()
                    assert server.wait(30) == 0
            finally:
                for (backend,) in backends:
                    os.kill(backend, signal.SIGCONT)


def test_signing_out_does_not_wait_for_the_write_lock(local):
    with serving("ratings.db", "--no-ticks") as server, client_for(local) as client:
        client.post(f"{server.url}/sign-in", data={"token": local.create_token("read")[1]})
        key = re.search(r'name="key" value="(\w+)"', client.get(f"{server.url}/desk").text)[1]
        with local._database.writing():
            assert client.post(f"{server.url}/sign-out", data={"key": key}).status_code == 303
            assert not client.cookies
        wait_until(lambda: not sql("ratings.db", "SELECT * FROM ledger_sessions"))


def test_second_ctrl_c_stops_the_service_without_a_traceback(local):
    with (
        serving("ratings.db", "--no-ticks") as server,
        client_for(local) as client,
        ThreadPoolExecutor(1) as pool,
        local._database.writing(),
    ):
        pool.submit(post, client, server)
        wait_until(lambda: "queued_events 1" in client.get(f"{server.url}/metrics").text)
        server.send_signal(signal.SIGINT)
        wait_until(lambda: not any(c.status == "LISTEN" for c in psutil.Process(server.pid).net_connections()))
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 130
    assert "traceback" not in server.log.read_text().lower()


def test_long_polls_share_one_watch_and_one_read(local, monkeypatch):
    reads, real = [], local._database.reading
    app, headers = create_app(local, ticks=False), {"Authorization": f"Bearer {local.create_token('read')[1]}"}
    with TestClient(app) as client, ThreadPoolExecutor(50) as pool:
        polls = [pool.submit(client.get, "/v1/events?after=1&wait=60", headers=headers) for _ in range(50)]
        wait_until(lambda: len(app.state.service.watcher._waiters) == 50)
        monkeypatch.setattr(local._database, "reading", lambda: reads.append(1) or real())
        wait_until(lambda: len(reads) >= 3)
        local.tick()
        assert {poll.result().json()["next"] for poll in polls} == {2}
    assert len(reads) < 25


def test_long_poll_ends_when_its_client_leaves(local):
    request = (
        f"GET /v1/events?after=1&wait=60 HTTP/1.1\r\nAuthorization: Bearer {local.create_token('read')[1]}\r\n\r\n"
    )
    with serving("ratings.db", "--no-ticks") as server:
        with connection_to(server) as connection:
            connection.sendall(request.encode())
            time.sleep(0.5)
        wait_until(lambda: '"status":499' in server.log.read_text(), seconds=30)


@pytest.mark.parametrize("are_results_waiting", [True, False])
def test_old_boards_give_way_only_while_results_are_waiting(local, monkeypatch, are_results_waiting):
    async def sleep(seconds):
        rests.append(seconds)

    async def two_boards():
        monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: sum(work))
        for _ in range(2):
            await lane.run(lambda _: work.append(0.25))
        await lane.close()

    rests, work, lane = [], [], YieldingLane(local, False, lambda: are_results_waiting)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    asyncio.run(two_boards())
    assert rests == ([0, 1] if are_results_waiting else [])
