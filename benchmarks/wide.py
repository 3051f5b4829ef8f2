"""Every method, command, route and page, in milliseconds; and histories of other shapes.

python -m benchmarks.wide [S] [M] [L] [postgres] [shapes] [first-run] [--all]

On L, the jobs that go through every standing or event take minutes, and run only with --all.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from itertools import count
from tempfile import TemporaryDirectory

import httpx

from benchmarks.histories import END, FOLDER, SHAPES, SIZES, fresh, jsonl
from benchmarks.timing import post_matches, run, seconds, serving
from rating_ledger import Ledger, MatchFinished, Rules, Waiting
from tests.postgres import fresh_schema, running_postgres

RULES = Rules.preset("tiered").changed(k=28)
PAST = "2025-07-01T00:00:00Z"
_serial = count(1)


def show(interface, timings, runs=1, warm=False):
    print(f"  {interface}: ", end="")
    print(", ".join(f"{name} {seconds(call, runs, warm) * 1e3:,.1f}" for name, call in timings.items()), flush=True)


def append(ledger, a, b, late=timedelta()):
    n = next(_serial)
    at = END + timedelta(seconds=n) - late
    ledger.append(MatchFinished(match_id=f"new-{n}", at=at, kit="sword", player_a=a, player_b=b, winner=a))


def methods(ledger, match, player, other, players):
    queue = [Waiting(player=f"player{n:06}", kit="sword", since=END) for n in range(min(players, 10_000))]
    quick = {
        "append": lambda: append(ledger, player, other),
        "leaderboard": lambda: ledger.leaderboard(around=player),
        "player": lambda: ledger.player(player),
        "events": lambda: ledger.events(ledger.position // 2),
        "find_players": lambda: ledger.find_players("0007"),
        "replay": lambda: ledger.replay(RULES),
        "explain": lambda: ledger.explain(match),
        "statements": lambda: ledger.statements(player),
        "void preview": lambda: ledger.void(match, reason="x", dry_run=True),
    }
    show("methods", quick, runs=3, warm=True)
    slow = {
        "statement since": lambda: ledger.statement(player, "sword", since=ledger.position * 99 // 100),
        "past board": lambda: ledger.leaderboard(at=PAST),
        "season": lambda: ledger.season("season-4", limit=25),
        "flags": ledger.flags,
        "whatif": lambda: ledger.whatif(RULES),
        "matchmake": lambda: ledger.matchmake(queue, at=END),
        "append a month late": lambda: append(ledger, player, other, timedelta(days=30)),
        "ban with voids": lambda: ledger.ban(other, reason="x", void_since=PAST),
        "unban": lambda: ledger.unban(other, reason="x", reinstate=True),
        "correct": lambda: ledger.correct(match, {"duration": 301}, reason="x"),
        "adjust": lambda: ledger.adjust(player, 1, kit="sword", reason="x", at=END + timedelta(hours=1)),
        "tick": lambda: ledger.tick(END + timedelta(days=1)),
    }
    show("methods", slow)


def commands(target, match, player, other):
    lines = [
        *("leaderboard", f"player {player}", "log", "rules show", "season list", "checkpoint"),
        f"record {player} {other} --winner {player} --kit sword --at 2026-01-01T02:00",
        *(f"explain {match}", f"statement {player}", f"void {match} --reason x", f"reinstate {match} --reason x"),
        *("season show season-4", "whatif --set k=28"),
    ]
    show(
        "commands",
        {
            " ".join(w for w in line.split()[:2] if w.isalpha()): partial(run, *line.split(), "--db", target)
            for line in lines
        },
    )


def whole_ledger(target):
    """Jobs that go through every standing or event."""
    export = FOLDER / "export.jsonl"
    lines = {
        "standings": ["standings", "--json"],
        "verify": ["verify"],
        "export": ["export", export],
        "rules apply": ["rules", "apply", "classic", "--retroactive"],
        "season end": ["season", "end", "last"],
    }
    jobs = {name: partial(run, *line, "--db", target) for name, line in lines.items()}
    show("commands", jobs | {"restore": partial(run, "restore", export, "--db", fresh("restored"))})
    export.unlink()


def service(target, token, match, player):
    public = {
        "board": "/",
        "kit board": "/?kit=sword&page=2",
        "profile": f"/player?id={player}",
        "match": f"/match?id={match}",
    }
    public |= {"search": "/?q=0007", "past": "/?at=2025-07-01", "season": "/?season=season-4", "rules": "/rules"}
    routes = [
        "leaderboard",
        f"players/{player}",
        f"matches/{match}",
        f"statements/{player}",
        "events",
        "standings",
        "flags",
    ]
    with (
        serving(target) as port,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):

        def get(path):
            client.get(path).raise_for_status()

        show("pages", {name: partial(get, path) for name, path in public.items()}, runs=3, warm=True)
        alone, deadline = post_matches(port, token, 5000)[0], time.monotonic() + 30
        with ThreadPoolExecutor(1) as pool:
            posting = pool.submit(post_matches, port, token, 5000)
            while not posting.done() and time.monotonic() < deadline:
                get(public["past"])
        print(f"  matches a second: {alone:,.0f} alone, {posting.result()[0]:,.0f} while a visitor asks for old dates")
        client.headers["Authorization"] = f"Bearer {token}"
        client.post("/sign-in", data={"token": token})
        show("routes", {route.split("/")[0]: partial(get, f"/v1/{route}") for route in routes}, warm=True)
        show("desk", {path: partial(get, path) for path in ("/desk/log", "/desk/flags")})


def everything(size, target=None):
    print(f"{size}{' on PostgreSQL' * bool(target)}")
    if target or not (FOLDER / f"{size}.db").exists():
        show("commands", {"import": partial(run, "import", jsonl(size), "--db", target or fresh(size))})
    target, (matches, players) = target or fresh("scratch", FOLDER / f"{size}.db"), SIZES[size]
    with Ledger.open(target) as ledger:
        player, other = (entry.player for entry in ledger.leaderboard("sword", limit=2).entries)
        methods(ledger, match := f"m-{matches // 2}", player, other, players)
        token = ledger.create_token("admin")[1]
    commands(target, match, player, other)
    service(target, token, match, player)
    if size != "L" or "--all" in sys.argv:
        whole_ledger(target)


def postgres():
    with running_postgres() as server, fresh_schema(server.url) as url:
        everything("M", url)


def shapes():
    for shape in SHAPES:
        print(shape)
        history, path = jsonl(shape), fresh("scratch")
        show("commands", {"import": partial(run, "import", history, "--db", path)})
        with Ledger.open(path) as ledger:
            busiest, other = (s.player for s in sorted(ledger.replay().standings(50_000), key=lambda s: -s.games)[:2])
            jobs = {"replay": partial(ledger.replay, RULES), "append": partial(append, ledger, busiest, other)}
            show("methods", jobs | {"statements of the busiest": partial(ledger.statements, busiest)}, warm=True)


def first_run():
    """With no compiled code cached yet, and then with it."""
    with TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        command = [sys.executable, "-m", "rating_ledger", "leaderboard", "--at", PAST, "--db", FOLDER / "M.db"]
        once = partial(subprocess.run, command, env=environment, check=True, stdout=subprocess.DEVNULL)
        show("a past board of M", {"first run": once, "second run": once})


if __name__ == "__main__":
    parts = {size: partial(everything, size) for size in SIZES} | {
        "postgres": postgres,
        "shapes": shapes,
        "first-run": first_run,
    }
    for part in [name for name in sys.argv[1:] if name != "--all"] or parts:
        parts[part]()
