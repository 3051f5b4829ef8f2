"""The speed targets, each beside its peer, from one run.

python -m benchmarks.targets [1 2 3 4 5 6 7 8 9 10 audit growth late polls live]

1M and liveM do the first and the last on M alone.
"""

import subprocess
import sys
from collections import defaultdict
from datetime import timedelta
from functools import cache, partial
from itertools import count
from pathlib import Path
from random import Random
from statistics import median

import evalica
import glicko2
import numpy as np
from openskill.models import PlackettLuce

from benchmarks import live
from benchmarks.histories import (
    END,
    FOLDER,
    SIZES,
    TEAM_MATCHES,
    TEAMS,
    as_lists,
    as_sides,
    fresh,
    jsonl,
    match_id,
    player_id,
    table,
)
from benchmarks.timing import limit, post_matches, report, run, seconds, seconds_and_peak, serving
from rating_ledger import Ledger, MatchFinished, Rules
from rating_ledger.adapters.engines import warm_up, world_of
from rating_ledger.adapters.ledger.arguments import timeline_of
from tests.postgres import binaries, fresh_schema, running_postgres

NEW_RULES = Rules.preset("tiered").changed(k=28, decay_per_day=3)
FILE_SIZES = {}  # As imported. A rebuild leaves free room in a file.
PLAYER = player_id(7)


