"""A ladder that is in use: results during long jobs, late results, idle long polls, and a Redis backlog."""

import socket
import subprocess
import time
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from random import Random
from statistics import median
from threading import Event, Thread

import psutil
import redis

from benchmarks.histories import END, FOLDER, SIZES, player_id
from benchmarks.timing import client_of, just_played, limit, new_matches, run, seconds, serving
from rating_ledger import Ledger, MatchFinished
from tests.postgres import free_port

RESULTS_A_SECOND = 50
MATCHES_TO_VOID = 120_000


def long_jobs(size, target):
    """Each job is a command of its own, while one client sends a steady stream of results to a server."""
    with Ledger.open(target) as ledger:
        token, (best, second) = ledger.create_token("ingest")[1], ledger.leaderboard("sword", limit=2).entries
    (FOLDER / "k28.toml").write_text('extends = "tiered"\nk = 28\n')
    since = (END - timedelta(days=365 * MATCHES_TO_VOID / (SIZES[size][0] / 4))).isoformat()
    jobs = {
        "merge": ["merge", second.player, "--into", best.player, "--reason", "benchmark"],
        "season end": ["season", "end", "last"],
        "retroactive rule change": ["rules", "apply", FOLDER / "k28.toml", "--retroactive"],
        f"void of {MATCHES_TO_VOID:,} matches": ["void", "--kit", "bow", "--since", since, "--reason", "benchmark"],
        "rebuild": ["rebuild"],
        "void of a whole kit": ["void", "--kit", "axe", "--reason", "benchmark"],
    }
    pending = iter(new_matches(200_000, SIZES[size][1]))
    with serving(target) as port, client_of(port, token) as client:

        def send(done, waits):
            while not done.wait(1 / RESULTS_A_SECOND):
                started = time.perf_counter()
                status = client.post("/v1/events", content=just_played(next(pending))).status_code
                waits.append(time.perf_counter() - started if status == 201 else float("inf"))

        client.post("/v1/events", content=just_played(next(pending))).raise_for_status()
        for name, command in jobs.items():
            done, waits = Event(), []
            (sender := Thread(target=send, args=(done, waits))).start()
            taken = seconds(lambda command=command: run(*command, "--db", target), runs=1, warm=False)
            done.set()
            sender.join()
            about = f"s; job {taken:.1f} s, {len(waits):,} sent"
            limit(f"{size}: slowest result during {name}", max(waits), round(max(1, taken / 20), 2), about)


def late_results(path):
    random, clock = Random(0), count(1)

    def cost(late):
        n, (a, b) = next(clock), map(player_id, random.sample(range(SIZES["M"][1]), 2))
        at = END + timedelta(seconds=n) - late
        match = MatchFinished(match_id=f"late-{n}", at=at, kit="sword", player_a=a, player_b=b, winner=a)
        return seconds(lambda: ledger.append(match), runs=1, warm=False)

    with Ledger.open(path) as ledger:
        rounds = [[cost(timedelta(hours=hours)) for hours in (0, 1, 24)] for _ in range(100)]
    on_time, an_hour, a_day = map(median, zip(*rounds, strict=True))
    for name, taken, most in (("an hour", an_hour, 3), ("a day", a_day, 6)):
        limit(f"M: a result {name} late", taken / on_time, most, f"x ({on_time * 1e3:.1f} to {taken * 1e3:.1f} ms)")


def idle_polls(path, polls=1000):
    with Ledger.open(path) as ledger:
        token, head = ledger.create_token("read")[1], ledger.position
        page = ledger.changes()
        while page.changes:
            page = ledger.changes(page.next, limit=50_000)
    with serving(path) as port, client_of(port) as client, ExitStack() as held:

        def read():
            return seconds(lambda: client.get("/v1/leaderboard").raise_for_status(), runs=300)

        server, alone = next(each for each in psutil.Process().children() if "serve" in each.cmdline()), read()
        for n in range(polls):
            query = f"events?after={head}" if n % 2 else f"changes?after={page.next}"
            request = f"GET /v1/{query}&wait=60 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
            held.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(request.encode())
        time.sleep(10)
        limit(f"{polls:,} idle long polls", server.cpu_percent(20), 5, "% of a core")
        beside = read()
    limit("   a board beside them", beside / alone, 1.1, f"x ({alone * 1e3:.1f} to {beside * 1e3:.1f} ms)")


def seconds_to_consume(path, matches):
    """The whole process, on a backlog of matches like those that are posted."""
    port = free_port()
    command = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            time.sleep(1)
            adding = redis.Redis(port=port).pipeline(transaction=False)
            for match in new_matches(matches, SIZES["M"][1]):
                adding.xadd("results", {"event": just_played(match)})
            adding.execute()
            with Ledger.open(path) as ledger:
                before = ledger.position
                arguments = "consume", f"redis://127.0.0.1:{port}", "--stream", "results", "--drain", "--db", path
                taken = seconds(lambda: run(*arguments), runs=1, warm=False)
                assert ledger.position == before + matches
            return taken
        finally:
            server.terminate()
