"""Real clients, and unhelpful ones, against a real server on this machine's loopback."""

import json
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import HERE, as_json, client_for, connection_to, require, serving, wait_until, win, workers_of

FIRST, SECOND = (json.dumps(as_json(win("ada", "ben", 1, name))) for name in ("m1", "m2"))


@pytest.fixture
def server(local):
    with serving("ratings.db", "--no-ticks", REQUEST_SECONDS=20) as running:
        running.token = local.create_token("admin")[1]
        yield running


def read_to_the_end(connection):
    received = b""
    with suppress(ConnectionResetError):
        while data := connection.recv(65536):
            received += data
    return received


def test_javas_default_client(server, local):
    require(shutil.which("javac"), "A JDK")
    command = ["java", HERE / "clients/Report.java", f"{server.url}/v1/events", server.token, FIRST, FIRST, SECOND]
    assert subprocess.check_output(command, text=True).split() == ["201", "200", "201"]
    assert local.position == 3


@pytest.mark.parametrize("header", ["Accept: */*", "Transfer-Encoding: chunked", "Expect: 100-continue"])
def test_curl_that_offers_http_2(server, local, header):
    require(shutil.which("curl"), "curl")
    command = ["curl", "--http2", "--noproxy", "*", "-s", "-o", "answer", "-w", "%{http_code}", "-H", header]
    command += ["-H", f"Authorization: Bearer {server.token}", "-H", "Content-Type: application/json"]
    sent = [("events", FIRST), ("events/batch", f"[{SECOND}]"), ("void", '{"match_ids": ["m1"], "reason": "x"}')]
    statuses = [subprocess.check_output([*command, "-d", body, f"{server.url}/v1/{path}"]) for path, body in sent]
    assert (statuses, local.position) == ([b"201", b"200", b"200"], 4)


@pytest.mark.parametrize("step", [7, 10_000], ids=["dribbled", "pipelined"])
def test_offer_to_upgrade_is_declined_however_the_bytes_arrive(server, step):
    head = f"POST /v1/events HTTP/1.1\r\nAuthorization: Bearer {server.token}\r\nUpgrade: h2c\r\n"
    data = "".join(
        f"{head}Connection: {options}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        for options, body in (("Upgrade", FIRST), ("Upgrade, close", SECOND))
    ).encode()
    with connection_to(server) as connection:
        for start in range(0, len(data), step):
            connection.sendall(data[start : start + step])
            time.sleep(0.002)
        assert re.findall(rb"HTTP/1.1 (\d+)", read_to_the_end(connection)) == [b"201", b"201"]


def test_silent_and_half_sent_connections_are_dropped(local):
    head = f"POST /v1/events HTTP/1.1\r\nAuthorization: Bearer {local.create_token('ingest')[1]}\r\n"
    starts = ["", "GET / HT", f"{head}Content-Length: 50\r\n\r\n{{", "GET /v1/kits HTTP/1.1\r\n\r\nGET /"]
    starts += ["POST /v1/void HTTP/1.1\r\nContent-Length: 50\r\n\r\n{"]
    with serving("ratings.db", "--no-ticks", REQUEST_SECONDS=1, SILENT_CONNECTION_SECONDS=0.5) as server:
        wait_until(lambda: client_for(local).get(f"{server.url}/v1/kits").status_code == 200)
        connections = [connection_to(server) for _ in starts]
        for connection, start in zip(connections, starts, strict=True):
            connection.sendall(start.encode())
        assert [read_to_the_end(each)[9:12] for each in connections] == [b"", b"", b"503", b"200", b"503"]


def test_endless_header_is_refused(server):
    with connection_to(server) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * 70_000)
        assert b"headers are at most" in read_to_the_end(connection)


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def test_header_just_over_the_limit_is_refused(server, local):
    with client_for(local) as client:
        answers = [client.get(f"{server.url}/healthz", headers={"X-Long": "x" * size}) for size in (60_000, 70_000)]
    assert [answer.status_code for answer in answers] == [200, 400]


def test_client_that_never_reads_is_dropped(local):
    with serving("ratings.db", SILENT_CONNECTION_SECONDS=1) as server, connection_to(server) as connection:
        connection.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: x\r\n\r\n" * 1000)
        wait_until(lambda: "/openapi.json" in server.log.read_text() or '"other"' in server.log.read_text())
        sockets = psutil.Process(server.pid).net_connections
        wait_until(lambda: not any(each.status == "ESTABLISHED" for each in sockets()), seconds=20)


def test_event_in_a_batch_has_the_size_limit_of_one_alone(server, local):
    huge = {"type": "RulesChanged", "rules": {"extends": "tiered", "tiers": [dict.fromkeys(range(60_000), 1)]}}
    with client_for(local) as client:
        answers = client.post(f"{server.url}/v1/events/batch", json=[huge, as_json(win("ada", "ben"))]).json()
    assert [answer["status"] for answer in answers] == [413, 201]


def test_small_requests_do_not_cost_gigabytes(server, local):
    unknown = {f"k{n}": 0 for n in range(999)}
    bodies = [
        ("void", {"reason": "x", "match_ids": [1] * 1_000_000}),
        ("void", {"reason": "x", "match_ids": [1] * 700_000}),
        ("void", {f"k{n}": 0 for n in range(370_000)}),
        ("void", [[]] * 2_700_000),
        ("reinstate", {"reason": "x", "match_ids": [""] * 700_000}),
        ("names", {"names": dict.fromkeys(map(str, range(370_000)), 1)}),
        ("names", {"names": dict.fromkeys(map(str, range(600_000)), 1)}),
        ("pairings", {"queue": [{}] * 100_000}),
        ("pairings", {"queue": [unknown] * 370}),
        ("whatif", {"candidates": {str(n): {"extends": "tiered", "k": [unknown]} for n in range(370)}}),
        ("rules", {"rules": {"extends": "tiered", "k": [unknown] * 100, "tiers": [unknown] * 100}}),
        ("events/batch", [{f"k{n}": 0 for n in range(370_000)}]),
        ("events/batch", [json.loads(FIRST) | {"meta": {"x": [{}] * 700_000}}]),
    ]
    with client_for(local, "admin") as client:
        client.post(f"{server.url}/v1/events", content=FIRST)
        before = peak_mib(server.pid)
        for path, body in bodies:
            content, headers = json.dumps(body, separators=(",", ":")), {"Content-Type": "application/json"}
            answer = client.request(
                "PUT" if path == "names" else "POST", f"{server.url}/v1/{path}", content=content, headers=headers
            )
            status = answer.json()[0]["status"] if answer.status_code == 200 else answer.status_code
            assert status in (413, 422) and peak_mib(server.pid) - before < 200, (path, content[:60])
        queue = [{"player": f"p{n}", "kit": "a", "since": "2024-01-01T00:00:00Z"} for n in range(100_000)]
        assert len(client.post(f"{server.url}/v1/pairings", json={"queue": queue}).json()["pairings"]) == 50_000
    assert len(workers_of(server)) == 1
