"""Timing calls and whole processes, and loading a server."""

import asyncio
import compileall
import gc
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryFile
from uuid import uuid4

import httpx
import uvloop

import rating_ledger
from benchmarks.histories import player_id

COMMAND = str(Path(sys.executable).with_name("rating-ledger"))
PACKAGE = Path(rating_ledger.__file__).parent
# An installed package has its bytecode, whether or not Python may write any here.
for _folder in (PACKAGE, *(PACKAGE / name for name in ("domain", "projections", "adapters"))):
    compileall.compile_dir(_folder, quiet=1)


def seconds(call, runs=5, warm=True):
    """The median of some runs, after one that is not counted."""
    times = []
    for _ in range(runs + warm):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return median(times[warm:])


def run(*arguments, program=COMMAND):
    subprocess.run([program, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def seconds_and_peak(*arguments):
    """One run of the command, and the most memory that it and its workers held together, in GiB."""
    os.sync()  # So that it does not pay for what earlier jobs wrote.
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    done = threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.1):
            with suppress(OSError):
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in [process.pid, *children])
                peak = max(peak, pages * os.sysconf("SC_PAGESIZE"))

    threading.Thread(target=watch).start()
    status = process.wait()
    done.set()
    assert status == 0, arguments
    return time.perf_counter() - started, peak / 2**30


@contextmanager
def serving(target):
    """The port of a server on this machine."""
    os.sync()
    with TemporaryFile() as log:
        server = subprocess.Popen([COMMAND, "serve", "--db", str(target), "--port", "0", "--no-ticks"], stderr=log)
        try:
            while b"\n" not in (first := os.pread(log.fileno(), 1000, 0)):
                assert server.poll() is None
                time.sleep(0.1)
            time.sleep(5)  # Its workers are still loading.
            yield int(json.loads(first.split(b"\n")[0])["url"].rsplit(":", 1)[1])
        finally:
            server.terminate()
            server.wait()


def client_of(port, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=300, trust_env=False)


def new_matches(count, players):
    """The JSON of matches between random players, each lacking its start, where its time goes."""
    random, prefix = Random(0), uuid4().hex[:6]
    return [
        f'"match_id":"{prefix}-{n}","kit":"{random.choice(["sword", "axe", "bow", "crystal"])}","duration":61.5,'
        f'"player_a":"{player_id(a)}","player_b":"{player_id(b)}","winner":"{player_id(a)}"}}'
        for n, (a, b) in enumerate(random.sample(range(players), 2) for _ in range(count))
    ]


def just_played(match):
    return f'{{"at":"{datetime.now(UTC).isoformat()}",{match}'


def post_matches(port, token, count, players=50_000, clients=32):
    """Matches a second, and the median and 99th percentile of latency, with one match to a request."""
    pending, waits = new_matches(count, players)[::-1], []
    head = f"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: "

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while pending:
            body, sent = just_played(pending.pop()), time.perf_counter()
            writer.write(f"{head}{len(body)}\r\n\r\n{body}".encode())
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(headers.split(b"content-length: ")[1].split(b"\r")[0]))
            assert headers.startswith(b"HTTP/1.1 201") and (b'"rated":true' in answer or b"one account" in answer), (
                answer
            )
            waits.append(time.perf_counter() - sent)
        writer.close()

    async def everyone():
        await asyncio.wait_for(asyncio.gather(*(client() for _ in range(clients))), 300)

    gc.freeze()  # Or this process would stop now and then to go through the histories that it holds.
    elapsed = seconds(lambda: uvloop.run(everyone()), runs=1, warm=False)
    waits.sort()
    return count / elapsed, waits[len(waits) // 2], waits[len(waits) * 99 // 100]


def report(what, ours, peer, goal, unit="s"):
    """`goal` is how many times as fast as the peer ours should be."""
    verdict = "met" if peer / ours >= goal else "MISSED"
    print(
        f"{what:<52}{ours:>10.4g} {unit}  peer {peer:>8.4g} {unit}  {peer / ours:>6.2f}x  goal {goal:g}x  {verdict}",
        flush=True,
    )


def limit(what, value, most, unit=""):
    print(f"{what:<52}{value:>10.4g} {unit:<28} at most {most:g}  {'met' if value <= most else 'MISSED'}", flush=True)