def middle_run(size, job):
    """The time and memory of the median of three runs; on L, of one."""
    runs = sorted(job() for _ in range(1 if size == "L" else 3))
    return runs[len(runs) // 2]


@cache
def imported(size):
    """The ledger, and the time and memory that importing it took."""
    figures = middle_run(size, lambda: seconds_and_peak("import", jsonl(size), "--db", fresh(size)))
    FILE_SIZES[size] = (FOLDER / f"{size}.db").stat().st_size
    return FOLDER / f"{size}.db", *figures


def ledger_of(size):
    """That of an earlier run will do."""
    return path if (path := FOLDER / f"{size}.db").exists() else imported(size)[0]


@cache
def rebuilt(size):
    return middle_run(size, lambda: seconds_and_peak("rebuild", "--db", ledger_of(size)))


@cache
def evalica_run(size):
    xs, ys, winners = as_lists(size)
    return seconds(lambda: evalica.elo(xs, ys, winners, initial=1500, k=32), runs=3)


def peer(job, *arguments, python=sys.executable):
    script = Path(__file__).with_name("peers.py")
    return float(subprocess.check_output([python, script, job, *map(str, arguments)]))


@cache
def peer_saved():
    path = fresh("peer")
    return path, peer("save", path, jsonl("M"))


def replay(sizes="ML"):
    """An open ledger keeps no tape and no ratings, so every replay reads the file."""

    def once(ledger):
        return ledger.replay(NEW_RULES).standing(PLAYER, "sword")

    def from_closed(path):
        with Ledger.open(path) as ledger:
            once(ledger)

    for size in sizes:
        (xs, ys, winners), path = as_lists(size), ledger_of(size)
        elo = partial(evalica.elo, xs, ys, winners, initial=1500, k=32)
        with Ledger.open(path) as ledger:
            rounds = [(seconds(partial(once, ledger)), seconds(elo, 1, False)) for _ in range(5 if size == "M" else 3)]
        ours, theirs = map(median, zip(*rounds, strict=True))
        goal = 12 if size == "M" else 30
        report(f"1  replay of {size}", ours, theirs, goal)
        report("   the same, opening and closing the ledger too", seconds(partial(from_closed, path), 15), theirs, goal)


def fold():
    xs, ys, winners = as_lists("M")
    xs, ys, index = evalica.indexing(xs, ys)
    arrays = {"xs": np.array(xs, np.uintp), "ys": np.array(ys, np.uintp), "winners": np.array(winners, np.uint8)}
    numbers = {"initial": 1500.0, "base": 10.0, "scale": 400.0, "k": 32.0, "win_weight": 1.0, "tie_weight": 0.5}
    weights = np.ones(len(xs))
    theirs = seconds(lambda: evalica._brzo.elo(**arrays, weights=weights, total=len(index), **numbers), runs=9)
    with Ledger.open(ledger_of("M")) as ledger, ledger._store.reading() as transaction:
        tapes = [tape.in_memory() for tape in transaction.load()]
        timeline = timeline_of(transaction, rules="classic")
    report("2  classic fold of M, on ready arrays", seconds(lambda: world_of(tapes, timeline), runs=9), theirs, 2)


def importing():
    report("3  import of M, whole process", imported("M")[1], peer_saved()[1], 4)
    as_csv, _ = middle_run("M", lambda: seconds_and_peak("import", table("M"), "--db", fresh("scratch")))
    report("   import of M as CSV, against JSON Lines", as_csv, imported("M")[1], 0.8)


def rebuilding():
    report("4  rebuild of M, whole process", rebuilt("M")[0], peer("read", peer_saved()[0]), 2)


def voiding():
    with Ledger.open(fresh("scratch", ledger_of("M"))) as ledger:
        oldest = map(match_id, count(1))
        ours = seconds(lambda: ledger.void(next(oldest), reason="benchmark"))
    report("5  void of the oldest matches in M, committed", ours, evalica_run("M"), 8)


def posting():
    def against(name, ours, theirs):
        with Ledger.open(ours) as ledger:
            token = ledger.create_token("ingest")[1]
        save_each = partial(peer, "save-each", theirs, jsonl("S"), python=FOLDER.parent / "peer/bin/python")
        with serving(ours) as port:
            post_matches(port, token, 2000)
            # The two take turns, so that a slow spell of the machine falls on both.
            rounds = [(post_matches(port, token, 15_000), save_each()) for _ in range(3)]
        (rate, p50, p99), each = sorted(rounds)[1][0], median(taken for _, taken in rounds) / 5000
        report(f"6  POST /v1/events on {name}, a match", 1e3 / rate, 1e3 * each, 2, "ms")
        print(f"   {rate:,.0f} a second; p50 {p50 * 1e3:.1f} ms, p99 {p99 * 1e3:.1f} ms")

    against("SQLite", fresh("scratch"), f"sqlite:///{fresh('peer-each')}")
    against("SQLite, holding M", fresh("scratch", ledger_of("M")), f"sqlite:///{fresh('peer-each')}")
    if binaries():
        with running_postgres() as server, fresh_schema(server.url) as url:
            against("PostgreSQL", url, server.url.replace("postgresql", "postgresql+psycopg", 1))


def consuming():
    path, matches = fresh("scratch", ledger_of("M")), 100_000
    with Ledger.open(path) as ledger:
        token = ledger.create_token("ingest")[1]
    with serving(path) as port:
        post_matches(port, token, 2000)
        posted = median(post_matches(port, token, 15_000)[0] for _ in range(3))
    taken = live.seconds_to_consume(fresh("scratch", ledger_of("M")), matches)
    report("10 consume of a backlog, holding M, a match", 1e3 * taken / matches, 1e3 / posted, 3, "ms")


def starting():
    ours = seconds(lambda: run("leaderboard", "--db", ledger_of("L")), runs=9)
    theirs = seconds(lambda: run("-c", "import sqlalchemy, pydantic", program=sys.executable), runs=9)
    report("7  leaderboard on L, whole process", ours, theirs, 1 / 1.5)


def beside_a_model(what, name, rules, rate_sample, goal):
    """The peer rates a sample, and its time is scaled up. The two take turns, so that a slow spell falls on both."""
    matches, sample = TEAM_MATCHES if name in TEAMS else SIZES[name][0], as_sides(name, 20_000)
    with Ledger.open(ledger_of(name)) as ledger:
        rounds = [
            (seconds(lambda: ledger.replay(rules)), seconds(partial(rate_sample, sample), 1, False)) for _ in range(5)
        ]
    ours, theirs = map(median, zip(*rounds, strict=True))
    report(f"{what}  replay of {name} under {rules}", ours, theirs * matches / len(sample), goal)


def openskill():
    def rate(sample):
        model = PlackettLuce()
        ratings = defaultdict(model.rating)
        for sides, places in sample:
            for side, rated in zip(sides, model.rate([[ratings[p] for p in s] for s in sides], places), strict=True):
                ratings.update(zip(side, rated, strict=True))

    for name in "MTF":
        beside_a_model(8, name, "openskill", rate, 200)


def glicko():
    def rate(sample):
        players = defaultdict(glicko2.Player)
        for ((a,), (b,)), places in sample:
            one, other, score = players[a], players[b], (1 + places[1] - places[0]) / 2
            rating, deviation = one.rating, one.rd
            one.update_player([other.rating], [other.rd], [score])
            other.update_player([rating], [deviation], [1 - score])

    beside_a_model(9, "M", "glicko2", rate, 80)


def audit():
    grid = {"k": [12, 16, 20, 24, 28, 32, 36, 40], "decay_per_day": [0, 1, 2, 3]}
    with Ledger.open(ledger_of("M")) as ledger:
        for what, call, goal in (
            ("explain of the newest match", lambda: ledger.explain(match_id(1_000_000)), 2),
            ("statement, every kit", lambda: ledger.statements(PLAYER), 1),
            ("preview of the oldest void", lambda: ledger.void(match_id(1), reason="benchmark", dry_run=True), 1),
            ("what-if with its comparison", lambda: ledger.whatif(NEW_RULES), 2),
            ("sweep of 32 candidates", lambda: ledger.sweep(grid), 0.5),
        ):
            report(f"   {what}, on M", seconds(call), evalica_run("M"), goal)


def small_jobs(size):
    matches, players = SIZES[size]
    random, clock = Random(0), count(1)

    def append(seconds_late):
        n, (a, b) = next(clock), map(player_id, random.sample(range(players), 2))
        at = END + timedelta(seconds=n - seconds_late)
        ledger.append(MatchFinished(match_id=f"new-{n}", at=at, kit="sword", player_a=a, player_b=b, winner=a))

    with Ledger.open(fresh("scratch", ledger_of(size))) as ledger:
        board = ledger.leaderboard("sword")
        last = ledger.leaderboard("sword", offset=board.total - 1).entries[0].player
        return {
            "append, on time": seconds(lambda: append(0), runs=300),
            "append, seconds late": seconds(lambda: (append(0), append(10)), runs=300)
            - seconds(lambda: append(0), runs=300),
            "leaderboard page": seconds(lambda: ledger.leaderboard("sword", offset=board.total // 2), runs=100),
            "explain, newest match": seconds(lambda: ledger.explain(match_id(matches)), runs=15),
            "explain, median of 50 through the year": median(
                seconds(partial(ledger.explain, match_id(matches * n // 50)), runs=3) for n in range(1, 51)
            ),
            "rank": seconds(lambda: ledger.player(last), runs=100),
        }


def growth():
    medium, large = small_jobs("M"), small_jobs("L")
    for job in list(medium)[:-1]:
        limit(
            f"M to L: {job}", large[job] / medium[job], 2, f"x ({medium[job] * 1e3:.2f} to {large[job] * 1e3:.2f} ms)"
        )
    limit("L: a player's ranks, in appends", large["rank"] / large["append, on time"], 5)
    for job, figures in (("import", lambda size: imported(size)[1:]), ("rebuild", rebuilt)):
        (small, _), (big, peak) = figures("M"), figures("L")
        limit(f"M to L: {job}", big / small, 15, f"x ({small:.1f} to {big:.1f} s)")
        limit(f"L: memory of {job}, with its workers", peak, 1.5, "GiB")
    limit("L: file size", FILE_SIZES["L"] / SIZES["L"][0], 500, "bytes a match")


PARTS = {"1": replay, "2": fold, "3": importing, "4": rebuilding, "5": voiding, "6": posting, "7": starting}
PARTS |= {"8": openskill, "9": glicko, "10": consuming, "audit": audit, "growth": growth}
PARTS |= {
    "late": lambda: live.late_results(fresh("scratch", ledger_of("M"))),
    "polls": lambda: live.idle_polls(fresh("scratch", ledger_of("M"))),
    "live": lambda: live.long_jobs("L", fresh("scratch", ledger_of("L"))),
}
SHORT_PARTS = {"1M": lambda: replay("M"), "liveM": lambda: live.long_jobs("M", fresh("scratch", ledger_of("M")))}

if __name__ == "__main__":
    warm_up([NEW_RULES])  # As a server does.
    for part in sys.argv[1:] or PARTS:
        (PARTS | SHORT_PARTS)[part]()
